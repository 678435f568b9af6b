package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/pleatfilter/ribbon/internal/testkit"
)

// plainRanks finds each start's rank from the slots' words, where Check works on columns.
func plainRanks(s Shape, z []uint32) (ranks Ranks) {
	for start := range s.Starts() {
		var basis []uint32
		independent := func(word uint32) bool {
			word &= uint32(uint64(1)<<plainColumns(s, start) - 1)
			for _, b := range basis {
				word = min(word, word^b)
			}
			if word != 0 {
				basis = append(basis, word)
			}
			return word != 0
		}
		for _, word := range z[start+1 : start+64] {
			independent(word)
		}
		if !independent(z[start]) {
			ranks[len(basis)]++
		}
	}
	return ranks
}

func TestCheck(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(8, 8))
		for round := range 3 * (MaxColumns + 1) {
			shape := randomShape(r, Homogeneous, 2+r.Uint32N(20), uint8(round%(MaxColumns+1)))
			z := make([]uint32, shape.Slots())
			for at := 0; at < len(z); {
				// Stretches that are random, zero, or short of rank in a few columns.
				mask := []uint32{^uint32(0), ^uint32(0), 0, r.Uint32() | r.Uint32()}[r.IntN(4)]
				for end := min(len(z), at+r.IntN(150)); at < end; at++ {
					z[at] = r.Uint32() & mask
				}
			}
			var table Table
			table.Reset(shape, append(testkit.Guarded[byte](t, int(shape.Size()), round%2 == 0)[:0], plainLayout(shape, z)...))
			got, cut := shape.Ranks(), r.Uint32N(shape.Blocks+1)
			table.Check(&got, 0, cut)
			table.Check(&got, cut, shape.Blocks)
			if want := plainRanks(shape, z); got != want {
				t.Fatalf("%+v: ranks\n%v, want\n%v", shape, got, want)
			}
		}
	})
}
