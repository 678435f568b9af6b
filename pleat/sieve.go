package pleat

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/pleatfilter/ribbon/internal/pipeline"
	"github.com/pleatfilter/ribbon/kernel"
)

// A sieve finds the filter that makes an exact set smallest, while the unmarked keys go through it once.
//
// Each key that passes costs a mark. One more column halves those keys, so it pays once they are twice as many as the
// marked keys. The first columns of a fitted filter are a filter too, so the sieve solves all 32 once, and takes one
// more whenever that pays. What it has rejected stays rejected, so it need not know how many keys are to come.
//
// Short blocks would not help: both the filter's size and the keys that pass
// are linear in their number, so the least total is always at a whole column.
type sieve struct {
	recipe     *recipe
	marked     []uint64
	markedKeys int64 // about how many of those are distinct

	full   ribbon       // the filter with all columns, built when it first might pay
	shape  kernel.Shape // of the columns taken so far
	filter kernel.Table

	passed []uint64 // the unmarked keys that pass, with some of their repeats
	limit  int64    // passed is thinned when it grows to this
}

const sieveBatch = 4096

func newSieve(r *recipe, marked []uint64) *sieve {
	s := &sieve{recipe: r, marked: marked}
	s.markedKeys = s.estimateDistinct(marked)
	s.limit = 3*s.markedKeys + sieveBatch
	return s
}

// rejectsAny reports whether passed may lack some keys. With nothing marked, no key passes.
func (s *sieve) rejectsAny() bool { return s.shape.Columns > 0 || len(s.marked) == 0 }

// mightPay reports whether some unmarked keys are enough that a filter is worth building, to learn its size.
func (s *sieve) mightPay(keys int64) bool { return len(s.marked) > 0 && 2*keys > 3*s.markedKeys }

// siftAll is sift and then tighten for all keys at once, but faster. It leaves passed incomplete unless it rejectsAny.
func (s *sieve) siftAll(ctx context.Context, keys []uint64) error {
	if !s.mightPay(int64(len(keys))) {
		return nil
	}
	// Begin a little short of the columns that the keys will need, unless many are repeats. If the sieve then takes no
	// more, they were, and it begins again from none. One column is too little to gain.
	if int64(len(keys)) > 8*s.markedKeys {
		if err := s.solve(ctx); err != nil {
			return err
		}
		var guess uint8
		for guess < kernel.MaxColumns && int64(len(keys))>>(guess+1) > s.breakEven()*5/4 {
			guess++
		}
		if guess > 1 {
			s.take(guess)
			if err := s.siftAndTighten(ctx, keys); err != nil || s.shape.Columns > guess {
				return err
			}
			s.shape, s.filter, s.passed = kernel.Shape{}, kernel.Table{}, s.passed[:0]
		}
	}
	return s.siftAndTighten(ctx, keys)
}

func (s *sieve) siftAndTighten(ctx context.Context, keys []uint64) error {
	s.reserve(len(keys))
	if err := s.sift(ctx, keys); err != nil {
		return err
	}
	return s.tighten(ctx)
}

// reserve gives passed the capacity for some keys, or for as many as it can come to before it is thinned.
func (s *sieve) reserve(keys int) {
	if size := int(min(int64(keys), s.limit+sieveBatch)); size > cap(s.passed) {
		s.passed = append(make([]uint64, 0, size), s.passed...)
	}
}

// sift keeps those of some unmarked keys that pass.
func (s *sieve) sift(ctx context.Context, keys []uint64) error {
	for len(keys) > 0 && len(s.marked) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(len(keys), sieveBatch)
		if s.shape.Columns == 0 && len(s.passed)+n > cap(s.passed) { // append would copy more often, and overshoot the limit
			s.reserve(4 * (len(s.passed) + n))
		}
		if s.passed, keys = s.appendPassing(s.passed, keys[:n]), keys[n:]; int64(len(s.passed)) < s.limit {
			continue
		}
		if took, err := s.takeNextIfItPays(ctx); err != nil {
			return err
		} else if !took { // so many are repeats
			slices.Sort(s.passed)
			s.passed = slices.Compact(s.passed)
			s.limit = max(s.limit, 2*int64(len(s.passed)))
		}
	}
	return nil
}

