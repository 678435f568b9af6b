package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The starts of a Fitted ribbon, as in kernel's fitted.go. Vectors have eight 32-bit lanes.

// places gives the hashes' shards, their places, and those times the buckets in a shard.
func (v isa) places(rule record, h vec) (shards, places, inBuckets vec) {
	scaled := scale(h, v.splat64(rule.field("shards")))
	places = apply(VPSRLD, v.lowHalves(scaled), 32-int(value("placeBits")))
	return v.highHalves(scaled), places, apply(VPMULLD, places, splat32(rule.field("buckets")))
}

func bucketsOf(inBuckets vec) vec { return apply(VPSRLD, inBuckets, int(value("placeBits"))) }

// bentStarts is kernel's bentStart. A lane of pairs has its bucket's bend and the next in its low bytes.
func bentStarts(places, inBuckets, pairs, last vec) vec {
	placeBits, bendShift, pad := int(value("placeBits")), int(value("bendShift")), uint32(value("linePad"))
	here, next := apply(VPSRAD, apply(VPSLLD, pairs, 24), 24), apply(VPSRAD, apply(VPSLLD, pairs, 16), 24)
	rise := apply(VPMULLD, apply(VPSUBD, next, here), and(inBuckets, const32(1<<placeBits-1)))
	bend := apply(VPADDD, apply(VPSLLD, here, placeBits), rise)
	straight := apply(VPSRLD, apply(VPMULLD, places, apply(VPADDD, last, const32(1+2*pad))), bendShift)
	start := apply(VPSRAD, apply(VPADDD, straight, bend), placeBits-bendShift)
	return apply(VPMINUD, apply(VPSUBD, apply(VPMAXSD, start, const32(pad)), const32(pad)), last)
}

// shardStarts gives the starts of hashes under the rule of one shard.
func (v isa) shardStarts(rule record, h vec) vec {
	_, places, inBuckets := v.places(rule, h)
	bends, buckets := pointee(rule.field("bends")), bucketsOf(inBuckets)
	var pairs vec
	if v == avx512 { // the shard's bends fit in a register
		picks := apply(VPADDD, or(buckets, apply(VPSLLD, buckets, 8)), const32(1<<8))
		pairs = lowHalf(apply(VPERMB, concat(picks, picks), bends))
	} else {
		stored := AllocLocal(4 * lanes)
		store(buckets, stored)
		pair := func(k int) vec { return broadcast(VPBROADCASTW, bends.Idx(load32(stored.Offset(4*k)), 1), 32) }
		two := func(k int) vec { return blend(pair(k), pair(k+1), 0xAA) }
		pairs = blend(blend(two(0), two(2), 0xCC), blend(two(4), two(6), 0xCC), 0xF0)
	}
	return bentStarts(places, inBuckets, pairs, apply(VPSUBD, splat32(rule.field("starts")), const32(1)))
}

// fittedStart is kernel's fittedStart, for one hash.
func fittedStart(table record, h GPVirtual) GPVirtual {
	placeBits, bendShift, pad := int(value("placeBits")), int(value("bendShift")), int(value("linePad"))
	shard, place := GP64(), GP64()
	MOVQ(h, RDX)
	MULXQ(table.field("rule.shards"), place, shard)
	SHRQ(U8(64-placeBits), place)
	directory := pointee(table.field("index.Directory"))
	first, last := load32(directory.Idx(shard, 4)), load32(directory.Idx(shard, 4).Offset(4))

	inBuckets := load32(table.field("rule.buckets"))
	IMULQ(inBuckets, shard)
	IMULL(place.As32(), inBuckets.As32())
	ADDQ(table.field("index.Bends"), shard)
	bends := Mem{Base: shard}
	bucket, here, next := load32(inBuckets.As32()), GP32(), GP32()
	SHRL(U8(placeBits), bucket.As32())
	MOVBLSX(bends.Idx(bucket, 1), here)
	MOVBLSX(bends.Idx(bucket, 1).Offset(1), next)
	MOVWLZX(inBuckets.As16(), inBuckets.As32())
	SUBL(here, next)
	IMULL(inBuckets.As32(), next)
	SHLL(U8(placeBits), here)
	ADDL(here, next)

	SUBL(first.As32(), last.As32())
	SHLL(U8(6), last.As32())
	start := address(Mem{Base: last, Disp: 2*pad - 63})
	SUBL(I8(64), last.As32())
	IMULL(place.As32(), start.As32())
	SHRL(U8(bendShift), start.As32())
	ADDL(next, start.As32())
	SARL(U8(placeBits-bendShift), start.As32())
	none := zeroed()
	SUBL(I8(pad), start.As32())
	CMOVLLT(none.As32(), start.As32())
	atMost(start, last)

	SHLQ(U8(6), first)
	ADDQ(first, start)
	lastOfAll := load64(table.field("rule.starts"))
	DECQ(lastOfAll)
	atMost(start, lastOfAll)
	return start
}
