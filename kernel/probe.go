package kernel

import "github.com/pleatfilter/ribbon/internal/tier"

const (
	batchBytes = 256 << 10 // of the solution, that one call of a kernel may have to fetch
	hotSize    = 256 << 10 // a solution this small stays in the second-level cache
)

// A Table answers queries from a solution, in place. The zero Table has no keys.
// A probe keeps its Table reachable until it has read the solution, which may be a mapped file.
type Table struct {
	rule  Rule
	data  []byte
	shape Shape
	tier  tier.Tier // Portable unless there are columns to read
	route uint8     // the tier and the flags below, so that one comparison picks a single probe's shortest path
}

const (
	routeOctet = 1 << (4 + iota) // homogeneous, with 4 to 8 columns
	routeShort                   // and some blocks are short
)

// Reset points t at a solution of any alignment, which must not change while t is in use.
// It reports false, and leaves t as it was, unless the shape is valid and has the solution's size.
func (t *Table) Reset(shape Shape, solution []byte) bool {
	if !shape.Valid() || shape.Size() != uint64(len(solution)) {
		return false
	}
	*t = Table{rule: shape.Rule(), data: solution, shape: shape}
	if shape.Columns > 0 {
		t.tier, t.route = tier.Active, routeOf(shape.Kind, shape.Columns, shape.Short)
	}
	return true
}

func routeOf(kind Kind, columns uint8, short uint32) uint8 {
	switch {
	case kind != Homogeneous || columns-4 > 4:
		return uint8(tier.Active)
	case short == 0:
		return uint8(tier.Active) | routeOctet
	}
	return uint8(tier.Active) | routeOctet | routeShort
}

// MayContain is one probe of a filter's solution, for callers that keep no Table. It answers true
// if the fields are no valid shape of the solution's size. Storage engines call it for every key, so
// it takes the fields in registers and sets only what a probe reads; Reset would cost as much again.
func MayContain(kind Kind, columns uint8, blocks, short uint32, seed uint64, solution []byte, key uint64) bool {
	width, segments := uint64(kind.Width()), uint64(blocks)*uint64(columns)-uint64(short)
	if kind > RocksDB || columns-1 >= MaxColumns || short >= blocks || segments*width != 8*uint64(len(solution)) {
		return true
	}
	var t Table
	t.rule.seed, t.rule.starts, t.rule.kind = seed, uint64(blocks-1)*width+1, kind
	t.shape.Blocks, t.shape.Short, t.shape.Columns, t.shape.Kind = blocks, short, columns, kind
	t.data, t.tier, t.route = solution, tier.Active, routeOf(kind, columns, short)
	return t.Contains(key)
}

// Solution gives t's solution.
func (t *Table) Solution() []byte { return t.data }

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

// ProbeAll probes each keys[i] into found[i] and, unless values is nil, values[i].
func (t *Table) ProbeAll(keys []uint64, values []uint32, found []bool) {
	if len(found) < len(keys) || values != nil && len(values) < len(keys) {
		panic("kernel: output is shorter than keys")
	}
	if t.shape.ValueBits == 0 && values != nil {
		clear(values[:len(keys)])
		values = nil
	}
	if len(keys) >= lanes && t.shape.Columns > 0 && t.rule.vectorized() {
		// A short batch may find even a small solution cold. A long one soon has it all in cache.
		reach := 2 * int(t.shape.Columns) * t.shape.Kind.Width() / 8
		if len(t.data) <= hotSize && len(keys) >= len(t.data)/64 {
			reach = 0
		}
		for len(keys) >= lanes {
			n := min(len(keys), batchBytes/max(reach, 128)) &^ (lanes - 1)
			batch(t, keys[:n], values, found, reach)
			if keys, found = keys[n:], found[n:]; values != nil {
				values = values[n:]
			}
		}
	}
	for i, key := range keys {
		value, ok := probe(t, key)
		if found[i] = ok; values != nil {
			values[i] = value
		}
	}
}
