package pleat

import (
	"context"
	"errors"

	"github.com/pleatfilter/ribbon/internal/build"
	"github.com/pleatfilter/ribbon/kernel"
)

// Build makes a filter of keys, and leaves them as they are. Their order does not matter,
// and repeats cost time but no space. It takes about 10 bytes of scratch a key, which later
// builds reuse until the garbage collector takes it.
func Build(keys []uint64, opts Options) (*Filter, error) {
	return BuildContext(context.Background(), keys, opts)
}

// BuildContext is [Build] that stops with the context's error soon after the context is done.
func BuildContext(ctx context.Context, keys []uint64, opts Options) (*Filter, error) {
	return buildFilter(ctx, &build.Slice[uint64]{Keys: keys, Hash: build.Integers}, false, opts)
}

// BuildStrings is [Build] for the keys' [HashString].
func BuildStrings(keys []string, opts Options) (*Filter, error) {
	return buildFilter(context.Background(), &build.Slice[string]{Keys: keys, Hash: HashStrings}, true, opts)
}

// BuildBytes is [Build] for the keys' [HashBytes].
func BuildBytes(keys [][]byte, opts Options) (*Filter, error) {
	return buildFilter(context.Background(), &build.Slice[[]byte]{Keys: keys, Hash: HashByteSlices}, true, opts)
}

func buildFilter(ctx context.Context, keys build.Source, hashed bool, opts Options) (*Filter, error) {
	r, err := opts.recipe()
	if err == nil {
		err = r.keyedBy(hashed)
	}
	if err != nil {
		return nil, err
	}
	return newFilter(r.buildPooled(ctx, keys))
}

func (r *recipe) buildPooled(ctx context.Context, keys build.Source) (ribbon, error) {
	w := build.Get()
	built, err := r.build(ctx, w, keys)
	build.Put(w) // not deferred: after a panic in Progress, other workers may still be using it
	return built, err
}

func (r *recipe) build(ctx context.Context, w *build.Workspace, keys build.Source) (built ribbon, err error) {
	if err := ctx.Err(); err != nil {
		return built, err
	}
	n := keys.Len()
	if n == 0 && r.Slots == 0 {
		built.shape = kernel.Shape{Seed: r.Seed, Columns: r.columns, ValueBits: r.valueBits, Kind: r.kind(r.columns)}
	} else {
		w.Begin(build.Job{Keys: keys, Order: build.Order(r.Order), Workers: r.Workers, MaxMemory: r.MaxMemory, Progress: r.Progress})
		s := search{recipe: *r, ctx: ctx, workspace: w}
		built, err = s.run(n)
		w.End()
	}
	if errors.Is(err, build.ErrArrival) {
		err = because(ErrOption, "Order is Arrival, which needs a table larger than MaxMemory or of 2^31 slots")
	}
	if built.keyKind = r.KeyKind; err == nil && r.Progress != nil {
		r.Progress(n, n)
	}
	return built, err
}

// rateSlack is how far above the rate asked for a filter's true rate may be.
const rateSlack = 1.25

// A search goes through the attempts until one keeps the promise. It looks only at outcomes that
// follow from the keys, never at the effort that they took, so the keys' order cannot change the result.
type search struct {
	recipe
	ctx       context.Context
	workspace *build.Workspace

	// The latest attempt.
	shape kernel.Shape
	build.Outcome
}

func (s *search) run(n int64) (ribbon, error) {
	for attempt := range attempts {
		distinct := n
		err := s.try(n, attempt, s.Slots == 0)
		switch {
		case err != nil || !s.Consistent:
		case s.shouldShrink(attempt):
			// Crafted keys can make the rank too low. This attempt then fails, and the next measures afresh.
			distinct = s.Rank
			err = s.try(distinct, attempt, false)
		case s.Skipped:
			err = s.try(n, attempt, false)
		}
		if err != nil {
			return ribbon{}, err
		}
		if s.keepsPromise() {
			if distinct == n && n-s.Rank > s.lostRank() {
				distinct = s.Rank
			}
			return newRibbon(s.shape, s.Solution, max(distinct, s.Rank), s.Rate), nil
		}
	}
	if s.Slots != 0 {
		return ribbon{}, because(ErrUnsolvable, "%d keys do not fit in %d Slots", n, s.Slots)
	}
	return ribbon{}, because(ErrUnsolvable, "the keys defeat all %d seeds; use another Seed, and keep it secret", attempts)
}

// try makes one attempt, sized for n distinct keys. If unsure of n, it may find only the rank.
func (s *search) try(n int64, attempt int, unsure bool) error {
	shape, err := s.recipe.shape(n, attempt)
	if err != nil {
		return err
	}
	if s.shape = shape; shape.Columns == 0 && !unsure {
		return s.tooFewBytes(shape)
	}
	trial := build.Trial{Shape: shape, Salt: uint32(kernel.RawSeed(uint8(attempt)))}
	if shape.Kind == kernel.Standard && shape.Columns > shape.ValueBits {
		if trial.Crowds = build.Refuse; s.Slots != 0 {
			trial.Crowds = build.Measure
		}
	}
	if uint64(len(s.Solution)) == shape.Size() {
		trial.Buffer = s.Solution
	}
	if unsure {
		trial.Expected = n
	}
	s.Outcome = build.Outcome{} // the last solution may be collected
	s.Outcome, err = s.workspace.Attempt(s.ctx, trial)
	return err
}

// shouldShrink reports whether repeats make the latest attempt over 1/16 too large, or too large for MaxBytes.
func (s *search) shouldShrink(attempt int) bool {
	if s.Slots != 0 {
		return false
	}
	smaller, _ := s.recipe.shape(s.Rank, attempt)
	return s.shape.Columns == 0 || 16*smaller.Slots() < 15*s.shape.Slots()
}

func (s *search) keepsPromise() bool {
	if !s.Consistent || s.Slots != 0 {
		return s.Consistent
	}
	asked := s.FalsePositiveRate
	if asked == 0 {
		asked = nominalRate(s.shape)
	}
	return max(s.Rate, packRate(s.Rate).rate()) <= rateSlack*asked
}

// lostRank bounds the keys of the latest attempt that filled no slot and yet were no repeats. Such keys
// are in overfull stretches, which show in the rate, and are well under a quarter of those stretches' keys.
func (s *search) lostRank() int64 {
	return int64(max(0, s.Rate-nominalRate(s.shape)) * float64(s.shape.Starts()) / 4)
}

// nominalRate is the rate of a healthy ribbon.
func nominalRate(shape kernel.Shape) float64 {
	ranks := shape.Ranks()
	return ranks.Rate(shape)
}
