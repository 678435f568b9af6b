package main

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/FastFilter/xorfilter"
	"github.com/bits-and-blooms/bloom/v3"
	"github.com/greatroar/blobloom"
	splitblock "github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/bloom/xxhash"

	"github.com/pleatfilter/ribbon/pleat"
)

// defaultRate is that of the zero Options.
const defaultRate = 1.0 / 128

// The names of the rows of the peers table.
const (
	fittedName      = "pleat fitted"
	homogeneousName = "pleat homogeneous"
	standardName    = "pleat standard"
	fuseName        = "binary fuse"
	blobloomName    = "blobloom"
	splitBlockName  = "split-block"
	classicName     = "bits-and-blooms"
)

var peerNames = []string{fuseName, blobloomName, splitBlockName, classicName}

// peersAt gives ours and the peers at a rate of 1/oneIn, or nil if the peers have not been sized for that.
// Every filter starts from raw uint64 keys, so it pays for a hash, and every build allocates the filter that it gives.
func peersAt(oneIn int) []entrant {
	rate := 1 / float64(oneIn)
	ours := func(name string, family pleat.Family) entrant {
		return ribbon(name, pleat.Options{Family: family, FalsePositiveRate: rate})
	}
	all := []entrant{ours(fittedName, pleat.Fitted), ours(homogeneousName, pleat.Homogeneous), ours(standardName, pleat.Standard)}
	// The blocked Bloom filters have the bits a key at which they were measured to reach the rate.
	switch oneIn {
	case 128: // binary fuse has no such rate
		return append(all, blockedBloom(rate, 10.6, 7), splitBlockBloom(rate, 11.1), classicBloom(rate))
	case 256:
		return append(all, binaryFuse[uint8](rate), blockedBloom(rate, 12.3, 8), splitBlockBloom(rate, 12.8), classicBloom(rate))
	case 65536: // blobloom is left out: it needs over 120 bits a key for this rate
		return append(all, binaryFuse[uint16](rate), splitBlockBloom(rate, 37.8), classicBloom(rate))
	}
	return nil
}

// binaryFuse mixes keys itself, and its fingerprints set its rate. Its builder is reused,
// and owns the fingerprints, so a filter that outlives the next build needs a copy of them.
func binaryFuse[T uint8 | uint16](rate float64) entrant {
	type filter = xorfilter.BinaryFuse[T]
	return subject[uint64, *filter]{
		name: fuseName, keys: integers, rate: rate,
		builder: func() buildFunc[uint64, *filter] {
			var scratch xorfilter.BinaryFuseBuilder
			return func(keys []uint64) (*filter, error) {
				f, err := xorfilter.BuildBinaryFuse[T](&scratch, keys)
				f.Fingerprints = slices.Clone(f.Fingerprints)
				return &f, err
			}
		},
		size:   func(f *filter) int { return binary.Size(f.Fingerprints) },
		stated: func(*filter) float64 { return rate },
		single: func(f *filter, keys []uint64, found []bool) {
			for i, key := range keys {
				found[i] = f.Contains(key)
			}
		},
	}
}

// blockedBloom has no hash and no bulk call. It is sized here, because NewOptimized
// rounds the size up until the rate is about half, with more bits to set for each key.
func blockedBloom(rate, bitsPerKey float64, hashes int) entrant {
	return subject[uint64, *blobloom.Filter]{
		name: blobloomName, keys: integers, rate: rate,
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
func splitBlockBloom(rate, bitsPerKey float64) entrant {
	type filter = splitblock.SplitBlockFilter
	hashes := make([]uint64, 128)
	return subject[uint64, filter]{
		name: splitBlockName, keys: integers, rate: rate,
		builder: stateless(func(keys []uint64) (filter, error) {
			f := make(filter, splitblock.NumSplitBlocksOf(int64(bitsPerKey*float64(len(keys))), 1))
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
func classicBloom(rate float64) entrant {
	return subject[uint64, *bloom.BloomFilter]{
		name: classicName, keys: integers, rate: rate,
		builder: stateless(func(keys []uint64) (*bloom.BloomFilter, error) {
			// Its estimate rounds 7.00 hashes up to 8, which is slower and no more accurate.
			bits, _ := bloom.EstimateParameters(uint(len(keys)), rate)
			f := bloom.New(bits, uint(-math.Log2(rate)))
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
