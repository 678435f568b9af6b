package kernel

import (
	"unsafe"

	"github.com/pleatfilter/ribbon/internal/tier"
)

// A Table answers queries from a solution, in place. The zero Table has no keys.
type Table struct {
	route  route // first, since a probe takes a Table's address for its route's
	rule   Rule
	data   []byte
	index  Index
	shape  Shape
	tier   tier.Tier // Portable unless there are columns to read
	probed uint8     // the columns that a batch reads: all, unless it is screening keys
}

// Reset points t at a solution and its index, of any alignment, which must not change while t is in use.
// It reports false, and leaves t as it was, unless the shape is valid and has their sizes.
func (t *Table) Reset(shape Shape, solution []byte, index Index) bool {
	if !shape.Valid() || shape.Size() != uint64(len(solution)) || !shape.fits(&index) {
		return false
	}
	*t = Table{rule: shape.Rule(), data: solution, index: index, shape: shape, probed: shape.Columns}
	if shape.Columns > 0 {
		t.tier = tier.Active
		t.route = route{
			data: &solution[0], seed: shape.Seed, starts: t.rule.starts, valueBits: shape.ValueBits,
			directory: unsafe.SliceData(index.Directory), bends: unsafe.SliceData(index.Bends), places: t.rule.shards * Places, buckets: t.rule.buckets,
		}
		t.route.setShape(shape.Kind, shape.Columns, shape.Short, shape.Segments())
	}
	if shape.ValueBits > 0 {
		t.route.flags |= routeMap
	}
	return true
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
