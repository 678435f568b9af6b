package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// octetByCounting is octetByFolding for AVX-512. Each key's counts are shifted into a byte
// of every word, and one transposition then gathers each key's columns.
func (b batcher) octetByCounting(g group, _ GPVirtual) func(data Mem) vec {
	return func(data Mem) vec {
		var fours [2]vec
		// A masked load waits for every cache line that it spans, so all of those are prefetched.
		counts, lastFour := zero(64), data.Offset(4*int(b.width)/8)
		if b.halfOctet {
			lastFour = data
		}
		for key := range lanes {
			b.fetchAhead(g, data, lastFour, key)
			q := b.segments(g, key, data)
			for block := range q.coefficients {
				if b.width == 128 {
					q.coefficients[block] = broadcast(VBROADCASTI64X2, b.spreadOf(g, key, block), 64)
					continue
				}
				// Loads are what limits this loop, so one serves four keys.
				if key%4 == 0 {
					fours[block] = broadcast(VBROADCASTI64X4, b.spreadOf(g, key, block), 64)
				}
				q.coefficients[block] = apply(VPERMQ, fours[block], key%4*0b01_01_01_01)
			}
			counts = apply(VPSHRDQ, counts, b.popcounts(q, b.masks), 8)
		}
		// As a matrix, a key's word picks the low bit of each of its bytes, the last first.
		byKey := apply(VPERMB, invariant(VMOVDQU64, byteTable(64, func(i int) int { return 8*b.wordOf(7-i%8) + i/8 }), 64), counts)
		return b.lowHalves(affine(b.const64(1), byKey))
	}
}
