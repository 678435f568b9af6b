// Package splitmix makes repeatable random keys for tests and benchmarks.
package splitmix

// Keys gives the first n outputs of SplitMix64 from a state. They are distinct.
func Keys(state uint64, n int) []uint64 {
	keys := make([]uint64, n)
	for i := range keys {
		state += 0x9E3779B97F4A7C15
		z := (state ^ state>>30) * 0xBF58476D1CE4E5B9
		z = (z ^ z>>27) * 0x94D049BB133111EB
		keys[i] = z ^ z>>31
	}
	return keys
}
