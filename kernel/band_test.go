package kernel

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pleatfilter/ribbon/internal/splitmix"
	"github.com/pleatfilter/ribbon/internal/testkit"
)

// ruleFor gives a rule that can make the equations of hashes. In a Fitted ribbon they all go into one shard.
func ruleFor(shape Shape, hashes []uint64) Rule {
	if shape.Kind != Fitted {
		return shape.Rule()
	}
	fit := new(Fit)
	fit.Reset(shape)
	fit.Count(hashes)
	return fit.Bend(min(shape.Blocks, MaxShardBlocks))
}

// checkBuild bands and solves hashes between guard pages, and holds the outcome against the plain ribbon.
// It does so with a Bander alone, and again with a Front. It reports whether the Front could take the hashes.
func checkBuild(t *testing.T, r *rand.Rand, shape Shape, hashes []uint64) (byFront bool) {
	t.Helper()
	rule, atEnd := ruleFor(shape, hashes), r.IntN(2) == 0
	values, want := randomValues(shape, hashes), newPlain(shape)
	for i, h := range hashes {
		want.add(rule.Equation(h, valueOf(values, i)))
	}
	page := Page{Hashes: testkit.GuardedCopy(t, hashes, atEnd)}
	if values != nil {
		page.Values = testkit.GuardedCopy(t, values, atEnd)
	}

	var b Bander
	words := int(shape.Slots()) * shape.Kind.RowWords()
	rows := Rows{shape.Kind, 0, testkit.Guarded[uint64](t, words, atEnd)}
	b.Reset(rule, rows)
	b.Add(page)
	checkBanded(t, r, shape, &b, want)

	room := max(words, int(shape.Slots()/groupSlots)*bucketWords(minBucket+r.IntN(maxBucket), values != nil))
	rows.Words = testkit.GuardedCopy(t, splitmix.Keys(r.Uint64(), room), atEnd)[:words]
	f := new(Front)
	if byFront = f.Reset(rule, rows, values != nil) && f.Add(page) && f.Band(&b); byFront {
		checkBanded(t, r, shape, &b, want)
	}
	return byFront
}

func checkBanded(t *testing.T, r *rand.Rand, shape Shape, b *Bander, want *plain) {
	t.Helper()
	b.Flush()
	if b.Failed() != want.failed {
		t.Fatalf("%+v: Failed = %v", shape, b.Failed())
	}
	if want.failed {
		return
	}
	if b.Filled() != int64(len(want.rows)) {
		t.Fatalf("%+v: %d slots filled, want %d", shape, b.Filled(), len(want.rows))
	}

	var s Solver
	rows, blockWords, salt := b.rows.Words, shape.Kind.Width()*shape.Kind.RowWords(), r.Uint32()*r.Uint32N(2)
	solution := testkit.Guarded[byte](t, int(shape.Size()), r.IntN(2) == 0)
	s.Reset(shape, salt)
	for left := int(shape.Blocks); left > 0; {
		first := r.IntN(left)
		s.Solve(solution, Rows{Kind: shape.Kind, Words: rows[first*blockWords : left*blockWords]})
		left = first
	}
	if !bytes.Equal(solution, plainLayout(shape, want.solve(salt))) {
		t.Fatalf("%+v, salt %d: wrong solution", shape, salt)
	}
}

func TestBuildEveryLengthAndColumnCount(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(2, 2))
		for _, n := range lengths() {
			for _, kind := range kinds {
				hashes := splitmix.Keys(r.Uint64(), n)
				if n >= 2 { // start in the first and the last slot
					hashes[0], hashes[1] = hashes[0]>>20, ^(hashes[1] >> 20)
				}
				blocks := uint32(n/kind.Width() + 1 + r.IntN(2))
				if !checkBuild(t, r, randomShape(r, kind, blocks, uint8(n%(MaxColumns+1))), hashes) {
					t.Fatalf("kind %d, %d keys: the front gave up", kind, n)
				}
			}
		}
	})
}

