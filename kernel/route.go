package kernel

import "github.com/pleatfilter/ribbon/internal/tier"

// A route is all that a single probe in amd64 assembly reads of a [Table], in the form that costs it least.
// It is a third of a Table's size, which matters to [MayContain], since that fills one for each key.
// The zero route leads to the portable probe.
type route struct {
	data              *byte
	seed, starts      uint64
	columns, segments uint64
	kept              [2]uint32 // a bit for each column of a short block, and of any other
	short             uint32
	flags             uint16 // all that a probe branches on: the kind, the tier and those below
	kind              Kind
	valueBits         uint8

	// Of a Fitted ribbon.
	directory, bends *byte
	places           uint64 // in all shards
	buckets          uint64 // in each
}

const (
	routeTierShift = 5
	routeShort     = 1 << 7 // some blocks are short
	routeMany      = 1 << 8 // there are more than eight columns
	routeMap       = 1 << 9
)

// usesRoutes reports whether the active tier's single probe reads a route.
func usesRoutes() bool { return tier.Active >= tier.AVX2 }

// setShape sets the fields that follow from the kind and the columns, of which there is at least one.
func (r *route) setShape(kind Kind, columns uint8, short uint32, segments uint64) {
	flags, all := uint16(kind)|uint16(tier.Active)<<routeTierShift, columnMasks[columns]
	if columns > 8 {
		flags |= routeMany
	}
	if short > 0 {
		flags |= routeShort
		r.short, r.kept[0] = short, all>>1
	}
	r.flags, r.kind, r.columns, r.segments, r.kept[1] = flags, kind, uint64(columns), segments, all
}

// columnMasks has a bit for each of any number of columns.
var columnMasks = func() (masks [MaxColumns + 1]uint32) {
	for columns := range masks {
		masks[columns] = uint32(uint64(1)<<columns - 1)
	}
	return masks
}()
