package pebblefilter

import (
	"bytes"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/pleatfilter/ribbon/pleat"
)

var (
	_ func(float64) pebble.FilterPolicy = Rate
	_ func(int) pebble.FilterPolicy     = LikeBloom
)

func TestSeed(t *testing.T) {
	key, seeded := []byte("key"), Options{Seed: 7}
	for rate, policy := range map[float64]pebble.FilterPolicy{0.01: seeded.Rate(0.01), bloomRates[9]: seeded.LikeBloom(10)} {
		w := policy.NewWriter(pebble.TableFilter)
		w.AddKey(key)
		block := w.Finish(nil)
		f, err := pleat.BuildBytes([][]byte{key}, pleat.Options{FalsePositiveRate: rate, Seed: 7})
		if err != nil {
			t.Fatal(err)
		}
		if want, _ := f.MarshalBinary(); !bytes.Equal(block, want) || !Rate(0.5).MayContain(pebble.TableFilter, block, key) {
			t.Errorf("rate %v: the block has another seed, or a policy without one cannot read it", rate)
		}
	}
}
