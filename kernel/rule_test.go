package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pleatfilter/ribbon/internal/splitmix"
	"github.com/pleatfilter/ribbon/internal/testkit"
)

func TestEquationVectors(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		for _, v := range testkit.LoadVectors(t).Equations {
			if got := RawSeed(v.Attempt); got != uint64(v.RawSeed) {
				t.Fatalf("RawSeed(%d) = %x, want %x", v.Attempt, got, v.RawSeed)
			}
			for kind, want := range map[Kind]string{
				Homogeneous: fmt.Sprintf("%d %032x 0", v.Start64, v.Coeff64),
				Standard:    fmt.Sprintf("%d %s %d", v.Start128, v.Coeff128, v.Result),
				Smash:       fmt.Sprintf("%d %s %d", v.SmashStart, v.SmashCoeff, v.Result),
			} {
				rule, hashes := Shape{Seed: uint64(v.RawSeed), Blocks: 1, Kind: kind}.Rule(), make([]uint64, lanes)
				rule.starts = v.Slots - uint64(kind.Width()) + 1 // some have more slots than a Shape can
				rule.HashAll(hashes, slices.Repeat([]uint64{uint64(v.Key)}, lanes))
				if hashes[0] != uint64(v.Hash) {
					t.Fatalf("hash of %x = %x, want %x", v.Key, hashes[0], v.Hash)
				}
				// In an empty band, an equation stays as it is.
				var b Band
				e, rows := rule.Equation(hashes[0], 0), make([]uint64, kind.Width()*kind.RowWords())
				b.Reset(rule, rows, e.Start, nil)
				b.Add(hashes, nil, nil)
				b.Flush()
				for _, e := range []Equation{e, Row(kind, rows, e.Start, e.Start)} {
					if got := fmt.Sprintf("%d %016x%016x %d", e.Start, e.Hi, e.Lo, e.Result); got != want {
						t.Fatalf("kind %d, key %x: equation %s, want %s", kind, v.Key, got, want)
					}
				}
			}
		}
	})
}

func TestHashAll(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		for n := range 258 {
			for _, kind := range kinds {
				rule := Shape{Seed: uint64(n) << 40, Blocks: 2, Kind: kind}.Rule()
				atEnd := kind%2 == 0
				keys, hashes := testkit.Guarded[uint64](t, n, atEnd), testkit.Guarded[uint64](t, n, atEnd)
				copy(keys, splitmix.Keys(1, n))
				rule.HashAll(hashes, keys)
				for i, key := range keys {
					if hashes[i] != rule.Hash(key) {
						t.Fatalf("kind %d: hash %d of %d is wrong", kind, i, n)
					}
				}
			}
		}
	})
}

func TestPleats(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 1))
		var pool Pool
		var p Pleats
		for round := range 300 {
			blocks, shift, n := 64+r.Uint32N(64), uint8(9), round
			if round > 257 {
				n = r.IntN(9000)
			}
			if round%5 == 0 { // more than 2^32 slots
				blocks, shift = blocks<<22, shift+22
			}
			shape := randomShape(r, kinds[round%4], blocks, 9)
			rule, windows := shape.Rule(), int((shape.Slots()-1)>>shift)+1
			first, count := 0, windows
			if round%3 != 0 {
				first = r.IntN(windows)
				count = 1 + r.IntN(windows-first)
			}
			keys := testkit.Guarded[uint64](t, n, true)
			copy(keys, splitmix.Keys(r.Uint64(), n))
			values := randomValues(shape, keys)

			pages := (n/PageLen + count + SlabPages) / SlabPages * SlabPages
			pool.words = testkit.Guarded[uint64](t, pages*pageWords(values != nil), round%2 == 0)
			pool.Reset(pages, values != nil)
			p.Reset(rule, &pool, shift, first, count)
			if !p.Add(keys, values) || !p.Flush() {
				t.Fatalf("%d keys in %d windows do not fit %d pages", n, count, pages)
			}

			want := map[[2]uint64]int{}
			for i, key := range keys {
				if w := int(rule.Start(rule.Hash(key)) >> shift); w >= first && w < first+count {
					want[[2]uint64{rule.Hash(key), valueAt(values, i)}] = w
				}
			}
			for w := first; w < first+count; w++ {
				for at := p.Window(w); at != 0; {
					hashes, values, next := p.Page(at)
					for i, h := range hashes {
						entry := [2]uint64{h, valueAt(values, i)}
						if in, ok := want[entry]; !ok || in != w {
							t.Fatalf("%+v: window %d holds %x, which it should not", shape, w, entry)
						}
						delete(want, entry)
					}
					at = next
				}
			}
			if len(want) > 0 {
				t.Fatalf("%+v: %d of %d keys are lost", shape, len(want), n)
			}
		}

		pool.Reset(SlabPages, false)
		p.Reset(Shape{Blocks: 2}.Rule(), &pool, 7, 0, 1)
		if !p.Add(make([]uint64, SlabPages*PageLen), nil) || p.Add([]uint64{0}, nil) {
			t.Error("the pool does not run out exactly when its pages are full")
		}
	})
}

func valueAt(values []uint32, i int) uint64 {
	if values == nil {
		return 0
	}
	return uint64(values[i])
}
