package rocksdb

// A trailer ends every block that is not empty, and says what the body before it is.
//
//	Ribbon  0xFE  seed  blocks (24 bits, little-endian)
//	Bloom   0xFF  0     probes  0  0
type trailer [trailerLen]byte

const (
	trailerLen = 5

	ribbonMarker = 0xFE
	bloomMarker  = 0xFF

	minBlocks = 2
	maxProbes = 30
)

func ribbonTrailer(seed uint8, blocks uint32) trailer {
	return trailer{ribbonMarker, seed, byte(blocks), byte(blocks >> 8), byte(blocks >> 16)}
}

func bloomTrailer(probes uint8) trailer { return trailer{bloomMarker, 0, probes} }

// ribbon gives the fields of a valid Ribbon trailer.
func (t trailer) ribbon() (seed uint8, blocks uint32, ok bool) {
	blocks = uint32(t[2]) | uint32(t[3])<<8 | uint32(t[4])<<16
	return t[1], blocks, t[0] == ribbonMarker && blocks >= minBlocks
}

// bloom gives the field of a valid Bloom trailer.
func (t trailer) bloom() (probes uint8, ok bool) {
	probes = t[2]
	return probes, t == bloomTrailer(probes) && probes >= 1 && probes <= maxProbes
}

func (t trailer) appendTo(body []byte) []byte { return append(body, t[:]...) }
