package pleatbeam

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pleatfilter/ribbon/internal/splitmix"
	"github.com/pleatfilter/ribbon/internal/testkit"
	"github.com/pleatfilter/ribbon/pleat"
)

// BenchmarkStages times each step, with no runner, on as many keys as one of the 4,096 parts of 10^11.
func BenchmarkStages(b *testing.B) {
	const total, partBits = 100_000_000_000, 12
	ctx, keys := context.Background(), splitmix.Keys(1, total>>partBits)
	perKey := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(len(keys)), "ns/key")
		})
	}
	newJob := func(parts int) job {
		j := job{Path: filepath.Join(b.TempDir(), "out.pleat"), Filter: Options{Resources: Resources{Parts: parts}}}
		mustSettle("Write", &j, false)
		return j
	}
	pack := func(j job, emit emitRun) {
		f := &packKeysFn{packer{Job: j}}
		must(0, f.StartBundle(ctx, emit))
		for batch := range slices.Chunk(keys, 4096) {
			must(0, f.ProcessElement(ctx, batch, emit))
		}
		f.FinishBundle(ctx, emit)
	}
	j := newJob(1 << partBits)
	perKey("pack", func() { pack(j, func(int, []byte) {}) })

	for i, key := range keys {
		keys[i] = testkit.KeyWithHash(key >> partBits) // all in part 0
	}
	var runs [][]byte
	pack(j, func(_ int, run []byte) { runs = append(runs, run) })
	perKey("count", func() { must((&countFn{j}).ProcessElement(ctx, 0, iterate(runs...))) })
	if _, err := j.countedPlan(pleat.Tally{Keys: total, Distinct: total}); err != nil {
		b.Skip(err) // in 32 bits
	}
	perKey("build", func() {
		must((&buildFn{j}).ProcessElement(ctx, 0, iterate(runs...), pleat.Tally{Keys: total, Distinct: total}))
	})

	// A join needs every part, so this is of a plan that has just one, of the same size.
	j, keys, runs = newJob(1), splitmix.Keys(1, len(keys)), nil
	pack(j, func(_ int, run []byte) { runs = append(runs, run) })
	tally := must((&countFn{j}).ProcessElement(ctx, 0, iterate(runs...)))
	part := must((&buildFn{j}).ProcessElement(ctx, 0, iterate(runs...), tally))
	perKey("join", func() { must((&joinFn{j}).ProcessElement(ctx, tally, iterate(part))) })
}
