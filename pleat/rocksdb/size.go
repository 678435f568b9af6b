package rocksdb

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/pleatfilter/ribbon/internal/pipeline"
	"github.com/pleatfilter/ribbon/kernel"
)

// These are RocksDB's sizing rules, with its order of operations.
// Each float64 conversion stops a fused multiply-add, which would round differently.

// A density is the bits that a Bloom filter spends on a key, from 1 to 100.
// A ribbon is sized to be as accurate as that filter.
type density float64

func newDensity(bitsPerKey float64) (density, error) {
	if !(bitsPerKey >= 0.5) {
		return 0, fmt.Errorf("rocksdb: bloomBitsPerKey is %v, and a filter needs at least 0.5", bitsPerKey)
	}
	return density(min(max(bitsPerKey, 1), 100)), nil
}

func (d density) millibits() int { return int(float64(1000*d) + 0.500001) }

// probeLimits has the most millibits for one probe, for two, and so on.
var probeLimits = []int{2080, 3580, 5100, 6640, 8300, 10070, 11720, 14001, 16050, 18300, 22001, 25501}

// probes is the number of bits that a key sets in the Bloom filter.
func (d density) probes() uint8 {
	m := d.millibits()
	if i, _ := slices.BinarySearch(probeLimits, m); i < len(probeLimits) {
		return uint8(i + 1)
	}
	return uint8(min((m-1)/2000-1, 24))
}

// bloomLen is the length of the Bloom body for n hashes.
func (d density) bloomLen(n int) uint64 {
	const lineMillibits = 1000 * lineBits
	lines := (uint64(n)*uint64(d.millibits()) + lineMillibits - 1) / lineMillibits
	return min(lines, math.MaxUint32/lineLen) * lineLen
}

// oneIn estimates how many absent keys the Bloom filter takes to pass one. It averages
// the rates of two lines, a standard deviation more and less crowded than the mean.
func (d density) oneIn() float64 {
	k := float64(d.probes())
	rate := func(keys float64) float64 { return math.Pow(1-math.Exp(-k/(lineBits/keys)), k) }
	mean := lineBits / float64(d)
	deviation := math.Sqrt(mean)
	return 1 / ((rate(mean+deviation) + rate(mean-deviation)) / 2)
}

// shape gives the ribbon for n hashes, but for its seed. The first hash dithers the rounding.
func (d density) shape(n int, first uint64) kernel.Shape {
	s := kernel.Shape{Kind: kernel.RocksDB, Blocks: uint32(pipeline.StandardBlocks(int64(n))), Columns: kernel.MaxColumns}
	oneIn := d.oneIn()
	if oneIn > math.MaxUint32 {
		return s
	}
	// These columns pass too few, so a share of the starts can do with one fewer.
	s.Columns = uint8(bits.Len32(uint32(oneIn)))
	rate := math.Ldexp(1, -int(s.Columns))
	shortShare := (1/oneIn - rate) / rate
	bias := float64((float64(first>>32) + 0.5) / (1 << 32))
	s.Short = uint32((float64(shortShare*float64(s.Starts())) + bias) / float64(s.Kind.Width()))
	return s
}
