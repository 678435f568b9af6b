package kernel

import "github.com/pleatfilter/ribbon/internal/tier"

// A Table answers queries from a solution, in place. The zero Table has no keys.
type Table struct {
	rule   Rule
	data   []byte
	index  Index
	shape  Shape
	tier   tier.Tier // Portable unless there are columns to read
	route  uint8     // the tier and the flags below, so that one comparison picks a single probe's shortest path
	probed uint8     // the columns that a batch reads: all, unless it is screening keys
}

const (
	routeOctet = 1 << 6      // a filter of width 64, with 4 to 8 columns
	routeShort = 1 << 5      // and some blocks are short
	routeBent  = uint8(bent) // and it is Fitted
)

// Reset points t at a solution and its index, of any alignment, which must not change while t is in use.
// It reports false, and leaves t as it was, unless the shape is valid and has their sizes.
func (t *Table) Reset(shape Shape, solution []byte, index Index) bool {
	if !shape.Valid() || shape.Size() != uint64(len(solution)) || !shape.fits(&index) {
		return false
	}
	*t = Table{rule: shape.Rule(), data: solution, index: index, shape: shape, probed: shape.Columns}
	if shape.Columns > 0 {
		t.tier, t.route = tier.Active, shape.route()
	}
	return true
}

func (s *Shape) route() uint8 {
	if s.Kind.has(wide) || s.Columns-4 > 4 || s.ValueBits > 0 {
		return uint8(tier.Active)
	}
	return uint8(tier.Active) | routeOctet | bit(s.Short > 0)*routeShort | uint8(s.Kind)&routeBent
}

// MayContain is one probe of a filter's solution, with its index if the shape is Fitted, for callers that
// keep no Table. It answers true unless the shape is a valid filter's, and has their sizes. Storage
// engines call it for every key, so it sets only what a single probe reads; Reset would cost as much again.
func (s *Shape) MayContain(solution []byte, index *Index, key uint64) bool {
	if !s.validFilter() || s.Columns == 0 || s.ValueBits > 0 || s.Size() != uint64(len(solution)) {
		return true
	}
	// Neighbouring fields are copied apart. Together they would be one wide load, which stalls on the caller's narrow stores.
	var t Table
	t.shape.Blocks, t.shape.Kind = s.Blocks, s.Kind
	if s.Kind.has(bent) {
		if !s.fits(index) {
			return true
		}
		t.rule.shards, t.rule.buckets, t.rule.places = uint64(s.Shards), uint64(s.Buckets), uint64(s.Shards)*Places
		t.index.Directory, t.index.Bends = index.Directory, index.Bends
	}
	t.shape.Short, t.shape.Columns = s.Short, s.Columns
	t.rule.seed, t.rule.starts, t.rule.kind, t.rule.checkMask = s.Seed, s.Starts(), s.Kind, 1<<32-1
	t.data, t.tier, t.route = solution, tier.Active, s.route()
	return t.Contains(key)
}

// Solution gives t's solution.
func (t *Table) Solution() []byte { return t.data }

// Index gives t's index, which is empty unless the ribbon is Fitted.
func (t *Table) Index() Index { return t.index }

// Probe evaluates a key's equation. The key is a possible member if the columns above
// the value match its fingerprint; otherwise the value is 0.
func (t *Table) Probe(key uint64) (value uint32, ok bool) {
	value, ok = probe(t, key)
	return // this form is cheap enough to inline into its callers, and theirs
}

// Contains is Probe without the value.
func (t *Table) Contains(key uint64) (ok bool) {
	_, ok = probe(t, key)
	return
}
