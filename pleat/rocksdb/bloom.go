package rocksdb

const (
	lineLen  = 64
	lineBits = 8 * lineLen

	probeFactor = 0x9E3779B9
)

// A bloom is a Bloom filter that keeps all the bits of a hash in one cache line.
// The low half of the hash picks the line, and the high half the bits.
type bloom struct {
	lines  []byte // at least one; bytes after the last are unused
	probes uint8
}

func buildBloom(hashes []uint64, d density) []byte {
	size := d.bloomLen(len(hashes))
	b := bloom{make([]byte, size, size+trailerLen), d.probes()}
	for _, hash := range hashes {
		b.add(hash)
	}
	return bloomTrailer(b.probes).appendTo(b.lines)
}

func (b *bloom) add(hash uint64) {
	line, x := b.locate(hash)
	for range b.probes {
		at, mask := bitOf(x)
		line[at] |= mask
		x *= probeFactor
	}
}

func (b *bloom) mayContain(hash uint64) bool {
	line, x := b.locate(hash)
	for range b.probes {
		if at, mask := bitOf(x); line[at]&mask == 0 {
			return false
		}
		x *= probeFactor
	}
	return true
}

// locate gives a hash's line and its first probe.
func (b *bloom) locate(hash uint64) (line *[lineLen]byte, probe uint32) {
	number := uint64(uint32(hash)) * uint64(len(b.lines)/lineLen) >> 32
	return (*[lineLen]byte)(b.lines[number*lineLen:]), uint32(hash >> 32)
}

// bitOf gives the bit of a line that the top nine bits of a probe name.
func bitOf(probe uint32) (at uint32, mask byte) { return probe >> 26, 1 << (probe >> 23 & 7) }
