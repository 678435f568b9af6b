package main

import (
	"encoding/binary"
	"slices"

	"github.com/FastFilter/xorfilter"
	"github.com/bits-and-blooms/bloom/v3"
	"github.com/greatroar/blobloom"
	splitblock "github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/bloom/xxhash"

	"github.com/pleatfilter/ribbon/pleat"
)

// defaultRate is that of the zero Options. The Bloom filters are sized to come near it.
const defaultRate = 1.0 / 128

// The rows of the peers table. Every filter starts from raw uint64 keys, so it pays for
// a hash, and every build allocates the filter that it gives.
const (
	rowHomogeneous = iota
	rowStandard
	rowFuse // the first peer
	rowBlobloom
	rowSplitBlock
	rowClassic
)

func peers() []entrant {
	return []entrant{
		rowHomogeneous: ribbon("pleat homogeneous", pleat.Options{Family: pleat.Homogeneous}),
		rowStandard:    ribbon("pleat standard", pleat.Options{Family: pleat.Standard}),
		rowFuse:        binaryFuse(),
		rowBlobloom:    blockedBloom(),
		rowSplitBlock:  splitBlockBloom(),
		rowClassic:     classicBloom(),
	}
}

// binaryFuse mixes keys itself, and has no rate nearer to ours. Its builder is reused,
// and owns the fingerprints, so a filter that outlives the next build needs a copy of them.
func binaryFuse() entrant {
	type filter = xorfilter.BinaryFuse[uint8]
	return subject[uint64, *filter]{
		name: "binary fuse 8", keys: integers, rate: 1.0 / 256,
		builder: func() buildFunc[uint64, *filter] {
			var scratch xorfilter.BinaryFuseBuilder
			return func(keys []uint64) (*filter, error) {
				f, err := xorfilter.BuildBinaryFuse[uint8](&scratch, keys)
				f.Fingerprints = slices.Clone(f.Fingerprints)
				return &f, err
			}
		},
		size: func(f *filter) int { return len(f.Fingerprints) },
		single: func(f *filter, keys []uint64, found []bool) {
			for i, key := range keys {
				found[i] = f.Contains(key)
			}
		},
	}
}

// blockedBloom has no hash and no bulk call. It is sized here, because NewOptimized
// rounds up to 12 bits a key and half the rate, with more bits to set for each key.
func blockedBloom() entrant {
	const bitsPerKey, hashes = 10.7, 7
	return subject[uint64, *blobloom.Filter]{
		name: "blobloom", keys: integers, rate: defaultRate,
		builder: stateless(func(keys []uint64) (*blobloom.Filter, error) {
			f := blobloom.New(uint64(bitsPerKey*float64(len(keys))), hashes)
			for _, key := range keys {
				f.Add(mix(key))
			}
			return f, nil
		}),
		size: func(f *blobloom.Filter) int { return int(f.NumBits() / 8) },
		single: func(f *blobloom.Filter, keys []uint64, found []bool) {
			for i, key := range keys {
				found[i] = f.Has(mix(key))
			}
		},
	}
}

// mix is MurmurHash3's finalizer, as in binary fuse: two inlined multiplications that spread a key over both halves.
func mix(x uint64) uint64 {
	x = (x ^ x>>33) * 0xFF51AFD7ED558CCD
	x = (x ^ x>>33) * 0xC4CEB9FE1A85EC53
	return x ^ x>>33
}

// splitBlockBloom is built as parquet-go's writer does it: its own vectorised XXH64 of 128 keys
// at a time, then InsertBulk, both in assembly. It has no bulk query, but a batch can hash in bulk.
func splitBlockBloom() entrant {
	type filter = splitblock.SplitBlockFilter
	const bitsPerKey = 11
	hashes := make([]uint64, 128)
	return subject[uint64, filter]{
		name: "split-block", keys: integers, rate: defaultRate,
		builder: stateless(func(keys []uint64) (filter, error) {
			f := make(filter, splitblock.NumSplitBlocksOf(int64(len(keys)), bitsPerKey))
			for chunk := range slices.Chunk(keys, len(hashes)) {
				f.InsertBulk(hashes[:xxhash.MultiSum64Uint64(hashes, chunk)])
			}
			return f, nil
		}),
		size: func(f filter) int { return len(f.Bytes()) },
		single: func(f filter, keys []uint64, found []bool) {
			for i, key := range keys {
				found[i] = f.Check(xxhash.Sum64Uint64(key))
			}
		},
		batchLength: len(hashes),
		batch: func(f filter, keys []uint64, found []bool) {
			for i, hash := range hashes[:xxhash.MultiSum64Uint64(hashes, keys)] {
				found[i] = f.Check(hash)
			}
		},
	}
}

// classicBloom takes only bytes, which it hashes with its own MurmurHash3. They stay on the stack.
func classicBloom() entrant {
	return subject[uint64, *bloom.BloomFilter]{
		name: "bits-and-blooms", keys: integers, rate: defaultRate,
		builder: stateless(func(keys []uint64) (*bloom.BloomFilter, error) {
			// Its estimate rounds 7.00 hashes up to 8, which is slower and no more accurate.
			bits, _ := bloom.EstimateParameters(uint(len(keys)), defaultRate)
			f := bloom.New(bits, 7)
			var buf [8]byte
			for _, key := range keys {
				f.Add(binary.LittleEndian.AppendUint64(buf[:0], key))
			}
			return f, nil
		}),
		size: func(f *bloom.BloomFilter) int { return 8 * len(f.BitSet().Words()) },
		single: func(f *bloom.BloomFilter, keys []uint64, found []bool) {
			var buf [8]byte
			for i, key := range keys {
				found[i] = f.Test(binary.LittleEndian.AppendUint64(buf[:0], key))
			}
		},
	}
}