func TestBuildHardInputs(t *testing.T) {
	const n = 4500
	inputs := map[string]func(hashes []uint64){
		"random": func([]uint64) {},
		"duplicates": func(hashes []uint64) {
			for i := range hashes {
				hashes[i] = hashes[i%1000]
			}
		},
		"crowded": func(hashes []uint64) {
			for i := range hashes {
				hashes[i] >>= 3
			}
		},
		// Pairs on one start whose coefficients agree in many low bits, up to all but one.
		"long shifts": func(hashes []uint64) {
			for i := 1; i < len(hashes); i += 2 {
				hashes[i] = hashes[i-1] ^ 1<<(i/2%64)
			}
		},
	}
	testkit.EachTier(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(3, 3))
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			for _, kind := range kinds {
				hashes := splitmix.Keys(r.Uint64(), n)
				inputs[name](hashes)
				checkBuild(t, r, randomShape(r, kind, uint32(n*105/100/kind.Width()+1), 11), hashes)
			}
		}
	})
}

// A row whose whole low word cancels is too rare to meet by chance.
func TestBandSkipsAWholeWord(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		shape := Shape{Blocks: 64, Columns: 8, Kind: Standard}
		rule, rows := shape.Rule(), Rows{Standard, 0, make([]uint64, 3*shape.Slots())}
		var hashes []uint64
		for i := range uint64(16) {
			hashes = append(hashes, i<<60|0x123456789)
			e := rule.Equation(hashes[i], 0)
			rows.Insert(Equation{e.Start, e.Lo, e.Hi ^ 5<<i, 0})
		}
		var b Bander
		b.Reset(rule, rows)
		b.Add(Page{Hashes: hashes})
		b.Flush()
		for i, h := range hashes {
			e := rule.Equation(h, 0)
			want := Equation{e.Start + 64 + uint64(i), 5, 0, e.Result}
			if got := rows.At(want.Start); got != want {
				t.Errorf("row %+v, want %+v", got, want)
			}
		}
	})
}

func TestACopyHasItsOwnState(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		small, large := Shape{Blocks: 2, Columns: 7}, Shape{Blocks: 2000, Columns: 7}
		hashes := splitmix.Keys(1, 1000)
		var b Bander
		b.Reset(large.Rule(), Rows{Words: testkit.Guarded[uint64](t, int(small.Slots()), true)})
		b.Add(Page{Hashes: hashes[:2]})
		other := b
		other.Reset(large.Rule(), Rows{Words: make([]uint64, large.Slots())})
		other.Add(Page{Hashes: hashes})
		if b.wave.n != 2 || b.wave.last != uint32(small.Slots()-1) {
			t.Error("the copy changed the original's wave")
		}

		var pools [2]Pool
		var p Pleats
		pools[0].Reset(make([]byte, PoolSize(0, 1, 1, false)), false)
		pools[1].Reset(make([]byte, PoolSize(1000, 1, 1, false)), false)
		p.Reset(EvenWindows(0, 1), &pools[0], 0, 1)
		second := p
		second.Reset(EvenWindows(0, 1), &pools[1], 0, 1)
		second.Add(hashes, nil)
		for range p.Pages(0) {
			t.Fatal("the copy changed the original's cursors")
		}
	})
}

// Rows that no Bander wrote, and hashes that start elsewhere, may panic but must not fault.
func TestBandStaysInsideItsRows(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(4, 4))
		for round := range 15 {
			shape := Shape{Blocks: math.MaxUint32 >> (round * 2), Columns: 8, Kind: kinds[round%len(kinds)], Shards: 3, Buckets: MaxFitBuckets}
			rows := testkit.GuardedCopy(t, splitmix.Keys(r.Uint64(), 200*shape.Kind.RowWords()), round < 8)
			var b Bander
			b.Reset(ruleFor(shape, nil), Rows{shape.Kind, r.Uint64N(1000), rows})
			b.enqueue(splitmix.Keys(r.Uint64(), PageLen), nil)
			band(shape.Kind, b.wave, rows, 0)
			if n := b.wave.n; n > 0 && slices.Max(b.wave.slot[:n]) >= 200 {
				t.Fatalf("%+v: a row is beyond the last slot", shape)
			}
		}
	})
}
