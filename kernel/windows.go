package kernel

import (
	"math"
	"math/bits"
)

// Windows cuts the hashes of one rule into consecutive runs, which a build takes one at a time.
type Windows struct {
	rule  Rule
	shift uint8 // a window is 2^shift of the rule's starts
}

const minWindowShift, maxWindowShift = 7, 40

// Windows gives windows of 2^shift starts. The shape's kind is not Fitted.
func (s Shape) Windows(shift uint8) Windows {
	if shift < minWindowShift || shift > maxWindowShift || s.Kind.has(bent) {
		panic("kernel: no such windows")
	}
	return Windows{s.Rule(), shift}
}

// EvenWindows gives a number of windows that each have an equal share of the hashes under a seed.
// The shards of a Fitted ribbon are such windows.
func EvenWindows(seed uint64, count int) Windows {
	return Windows{Rule{seed: seed, starts: uint64(count) << minWindowShift}, minWindowShift}
}

// Rule gives a rule that hashes keys as w does.
func (w *Windows) Rule() *Rule { return &w.rule }

// Of gives the window of a hash.
func (w *Windows) Of(hash uint64) int { return int(w.rule.straightStart(hash) >> w.shift) }

// HashRange gives bounds, both included, on the hashes of the windows in [first, end).
// The hashes at the bounds themselves may belong to the neighbours.
func (w *Windows) HashRange(first, end int) (lo, hi uint64) {
	return w.rule.hashAt(uint64(first) << w.shift), w.rule.hashAt(uint64(end) << w.shift)
}

// hashAt gives the first hash of a start, or the hash before that.
func (r *Rule) hashAt(start uint64) uint64 {
	switch {
	case start == 0:
		return 0
	case start >= r.starts:
		return math.MaxUint64
	}
	hash, _ := bits.Div64(start+r.kind.pad(), 0, r.starts+2*r.kind.pad())
	return hash
}
