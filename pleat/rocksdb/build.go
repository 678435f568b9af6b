package rocksdb

import (
	"context"
	"slices"
	"sync"

	"github.com/pleatfilter/ribbon/internal/pipeline"
	"github.com/pleatfilter/ribbon/internal/xxph3"
	"github.com/pleatfilter/ribbon/kernel"
)

const (
	maxRibbonKeys = 950_000_000
	smallSlots    = 1024 // a smaller ribbon gives way to a Bloom filter that takes fewer bytes
	seeds         = 256
)

var idleHashes = sync.Pool{New: func() any { return new([]uint64) }}

// Build gives the block that RocksDB writes for keys under NewRibbonFilterPolicy(bloomBitsPerKey, -1),
// with optimize_filters_for_memory off. It is as accurate as a Bloom filter of that many bits a key:
// 10 passes about 1% of absent keys, and takes about 7 bits a key.
//
// Any order of keys gives a correct block. To get RocksDB's very bytes, give them in the order of
// the table, without timestamps. A key that repeats the one before it costs no space; other
// repeats do. No keys give a block of no bytes, which an SST file leaves out. That is
// no filter, so every key passes it, here as in RocksDB.
//
// As in RocksDB, a bloomBitsPerKey from 0.5 to 1 counts as 1, and one above 100 as 100.
// Below 0.5 RocksDB makes no filter, and that is an error here, since a block of no bytes would
// pass every key. NaN, which RocksDB takes for 100, is an error too.
//
// Build takes about 18 bytes of scratch a key, which later builds reuse until the garbage
// collector takes it. It leaves keys as they are.
func Build(keys [][]byte, bloomBitsPerKey float64) ([]byte, error) {
	d, err := newDensity(bloomBitsPerKey)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	hashes := idleHashes.Get().(*[]uint64)
	defer idleHashes.Put(hashes)
	*hashes = entries(*hashes, keys)
	return buildBlock(*hashes, d)
}

// entries gives the hashes of keys, in dst if it has the capacity, without those equal to the one before.
func entries(dst []uint64, keys [][]byte) []uint64 {
	dst = slices.Grow(dst[:0], len(keys))
	var last uint64
	for i, key := range keys {
		if hash := xxph3.Sum(key); hash != last || i == 0 {
			dst, last = append(dst, hash), hash
		}
	}
	return dst
}

// buildBlock gives the block of at least one hash: a ribbon, unless RocksDB would fall back on Bloom.
func buildBlock(hashes []uint64, d density) ([]byte, error) {
	n := len(hashes)
	shape := d.shape(n, hashes[0])
	if n > maxRibbonKeys || shape.Slots() < smallSlots && d.bloomLen(n) < shape.Size() {
		return buildBloom(hashes, d), nil
	}

	runner := pipeline.Get()
	defer pipeline.Put(runner)
	runner.Begin(pipeline.Job{Keys: pipeline.Integers(hashes, nil)})
	defer runner.End()

	block := make([]byte, shape.Size()+trailerLen)
	for i := range seeds {
		seed := uint8(hashes[0]) + uint8(i)
		shape.Seed = kernel.RawSeed(seed)
		outcome, err := runner.Attempt(context.Background(), pipeline.Trial{Shape: shape, Buffer: block, Reference: true, Unchecked: true})
		if err != nil {
			return nil, err
		}
		if outcome.Solved {
			return ribbonTrailer(seed, shape.Blocks).appendTo(outcome.Solution), nil
		}
	}
	return buildBloom(hashes, d), nil
}
