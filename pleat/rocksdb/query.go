package rocksdb

import (
	"github.com/pleatfilter/ribbon/internal/xxph3"
	"github.com/pleatfilter/ribbon/kernel"
)

// MayContain reports whether key may be among those that block was built from. If not, it
// certainly is not. It reads the block in place, at any alignment, and does not allocate.
//
// A block of no bytes is the empty set, and answers false. A block that is malformed or of another
// kind, such as RocksDB's legacy Bloom filter, answers true. That includes blocks of 1 to 5 bytes,
// which RocksDB takes for the empty set: they may be what is left of a longer one.
// Damage that leaves a block well formed may give a wrong answer, but never a read out of bounds.
func MayContain(block, key []byte) bool {
	var r reader
	r.open(block)
	return r.mayContain(xxph3.Sum(key))
}

// MayContainBatch sets each out[i] to MayContain(block, keys[i]), and panics if out is shorter
// than keys. It overlaps the cache misses of a Ribbon block, and does not allocate.
func MayContainBatch(block []byte, keys [][]byte, out []bool) {
	if len(out) < len(keys) {
		panic("rocksdb: out is shorter than keys")
	}
	var r reader
	r.open(block)
	var hashes [256]uint64
	for len(keys) > 0 {
		n := min(len(keys), len(hashes))
		for i, key := range keys[:n] {
			hashes[i] = xxph3.Sum(key)
		}
		r.mayContainAll(hashes[:n], out)
		keys, out = keys[n:], out[n:]
	}
}

type blockKind uint8

const (
	unreadableBlock blockKind = iota
	emptyBlock
	ribbonBlock
	bloomBlock
)

// A reader answers for hashes from a block whose trailer it has checked.
type reader struct {
	kind   blockKind
	ribbon kernel.Table
	bloom  bloom
}

// open points a zero reader at a block.
func (r *reader) open(block []byte) {
	if len(block) == 0 {
		r.kind = emptyBlock
	}
	end := len(block) - trailerLen
	if end <= 0 {
		return
	}
	body, t := block[:end], trailer(block[end:])
	if seed, blocks, ok := t.ribbon(); ok {
		const segmentLen = 16
		shape := kernel.Shape{Kind: kernel.RocksDB, Seed: kernel.RawSeed(seed), Blocks: blocks}.WithSegments(uint64(end) / segmentLen)
		if r.ribbon.Reset(shape, body[:shape.Size()]) {
			r.kind = ribbonBlock
		}
	} else if probes, ok := t.bloom(); ok && end >= lineLen {
		r.kind, r.bloom = bloomBlock, bloom{body, probes}
	}
}

func (r *reader) mayContain(hash uint64) bool {
	switch r.kind {
	case ribbonBlock:
		return r.ribbon.Contains(hash)
	case bloomBlock:
		return r.bloom.mayContain(hash)
	}
	return r.kind == unreadableBlock
}

func (r *reader) mayContainAll(hashes []uint64, out []bool) {
	if r.kind == ribbonBlock {
		r.ribbon.ProbeAll(hashes, nil, out)
		return
	}
	for i, hash := range hashes {
		out[i] = r.mayContain(hash)
	}
}