// appendPassing appends the keys that pass. They may lie in the spare capacity of dst.
func (s *sieve) appendPassing(dst, keys []uint64) []uint64 {
	if s.shape.Columns == 0 {
		return append(dst, keys...)
	}
	var indexes [sieveBatch / 4]uint32
	for piece := range slices.Chunk(keys, len(indexes)) {
		for _, i := range s.filter.Select(indexes[:0], piece) {
			dst = append(dst, piece[i])
		}
	}
	return dst
}

// tighten takes every column that pays for the keys so far. More keys never make a column stop paying, so their order does not matter.
func (s *sieve) tighten(ctx context.Context) error {
	for {
		if took, err := s.takeNextIfItPays(ctx); !took {
			return err
		}
	}
}

func (s *sieve) takeNextIfItPays(ctx context.Context) (took bool, _ error) {
	if s.shape.Columns == kernel.MaxColumns || !s.mightPay(int64(len(s.passed))) {
		return false, nil
	}
	if !s.isSolved() && !s.mightPay(s.estimateDistinct(s.passed)) {
		return false, nil
	}
	if err := s.solve(ctx); err != nil || s.countBySample(s.passed, s.breakEven()/sampleKeys) <= s.breakEven() {
		return false, err
	}
	s.take(s.shape.Columns + 1)
	s.passed = s.appendPassing(s.passed[:0], s.passed)
	return true, nil
}

// breakEven is the number of keys that pass, at which the next column takes as many bytes as it saves in marks.
func (s *sieve) breakEven() int64 {
	size := s.full.shape.Slots() / 8
	if s.shape.Columns == 0 {
		directory, bends := s.full.shape.IndexSizes()
		size += directory + bends
	}
	const marksPerKiB = 8000 // a mark takes 1.024 bits
	return 2 * int64(size) * marksPerKiB / 1024
}

func (s *sieve) isSolved() bool { return s.full.keys > 0 }

func (s *sieve) solve(ctx context.Context) error {
	if s.isSolved() {
		return nil
	}
	full, err := s.recipe.buildPooled(ctx, &pipeline.Slice[uint64]{Keys: s.marked, Hash: pipeline.Integers})
	if err == nil {
		s.full = full
	}
	return err
}

// take makes the filter that of the first columns.
func (s *sieve) take(columns uint8) {
	s.shape = s.full.shape
	s.shape.Columns = columns
	solution := make([]byte, 0, s.shape.Size())
	for block := range slices.Chunk(s.full.table.Solution(), 8*kernel.MaxColumns) {
		solution = append(solution, block[:8*int(columns)]...)
	}
	s.filter.Reset(s.shape, solution, s.full.table.Index())
}

// sampleKeys is the size of a sample that counts distinct keys within about 2%.
const sampleKeys = 4096

// estimateDistinct counts distinct keys from a sample, which it widens if repeats have left it too small.
func (s *sieve) estimateDistinct(keys []uint64) int64 {
	for oneIn := int64(len(keys) / sampleKeys); ; oneIn /= 4 {
		if count := s.countBySample(keys, oneIn); oneIn <= 1 || count >= oneIn*sampleKeys/2 {
			return count
		}
	}
}

// countBySample estimates the distinct keys from those whose hashes are in a share of the range, each of which sets a bit.
// The result follows from the set of keys alone, and never falls as that grows. It is too low if the sample is far beyond sampleKeys.
func (s *sieve) countBySample(keys []uint64, oneIn int64) (count int64) {
	oneIn = max(oneIn, 1)
	shape := kernel.Shape{Kind: kernel.Homogeneous, Blocks: 2, Seed: s.recipe.Seed + sampleSeed}
	rule, bound := shape.Rule(), math.MaxUint64/uint64(oneIn)
	var hashes [kernel.PageLen]uint64
	var seen [sampleKeys]uint64
	for page := range slices.Chunk(keys, len(hashes)) {
		rule.HashAll(hashes[:], page)
		for _, hash := range hashes[:len(page)] {
			_, sampled := bits.Sub64(hash, bound, 0) // 1 if below it, with no branch to mispredict
			seen[hash/64%sampleKeys] |= sampled << (hash % 64)
		}
	}
	for i := range seen {
		count += int64(bits.OnesCount64(seen[i]))
	}
	return count * oneIn
}
