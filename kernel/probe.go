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
	if shape.ValueBits > 0 {
		t.tier, t.route = tier.Active, uint8(tier.Active)
	} else if shape.Columns > 0 {
		t.tier, t.route = tier.Active, routeOf(shape.Kind, shape.Columns, shape.Short)
	}
	return true
}

// routeOf gives the route of a table that has columns and no values.
func routeOf(kind Kind, columns uint8, short uint32) uint8 {
	route := uint8(tier.Active)
	if !kind.has(wide) && columns-4 <= 4 {
		if route |= routeOctet | uint8(kind)&routeBent; short > 0 {
			route |= routeShort
		}
	}
	return route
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
