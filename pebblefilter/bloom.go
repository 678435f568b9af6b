package pebblefilter

import (
	"fmt"

	"github.com/cockroachdb/pebble/v2"
)

// LikeBloom gives a policy as accurate as Pebble's bloom.FilterPolicy(bitsPerKey) is measured to be:
// 10 passes 1.2% of absent keys. It panics unless bitsPerKey is from 1 to 32.
//
// That filter gains little beyond 16 bits, and still passes 0.25% at 32. For fewer, use [Rate].
func LikeBloom(bitsPerKey int) pebble.FilterPolicy { return Options{}.LikeBloom(bitsPerKey) }

// LikeBloom is the function [LikeBloom], with these options.
func (o Options) LikeBloom(bitsPerKey int) pebble.FilterPolicy {
	if bitsPerKey < 1 || bitsPerKey > len(bloomRates) {
		panic(fmt.Sprintf("pebblefilter: bitsPerKey is %d, not from 1 to %d", bitsPerKey, len(bloomRates)))
	}
	return o.Rate(min(bloomRates[bitsPerKey-1], 0.5))
}

// bloomRates has the rates of Pebble's Bloom filter, from 1 bit a key up. The textbook formula is
// far too hopeful for it: a key's probes share a cache line and step evenly through it, so they
// overlap with other keys' and with each other. These are from
//
//	go test -run TestLikeBloom -v -tables 200
var bloomRates = [...]float64{
	0.629, 0.393, 0.237, 0.155, 0.0935, 0.0586, 0.0382, 0.0249,
	0.0169, 0.0116, 0.00874, 0.00669, 0.00506, 0.00433, 0.00386, 0.00358,
	0.00305, 0.00294, 0.00292, 0.00261, 0.00263, 0.00279, 0.00249, 0.00261,
	0.00261, 0.00246, 0.00249, 0.00251, 0.00254, 0.00247, 0.00246, 0.00248,
}
