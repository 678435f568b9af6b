package pleat

import (
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/pleatfilter/ribbon/kernel"
)

// The saved form, which docs/file-format.md specifies. Integers are little-endian.
//
//	 0  4  "PLEA"
//	 4  1  version
//	 5  1  kind of ribbon, plus 16 times the KeyKind
//	 6  1  columns
//	 7  1  value bits; 0 in a filter
//	 8  8  seed
//	16  4  blocks; 0 in the empty set
//	20  4  blocks that keep one column fewer
//	24  6  distinct keys
//	30  2  false-positive rate; see packedRate
//	32     the segments
//	    8  XXH64 of all before it
const (
	magic   = "PLEA"
	version = 1

	headerLen   = 32 // also in PLT1
	checksumLen = 8  // also in PLT1
	overhead    = headerLen + checksumLen
)

type header struct {
	shape   kernel.Shape
	keys    int64
	rate    packedRate
	keyKind KeyKind
}

// A packedRate is bits 15 to 30 of a float32, which is within 0.2% and exact for powers of two.
type packedRate uint16

func packRate(rate float64) packedRate {
	return packedRate((math.Float32bits(float32(rate)) + 1<<14) >> 15)
}

func (p packedRate) rate() float64 { return float64(math.Float32frombits(uint32(p) << 15)) }

func (h *header) appendTo(b []byte) []byte {
	b = append(b, magic...)
	b = append(b, version, byte(h.shape.Kind)|byte(h.keyKind)<<4, h.shape.Columns, h.shape.ValueBits)
	b = binary.LittleEndian.AppendUint64(b, h.shape.Seed)
	b = binary.LittleEndian.AppendUint32(b, h.shape.Blocks)
	b = binary.LittleEndian.AppendUint32(b, h.shape.Short)
	return binary.LittleEndian.AppendUint64(b, uint64(h.keys)|uint64(h.rate)<<48)
}

// decode reads a header of either format. It reports whether the fields are in range, short of kernel's own check.
func (h *header) decode(b *[headerLen]byte) bool {
	if string(b[:4]) != magic || b[4] != version {
		return string(b[:4]) == plt1Magic && h.decodePLT1(b)
	}
	s := &h.shape
	s.Kind, h.keyKind, s.Columns, s.ValueBits = kernel.Kind(b[5]&15), KeyKind(b[5]>>4), b[6], b[7]
	s.Seed = binary.LittleEndian.Uint64(b[8:])
	s.Blocks, s.Short = binary.LittleEndian.Uint32(b[16:]), binary.LittleEndian.Uint32(b[20:])
	last := binary.LittleEndian.Uint64(b[24:])
	h.keys, h.rate = int64(last&(1<<48-1)), packedRate(last>>48)

	const rateOne = 127 << 8
	if s.Kind > kernel.Smash || h.keyKind > Hex || h.rate > rateOne {
		return false
	}
	if s.Blocks == 0 {
		return s.Short == 0 && last == 0 && s.ValueBits <= s.Columns && s.Columns <= kernel.MaxColumns
	}
	return s.Columns > 0 && s.Blocks >= uint32(minBlocks(s.Kind))
}

// parseHeader reads the header of either format.
func parseHeader(data []byte) (h header, err error) {
	switch head := string(data[:min(len(data), len(magic))]); {
	case head != magic[:len(head)] && head != plt1Magic[:len(head)]:
		return h, because(ErrCorrupt, "not a pleat file: it begins with %q", data[:len(head)])
	case head == magic && len(data) > 4 && data[4] > version:
		return h, because(ErrVersion, "the data has version %d, and this release reads up to %d", data[4], version)
	case len(data) < headerLen:
		return h, because(ErrCorrupt, "cut short at %d bytes, inside the header", len(data))
	}
	if !h.decode((*[headerLen]byte)(data)) || h.shape.Blocks > 0 && !h.shape.Valid() {
		return h, because(ErrCorrupt, "the header's fields are out of range")
	}
	return h, nil
}

// checksum gives the XXH64 of some parts. It feeds them in pieces, since assembly cannot be preempted.
func checksum(parts ...[]byte) uint64 {
	const piece = 256 << 10
	var digest xxhash.Digest
	digest.Reset()
	for _, part := range parts {
		for ; len(part) > piece; part = part[piece:] {
			digest.Write(part[:piece])
		}
		digest.Write(part)
	}
	return digest.Sum64()
}

// A content says what a loader expects.
type content bool

const (
	aFilter content = false
	aMap    content = true
)

// checkLength compares the length of a saved form with what its header says.
func (h *header) checkLength(length int64) error {
	switch size := overhead + h.shape.Size(); {
	case uint64(length) < size:
		return because(ErrCorrupt, "cut short at %d of %d bytes", length, size)
	case uint64(length) > size:
		return because(ErrCorrupt, "%d bytes, where the header says %d", length, size)
	}
	return nil
}

// view checks a whole saved form, and gives a ribbon that reads it in place.
func view(data []byte, want content) (r ribbon, err error) {
	if r.header, err = parseHeader(data); err != nil {
		return r, err
	}
	if err := r.checkLength(int64(len(data))); err != nil {
		return r, err
	}
	body, isPLT1 := data[:len(data)-checksumLen], string(data[:4]) == plt1Magic
	saved := binary.LittleEndian.Uint64(data[len(body):])
	switch isMap := r.shape.ValueBits > 0; {
	case isPLT1 && saved != fnv1a(body), !isPLT1 && saved != checksum(body):
		return r, because(ErrCorrupt, "the checksum does not match")
	case isMap && want == aFilter:
		return r, because(ErrType, "it holds a map, not a filter")
	case !isMap && want == aMap && r.header != (header{}): // the zero Map saves as the zero Filter does
		return r, because(ErrType, "it holds a filter, not a map")
	}
	r.table.Reset(r.shape, body[headerLen:])
	if isPLT1 {
		r.rate = packRate(measureRate(&r.table, r.shape))
	}
	return r, nil
}

// MayContain is Contains on a filter's saved form, for storage engines that checksum their own blocks.
// It takes constant time, checks no checksum and does not allocate. Bytes that are not a filter
// answer true. Damaged bytes may give a wrong answer, but are never read out of bounds.
func MayContain(saved []byte, key uint64) bool {
	if len(saved) < overhead {
		return true
	}
	solution := saved[headerLen : len(saved)-checksumLen]
	if kind := kernel.Kind(saved[5] & 15); string(saved[:4]) == magic && saved[4] == version &&
		kind <= kernel.Smash && saved[7] == 0 && len(solution) > 0 {
		// Read straight from the bytes, since a header in between would double the time.
		return kernel.MayContain(kind, saved[6], binary.LittleEndian.Uint32(saved[16:]),
			binary.LittleEndian.Uint32(saved[20:]), binary.LittleEndian.Uint64(saved[8:]), solution, key)
	}
	var h header // of PLT1, the empty set, a map or nothing
	s := &h.shape
	switch {
	case !h.decode((*[headerLen]byte)(saved)) || s.ValueBits > 0:
		return true
	case s.Blocks == 0:
		return len(solution) > 0
	}
	return kernel.MayContain(s.Kind, s.Columns, s.Blocks, s.Short, s.Seed, solution, key)
}
