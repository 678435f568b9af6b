package kernel

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pleatfilter/ribbon/internal/splitmix"
)

// These time each phase of a build alone, on one window's worth of slots at 7 columns.

func perKey(b *testing.B, keys int) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(keys), "ns/key")
}

func BenchmarkPleat(b *testing.B) {
	for _, n := range []int{1 << 17, 1 << 20, 1 << 23} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var pool Pool
			var p Pleats
			keys, windows := splitmix.Keys(1, n), n>>15
			for b.Loop() {
				pool.Reset(n/PageLen+windows+SlabPages, false)
				p.Reset(Shape{Blocks: uint32(n / 64)}.Rule(), &pool, 15, 0, windows)
				if !p.Add(keys, nil) {
					b.Fatal("out of pages")
				}
			}
			perKey(b, n)
		})
	}
}

func BenchmarkWindow(b *testing.B) {
	for name, shape := range map[string]Shape{"64": {Blocks: 512, Columns: 7}, "128": {Blocks: 128, Columns: 7, Kind: Standard}} {
		n := int(shape.Starts()) * map[Kind]int{Homogeneous: 918, Standard: 955}[shape.Kind] / 1000
		sets := slices.Collect(slices.Chunk(splitmix.Keys(1, 16*n), n)) // the branch predictor would learn one
		rows, solution := make([]uint64, int(shape.Slots())*shape.Kind.RowWords()), make([]byte, shape.Size())
		var band Band
		fill := func(hashes []uint64) {
			clear(rows)
			band.Reset(shape.Rule(), rows, 0, nil)
			band.Add(hashes, nil, nil)
			band.Flush()
		}
		b.Run("band"+name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				fill(sets[i%len(sets)])
			}
			perKey(b, n)
		})
		b.Run("solve"+name, func(b *testing.B) {
			fill(sets[0])
			for solver := new(Solver); b.Loop(); {
				solver.Reset(shape, 0)
				solver.Solve(solution, rows)
			}
			perKey(b, n)
		})
	}
}
