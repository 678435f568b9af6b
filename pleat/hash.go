package pleat

import "github.com/cespare/xxhash/v2"

// HashString gives the uint64 key that stands for a string: its XXH64 with seed 0.
func HashString(key string) uint64 { return xxhash.Sum64String(key) }

// HashBytes is [HashString] for bytes.
func HashBytes(key []byte) uint64 { return xxhash.Sum64(key) }

// HashStrings gives the [HashString] of each key. It overwrites dst, from its
// start, if that has the capacity, and otherwise allocates; dst may be nil.
func HashStrings(dst []uint64, keys []string) []uint64 {
	dst = sized(dst, len(keys))
	for i, key := range keys {
		dst[i] = HashString(key)
	}
	return dst
}

// HashByteSlices is [HashStrings] for byte slices.
func HashByteSlices(dst []uint64, keys [][]byte) []uint64 {
	dst = sized(dst, len(keys))
	for i, key := range keys {
		dst[i] = HashBytes(key)
	}
	return dst
}

// sized gives n elements, in dst if it has the capacity.
func sized(dst []uint64, n int) []uint64 {
	if cap(dst) < n {
		return make([]uint64, n)
	}
	return dst[:n]
}
