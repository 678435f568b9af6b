// Package testkit holds what the tests of several packages need.
package testkit

import (
	"testing"

	"github.com/pleatfilter/ribbon/internal/tier"
)

// EachTier runs a test on every tier of kernels, and shows those that the CPU lacks as skipped.
// A filter keeps the tier that was active when it was built or loaded.
func EachTier(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func(was tier.Tier) { tier.Active = was }(tier.Active)
	for _, each := range tier.All {
		t.Run(each.String(), func(t *testing.T) {
			if !each.Supported() {
				t.SkipNow() // not in this binary, or not on this CPU
			}
			tier.Active = each
			test(t)
		})
	}
}

// OrShort gives full, or short under -short. That is how the race detector and the emulators
// run the tests, and they may be a hundred times as slow.
func OrShort[T any](full, short T) T {
	if testing.Short() {
		return short
	}
	return full
}
