package kernel

import "github.com/pleatfilter/ribbon/internal/tier"

// A Table answers queries from a solution, in place. The zero Table has no keys.
type Table struct {
	rule   Rule
	data   []byte
	index  Index
	shape  Shape
	tier   tier.Tier // Portable unless there are columns to read
	probed uint8     // the columns that a batch reads: all, unless it is screening keys

	// What a single probe on amd64 would otherwise work out for every key.
	// Add no more: [MayContain] clears a Table for each key, and from 192 bytes up Go does that in a loop.
	route             uint32    // all that it branches on: the kind, the tier and the flags below
	kept              [2]uint32 // a bit for each column of a short block, and of any other
	columns, segments uint64    // the shape's
}

const (
	routeTierShift = 5
	routeShort     = 1 << 7 // some blocks are short
	routeMany      = 1 << 8 // there are more than eight columns
	routeMap       = 1 << 9
)

// Reset points t at a solution and its index, of any alignment, which must not change while t is in use.
// It reports false, and leaves t as it was, unless the shape is valid and has their sizes.
func (t *Table) Reset(shape Shape, solution []byte, index Index) bool {
	if !shape.Valid() || shape.Size() != uint64(len(solution)) || !shape.fits(&index) {
		return false
	}
	*t = Table{rule: shape.Rule(), data: solution, index: index, shape: shape, probed: shape.Columns}
	if shape.Columns > 0 {
		t.setRoute(shape.Kind, shape.Columns, shape.Short, shape.Segments())
	}
	if shape.ValueBits > 0 {
		t.route |= routeMap
	}
	return true
}

// setRoute readies a table that has columns for the active tier's probes.
func (t *Table) setRoute(kind Kind, columns uint8, short uint32, segments uint64) {
	active, all := tier.Active, columnMasks[columns]
	t.tier, t.route = active, uint32(kind)|uint32(active)<<routeTierShift
	t.columns, t.segments, t.kept[1] = uint64(columns), segments, all
	if columns > 8 {
		t.route |= routeMany
	}
	if short > 0 {
		t.route |= routeShort
		t.kept[0] = all >> 1
	}
}

// columnMasks has a bit for each of any number of columns.
var columnMasks = func() (masks [MaxColumns + 1]uint32) {
	for columns := range masks {
		masks[columns] = uint32(uint64(1)<<columns - 1)
	}
	return masks
}()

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
