package pebblefilter

import (
	"flag"
	"math"
	"testing"

	"github.com/cockroachdb/pebble/v2/bloom"
)

var tables = flag.Int("tables", 1, "tables on which TestLikeBloom measures each rate")

func TestLikeBloom(t *testing.T) {
	const n, probes = 100_000, 200_000
	for i, listed := range bloomRates {
		bits := i + 1
		_, bloomRate := measure(bloom.FilterPolicy(bits), *tables, n, probes)
		size, rate := measure(LikeBloom(bits), *tables, n, probes)
		t.Logf("%2d bits: Bloom passes %.3g, and a ribbon of %.2f bits passes %.3g", bits, bloomRate, size, rate)

		// Four standard deviations, and the table's rounding.
		near := func(got, want float64) bool {
			return math.Abs(got-want) <= 4*math.Sqrt(want/float64(*tables*probes))+want/100
		}
		if !near(bloomRate, listed) || !near(rate, min(listed, 0.5)) {
			t.Errorf("%d bits: the rates are not both near %v", bits, listed)
		}
	}
}

func TestSmallerThanBloom(t *testing.T) {
	const probes = 500_000
	for _, n := range tableSizes {
		bloomSize, bloomRate := measure(bloom.FilterPolicy(10), 2, n, probes)
		size, rate := measure(LikeBloom(10), 2, n, probes)
		if size > 0.75*bloomSize || rate > 1.05*bloomRate {
			t.Errorf("%d keys: %.2f bits pass %.3g, and Bloom's %.2f pass %.3g", n, size, rate, bloomSize, bloomRate)
		}
	}
}
