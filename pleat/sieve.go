package pleat

import (
	"context"
	"slices"

	"github.com/pleatfilter/ribbon/internal/pipeline"
	"github.com/pleatfilter/ribbon/kernel"
)

// A sieve chooses the columns of an exact set's filter so that the whole set is smallest. It is given the
// marked keys at the start, and reads the unmarked keys once. See [Exact] for those terms.
//
// Each unmarked key that passes the filter costs a bit in the marks. One more column costs a bit for each marked key,
// and rejects half of the keys that still pass. So a column pays once those are twice as many as the marked keys.
//
// The first few columns of a fitted filter are a filter too. So the sieve solves all 32 columns once, starts by using
// none, and takes the next whenever that pays. A key that it has rejected stays rejected, so it need not know how many
// keys are still to come.
//
// A part of a column would not help. Its cost and its saving are both in proportion to the blocks that
// have it, so either all of the column pays or none does.
type sieve struct {
	recipe         *recipe
	marked         []uint64
	distinctMarked int64 // an estimate

	full   ribbon       // the filter with all columns, built when it first might pay
	shape  kernel.Shape // of the columns taken so far
	filter kernel.Table

	passed []uint64 // the unmarked keys that pass, with some of their repeats
	limit  int64    // passed is thinned when it grows to this
}

const sieveBatch = 4096

func newSieve(r *recipe, marked []uint64) *sieve {
	s := &sieve{recipe: r, marked: marked}
	s.distinctMarked = s.estimateDistinct(marked)
	s.limit = 3*s.distinctMarked + sieveBatch
	return s
}

// rejectsAny reports whether the sieve drops keys. It does once it has a column, and it drops them all if nothing is marked.
func (s *sieve) rejectsAny() bool { return s.shape.Columns > 0 || len(s.marked) == 0 }

// mightPay reports whether a column could pay if so many keys passed. It errs towards yes, and needs no filter to be solved.
func (s *sieve) mightPay(keys int64) bool { return len(s.marked) > 0 && 2*keys > 3*s.distinctMarked }

// siftAll takes all the unmarked keys at once. It chooses the same columns as sift and then tighten, but faster.
// If it takes no column, passed may lack some of the keys.
func (s *sieve) siftAll(ctx context.Context, keys []uint64) error {
	if !s.mightPay(int64(len(keys))) {
		return nil
	}
	// Guess the columns from the number of keys, and start with a few less. If the sieve then takes another, the guess was
	// safe. If not, repeats may have made it too high, so start again from none. A guess of one column would save too little.
	if int64(len(keys)) > 8*s.distinctMarked {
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

// reserve gives passed room for some keys, but for no more than it can hold before it is thinned.
func (s *sieve) reserve(keys int) {
	if size := int(min(int64(keys), s.limit+sieveBatch)); size > cap(s.passed) {
		s.passed = append(make([]uint64, 0, size), s.passed...)
	}
}

// sift takes more unmarked keys, and keeps those that pass. When they reach the limit, it thins
// them by taking another column, or else by dropping repeats.
func (s *sieve) sift(ctx context.Context, keys []uint64) error {
	for len(keys) > 0 && len(s.marked) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(len(keys), sieveBatch)
		if s.shape.Columns == 0 && len(s.passed)+n > cap(s.passed) { // append would copy more often, and overshoot the limit
			s.reserve(4 * (len(s.passed) + n))
		}
		s.passed, keys = s.appendPassing(s.passed, keys[:n]), keys[n:]
		if int64(len(s.passed)) < s.limit {
			continue
		}
		if took, err := s.takeNextIfItPays(ctx); err != nil {
			return err
		} else if !took {
			slices.Sort(s.passed)
			s.passed = slices.Compact(s.passed)
			s.limit = max(s.limit, 2*int64(len(s.passed)))
		}
	}
	return nil
}

// appendPassing appends the keys that pass. It can work in place, with keys[:0] for dst.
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

// tighten takes every column that pays for the keys so far. More keys never make
// a column stop paying, so the order in which they come does not change the result.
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
	full, err := s.recipe.buildPooled(ctx, pipeline.Integers(s.marked, nil))
	if err == nil {
		s.full = full
	}
	return err
}

// take makes the filter from the first columns of the full one.
func (s *sieve) take(columns uint8) {
	s.shape = s.full.shape
	s.shape.Columns = columns
	solution := make([]byte, 0, s.shape.Size())
	for block := range slices.Chunk(s.full.table.Solution(), 8*kernel.MaxColumns) {
		solution = append(solution, block[:8*int(columns)]...)
	}
	s.filter.Reset(s.shape, solution, s.full.table.Index())
}
