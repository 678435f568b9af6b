package pleat

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pleatfilter/ribbon/internal/splitmix"
	"github.com/pleatfilter/ribbon/internal/testkit"
)

// The tracer follows frame pointers and the profiler unwinds from any instruction,
// so both crash on assembly that misuses a register or its frame.
func TestUnderTracerAndProfiler(t *testing.T) {
	// If either cannot start, the test binary is already running it.
	if trace.Start(io.Discard) == nil {
		defer trace.Stop()
	}
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	testkit.EachTier(t, func(t *testing.T) {
		for round := range testkit.OrShort(6, 3) {
			f := mustBuild(t, strangers, Options{Family: families[round%3], Order: Pleated, FalsePositiveRate: math.Ldexp(1, -2-3*round)})
			runtime.GC()
			if hits(f, strangers) != len(strangers) || slices.ContainsFunc(strangers, func(key uint64) bool { return !f.Contains(key) }) {
				t.Error("a member is missing")
			}
		}
	})
}

// BenchmarkStopTheWorld reports how long the garbage collector waits for a goroutine that is
// in one huge call. Only a quiet machine gives a true figure: a descheduled thread delays it too.
func BenchmarkStopTheWorld(b *testing.B) {
	for _, n := range []int{1_000_000, 50_000_000} {
		keys, found := splitmix.Keys(1, n), make([]bool, n)
		f := mustBuild(b, keys, Options{Family: Standard, FalsePositiveRate: 0x1p-32})
		for _, c := range []struct {
			name string
			work func()
		}{
			{"build", func() { mustBuild(b, keys, Options{}) }},
			{"build standard", func() { mustBuild(b, keys, Options{Family: Standard}) }},
			{"batch", func() { f.ContainsBatch(keys, found) }},
		} {
			b.Run(fmt.Sprint(c.name, "/", n), func(b *testing.B) {
				before := stopTheWorldWaits()
				var stop atomic.Bool
				stopped := make(chan struct{})
				go func() {
					for runtime.GC(); !stop.Load(); runtime.GC() {
						time.Sleep(2 * time.Millisecond)
					}
					close(stopped)
				}()
				for b.Loop() {
					c.work()
				}
				stop.Store(true)
				<-stopped

				after := stopTheWorldWaits()
				var waits []float64 // each rounded up to its bucket's bound
				for i, count := range after.Counts {
					waits = append(waits, slices.Repeat([]float64{1e6 * after.Buckets[i+1]}, int(count-before.Counts[i]))...)
				}
				b.ReportMetric(waits[len(waits)*99/100], "µs-p99")
				b.ReportMetric(waits[len(waits)-1], "µs-max")
			})
		}
	}
}

func stopTheWorldWaits() *metrics.Float64Histogram {
	sample := []metrics.Sample{{Name: "/sched/pauses/stopping/gc:seconds"}}
	metrics.Read(sample)
	return sample[0].Value.Float64Histogram()
}
