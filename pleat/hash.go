package pleat

import "github.com/cespare/xxhash/v2"

// HashString gives the uint64 key that stands for a string: its XXH64 with seed 0.
func HashString(key string) uint64 { return xxhash.Sum64String(key) }

// HashBytes is [HashString] for bytes.
func HashBytes(key []byte) uint64 { return xxhash.Sum64(key) }

// HashStrings gives the [HashString] of each key. It overwrites dst, from its
// start, if that has the capacity, and otherwise allocates; dst may be nil.
func HashStrings(dst []uint64, keys []string) []uint64 {
	if cap(dst) < len(keys) {
		dst = make([]uint64, len(keys))
	}
	dst = dst[:len(keys)]
	for i, key := range keys {
		dst[i] = HashString(key)
	}
	return dst
}

func hashByteSlices(dst []uint64, keys [][]byte) []uint64 {
	dst = dst[:len(keys)]
	for i, key := range keys {
		dst[i] = HashBytes(key)
	}
	return dst
}
