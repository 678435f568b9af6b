package pipeline

import "math"

// StandardBlocks gives the blocks of width 128 at which about one attempt in twenty fails for n keys.
// It is RocksDB's rule, to the last bit: each float64 conversion stops a fused multiply-add.
func StandardBlocks(n int64) uint64 {
	keys, e := float64(n), 8
	if keys < capacity(e) {
		return 2
	}
	lower, upper := capacity(e), capacity(e+1)
	for keys >= upper {
		e++
		lower, upper = upper, capacity(e+1)
	}
	size := math.Ldexp(1, e)
	slots := uint64(float64((keys-lower)/(upper-lower)*size) + size + 0.999999999)
	return (slots + 127) / 128
}

// capacity is the number of keys that 2^e slots take, from e = 8 on.
func capacity(e int) float64 {
	measured := [...]float64{248.851, 499.532, 1001.26, 2003.97, 4005.59, 8000.39, 15966.6, 31828.1, 63447.3, 126506}
	if e-8 < len(measured) {
		return measured[e-8]
	}
	perDoubling := 0.0038
	base := 131072/measured[17-8] - float64(17*perDoubling)
	return math.Ldexp(1, e) / (base + float64(float64(e)*perDoubling))
}

// ShardBlocks gives the blocks with which a shard of a fitted ribbon is first tried, given its
// distinct keys. It has one more slot for each slack keys, and a few more for its ends.
func ShardBlocks(keys, slack int64) int64 { return (keys + keys/slack + 8 + 63) / 64 }
