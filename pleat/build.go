package pleat

import (
	"context"
	"errors"
	"io"

	"github.com/pleatfilter/ribbon/internal/pipeline"
)

// Build makes a filter of keys, and leaves them as they are. Their order does not matter.
// It takes up to 10 bytes of scratch a key, which later builds reuse until the garbage collector takes it.
//
// Repeats never change a Fitted filter. In the other families a few repeats may count
// as keys, which makes the filter at most 1% larger; more than that are found and cost no space.
func Build(keys []uint64, opts Options) (*Filter, error) {
	return BuildContext(context.Background(), keys, opts)
}

// BuildContext is [Build] that stops with the context's error soon after the context is done.
func BuildContext(ctx context.Context, keys []uint64, opts Options) (*Filter, error) {
	return buildFilter(ctx, pipeline.Integers(keys, nil), false, opts)
}

// BuildStrings is [Build] for the keys' [HashString].
func BuildStrings(keys []string, opts Options) (*Filter, error) {
	return buildFilter(context.Background(), &pipeline.Slice[string]{Keys: keys, Hash: opts.KeyKind.hashStrings}, true, opts)
}

// BuildBytes is [Build] for the keys' [HashBytes].
func BuildBytes(keys [][]byte, opts Options) (*Filter, error) {
	return buildFilter(context.Background(), &pipeline.Slice[[]byte]{Keys: keys, Hash: opts.KeyKind.hashByteSlices}, true, opts)
}

func buildFilter(ctx context.Context, keys pipeline.Source, hashed bool, opts Options) (*Filter, error) {
	r, err := opts.recipe()
	if err == nil {
		err = r.keyedBy(hashed)
	}
	if err != nil {
		return nil, err
	}
	return newFilter(r.buildPooled(ctx, keys))
}

// buildPooled is build with scratch that is shared among calls.
func (r *recipe) buildPooled(ctx context.Context, keys pipeline.Source) (ribbon, error) {
	runner := pipeline.Get()
	defer pipeline.Put(runner)
	return r.build(ctx, runner, keys, nil)
}

// build makes the recipe's ribbon. If that is fitted and there is a spool, its solution and
// index are left there, and the ribbon has only a header.
func (r *recipe) build(ctx context.Context, runner *pipeline.Runner, keys pipeline.Source, spool io.WriterAt) (built ribbon, err error) {
	if err := ctx.Err(); err != nil {
		return built, err
	}
	runner.Begin(pipeline.Job{Keys: keys, Order: pipeline.Order(r.Order), Workers: r.Workers, MaxMemory: r.MaxMemory, Progress: r.Progress})
	defer runner.End()
	s := search{recipe: *r, ctx: ctx, runner: runner, spool: spool, given: keys.Len()}
	built, err = s.run()
	if errors.Is(err, pipeline.ErrArrival) {
		err = wrapf(ErrOption, "Order is Arrival, which needs more memory than MaxMemory, or 2^31 slots")
	}
	built.setLabels(r.labels)
	if built.keyKind = r.KeyKind; err == nil && r.Progress != nil {
		r.Progress(s.given, s.given)
	}
	return built, err
}
