package kernel

import (
	"encoding/binary"
	"math/bits"
	"sort"
	"unsafe"
)

// A Fitted ribbon is a run of shards. Each is a ribbon of its own, and has an equal share of the hashes.
//
// Within its shard a hash has a place, which is a fraction in 16 bits. Places are cut evenly into
// buckets. The start of a place lies on a straight line through the shard, plus a bend that gives
// each bucket room in proportion to its keys. Between the bends of two buckets, starts run straight.
const (
	// Places is the number of places in a shard.
	Places = 1 << placeBits
	// MaxShardBlocks is the most blocks in a shard. It keeps the arithmetic of a start within 32 bits.
	MaxShardBlocks = 1023
	// MaxFitBuckets is the most buckets that a shard can be fitted to. Its bends then fill one vector.
	MaxFitBuckets = 63

	placeBits = 16
	bendShift = 2  // a bend is in units of 4 slots
	linePad   = 24 // the line runs this many slots beyond each end of a shard, and is clamped, to fill the ends
)

// An Index locates the starts of a Fitted ribbon. That of any other kind is empty.
type Index struct {
	// Directory has each shard's first block, and then the end of the last, as little-endian 32-bit numbers.
	Directory []byte
	// Bends has a signed byte for each bucket, which is 0 where a shard begins, and a last 0.
	Bends []byte
}

// IndexSizes gives the lengths of the index's parts.
func (s *Shape) IndexSizes() (directory, bends uint64) {
	if !s.Kind.has(bent) {
		return 0, 0
	}
	return indexSizes(uint64(s.Shards), uint64(s.Buckets))
}

func indexSizes(shards, buckets uint64) (directory, bends uint64) {
	return 4 * (shards + 1), shards*buckets + 1
}

// fits reports whether an index has the shape's sizes.
func (s *Shape) fits(index *Index) bool {
	directory, bends := s.IndexSizes()
	return directory == uint64(len(index.Directory)) && bends == uint64(len(index.Bends))
}

// ValidIndex reports whether t's directory divides its blocks among its shards.
// Probes stay within the solution even if it does not.
func (t *Table) ValidIndex() bool {
	var end uint32
	for rest := t.index.Directory; len(rest) >= 8; rest = rest[4:] {
		first, next := binary.LittleEndian.Uint32(rest), binary.LittleEndian.Uint32(rest[4:])
		if first != end || next <= first || next-first > MaxShardBlocks {
			return false
		}
		end = next
	}
	return end == t.shape.Blocks || !t.shape.Kind.has(bent)
}

// place gives a hash's shard, and its place in that.
func (r *Rule) place(hash uint64) (shard uint64, place uint32) {
	shard, fraction := bits.Mul64(hash, r.shards)
	return shard, uint32(fraction >> (64 - placeBits))
}

// bentStart gives the start of a place in a shard, given the shard's last start and
// the place times the buckets. That has the bucket in its high half, and how far into it in the low.
func bentStart(place, inBuckets, last uint32, bends unsafe.Pointer) uint32 {
	pair := (*[2]int8)(unsafe.Add(bends, inBuckets>>placeBits))
	bend := int32(pair[0])<<placeBits + (int32(pair[1])-int32(pair[0]))*int32(inBuckets%Places)
	straight := int32(place * (last + 1 + 2*linePad) >> bendShift)
	return min(uint32(max((straight+bend)>>(placeBits-bendShift), linePad)-linePad), last)
}

// shardStart gives the start of a place under the rule of one shard.
func (r *Rule) shardStart(place uint32) uint32 {
	return bentStart(place, place*uint32(r.buckets), uint32(r.starts-1), unsafe.Pointer(r.bends))
}

// fittedStart gives a hash's start in the whole ribbon. It is one of the starts, whatever the index holds.
func (t *Table) fittedStart(hash uint64) uint64 {
	r := &t.rule
	shard, place := r.place(hash)
	blocks := word(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.index.Directory)), 4*shard), 0)
	first, end := uint32(blocks), uint32(blocks>>32)
	bends := unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.index.Bends)), shard*r.buckets)
	return min(64*uint64(first)+uint64(bentStart(place, place*uint32(r.buckets), 64*(end-first-1), bends)), r.starts-1)
}

// A Fit counts the keys in each bucket of one shard, and then bends the shard's starts to suit them.
type Fit struct {
	bends  [MaxFitBuckets + 1]int8
	counts [MaxFitBuckets + 1]uint32
	keys   int64
	shape  Shape
}

// Reset starts f on a shard of a Fitted ribbon. The shape's Blocks and Short do not matter.
func (f *Fit) Reset(shape Shape) {
	if shape.Kind != Fitted || shape.Buckets == 0 || shape.Buckets > MaxFitBuckets {
		panic("kernel: not a shape that can be fitted")
	}
	*f = Fit{shape: shape}
}

// Count adds hashes, which are all of one shard.
func (f *Fit) Count(hashes []uint64) {
	f.keys += int64(len(hashes))
	for len(hashes) >= lanes {
		n := min(len(hashes)&^(lanes-1), countKeys)
		countBuckets(f, hashes[:n])
		hashes = hashes[n:]
	}
	countBucketsGeneric(f, hashes)
}

// countKeys is the most hashes in one call of a kernel, which counts them in bytes.
const countKeys = 128

func countBucketsGeneric(f *Fit, hashes []uint64) {
	counts, shards, buckets := &f.counts, uint64(f.shape.Shards), uint64(f.shape.Buckets)
	for _, h := range hashes {
		counts[h*shards>>(64-placeBits)*buckets>>placeBits%uint64(len(counts))]++
	}
}

// Keys counts the hashes since Reset.
func (f *Fit) Keys() int64 { return f.keys }

// Bend fits the starts to a shard of some blocks. It gives the shard's rule, whose starts
// are counted from the shard's first slot. The rule holds until f is next changed.
func (f *Fit) Bend(blocks uint32) Rule {
	if blocks == 0 || blocks > MaxShardBlocks {
		panic("kernel: shard length out of range")
	}
	f.shape.Blocks, f.shape.Short = blocks, 0
	span, buckets := int64(f.shape.Starts())+2*linePad, int64(f.shape.Buckets)
	keys, before := f.keys, int64(0)
	// Rounding must never make a start fall as the place rises, so no bend is more than this below the last.
	steepest := span / buckets >> bendShift
	for i := int64(1); i < buckets && keys > 0; i++ {
		before += int64(f.counts[i-1])
		bend := (span*before/keys - span*i/buckets + 1<<bendShift/2) >> bendShift
		f.bends[i] = int8(min(max(bend, int64(f.bends[i-1])-steepest, -128), (buckets-i)*steepest, 127))
	}
	rule := f.shape.Rule()
	rule.bends = &f.bends
	return rule
}

// AppendBends appends the shard's part of the index's bends.
func (f *Fit) AppendBends(b []byte) []byte {
	for _, bend := range f.bends[:f.shape.Buckets] {
		b = append(b, byte(bend))
	}
	return b
}

// BlockOf gives the block in which a place starts, under the rule of one shard.
func (r *Rule) BlockOf(place uint32) uint32 { return r.shardStart(place%Places) / 64 }

// PlacesBefore counts the places that start before a block, under the rule of one shard.
func (r *Rule) PlacesBefore(block uint32) uint32 {
	return uint32(sort.Search(Places, func(place int) bool { return r.BlockOf(uint32(place)) >= block }))
}
