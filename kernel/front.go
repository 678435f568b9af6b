package kernel

import (
	"unsafe"

	"github.com/pleatfilter/ribbon/internal/tier"
)

const (
	groupSlots = 8  // that a Front eliminates at a time
	frontLanes = 64 // rows that it can carry from one group to the next
	maxGroups  = MaxFrontSlots/groupSlots + 128/groupSlots
	callGroups = 1 << 10 // in one call of a kernel
	maxLeft    = 1 << 10 // equations that it can leave to a Bander

	// A group has 8 equations on average. One group in 300 has more than the first of these, and one in 10^10 more than the second.
	minBucket, maxBucket = 16, 32

	// MaxFrontSlots is the most slots that a Front can fill, beside a block of overhang.
	MaxFrontSlots = 1 << 17
	// SmallRibbon is the most slots of a ribbon whose equations crowd its starts, because its last block has only one.
	SmallRibbon = 1 << 12

	smallHomogeneous = 1 << 10 // slots
)

// A Front bands equations into empty [Rows], in a time that does not grow as the rows fill.
// In a [Bander] a row walks alone to an empty slot, which in a nearly full ribbon is far away.
//
// A Front first sorts the equations into a bucket for each group of eight slots. It then goes
// through the groups in order, carrying along all the rows that have not yet found a slot. At each group
// it takes on that group's equations, picks a row for each slot, and clears those slots from all the other rows at once.
// The few equations that find their bucket or the front full are left over, for a Bander.
type Front struct {
	carried [frontLanes]Equation // the rows under way; assembly keeps them in a form of its own

	counts     [maxGroups]uint8 // of each bucket
	leftHashes [maxLeft]uint64
	leftValues [maxLeft]uint32
	left       int // beyond maxLeft, some were lost

	rule Rule
	rows Rows

	// The buckets lie over the rows. Each is as long as a group's rows or longer, so it has been read when they are written.
	buckets   []uint64
	stride    int // words from one to the next
	capacity  int // hashes in one; any values follow them
	hasValues bool

	ahead  uintptr // memory to prefetch, a little for each hash
	groups int
	filled int64
	failed bool
}

// PreferFront reports whether a Front bands some keys into a ribbon of a kind faster than a Bander does.
func PreferFront(kind Kind, keys int64, slots uint64) bool {
	switch {
	case tier.Active != tier.AVX512: // no other tier multiplies bit matrices
		return false
	case !kind.HasResults() && slots > smallHomogeneous: // it has so many spare slots that its rows hardly walk
		return false
	}
	return uint64(keys) >= slots/2
}

// FrontWords gives the most memory that a Front can use for some slots.
func FrontWords(slots uint64, values bool) int {
	return int(slots/groupSlots) * bucketWords(maxBucket, values)
}

func bucketWords(capacity int, values bool) int {
	if values {
		return capacity + capacity/2
	}
	return capacity
}

// Reset makes f fill rows, whatever they hold. It overwrites their spare capacity too, up to [FrontWords].
// It reports false, and f must not be used, if that is too little or the rows are too many.
func (f *Front) Reset(rule Rule, rows Rows, values bool) bool {
	if rows.Kind != rule.kind || rows.Len() == 0 || rows.Len()%groupSlots != 0 {
		panic("kernel: rows are of another kind, or not whole groups")
	}
	groups := rows.Len() / groupSlots
	capacity := min(2*(cap(rows.Words)/groups/bucketWords(2, values)), maxBucket)
	if groups > maxGroups || capacity < minBucket || !rule.vectorized() {
		f.groups = 0
		return false
	}
	f.rule, f.rows, f.groups, f.capacity, f.hasValues = rule, rows, groups, capacity, values
	f.stride = max(bucketWords(capacity, values), groupSlots*rows.Kind.RowWords())
	f.buckets, f.left, f.filled, f.failed = rows.Words[:groups*f.stride], 0, 0, false
	clear(f.counts[:groups])
	clear(f.carried[:])
	return true
}

// Add sorts the equations of a page, which must lie within f's rows. It reports false
// once too many are left over, as happens when most keys are repeats. The work must then begin again with a Bander.
func (f *Front) Add(page Page) bool {
	if f.groups == 0 || f.hasValues && len(page.Values) < len(page.Hashes) {
		panic("kernel: Front used without Reset, or without values")
	}
	f.ahead = page.ahead()
	for at := 0; at < len(page.Hashes) && f.left <= maxLeft; at += PageLen {
		var values []uint32
		if f.hasValues {
			values = page.Values[at:]
		}
		sortEquations(f, page.Hashes[at:min(at+PageLen, len(page.Hashes))], values)
	}
	return f.left <= maxLeft
}

// Band writes all of the rows, and then resets b to them and gives it the equations that are left over.
// After [Bander.Flush], b speaks for all the equations. If too many are left over it reports false, as Add does.
func (f *Front) Band(b *Bander) bool {
	reach := f.rule.starts - 1 + uint64(f.rows.Kind.Width()) - f.rows.Base // of the ribbon's last equation
	groups := int(min(reach/groupSlots, uint64(f.groups)))
	for first := 0; first < groups && f.left <= maxLeft && !f.failed; first += callGroups {
		eliminate(f, first, min(first+callGroups, groups))
	}
	clear(f.rows.Words[groups*groupSlots*f.rows.Kind.RowWords():])
	if f.left > maxLeft {
		return false
	}
	b.Reset(f.rule, f.rows)
	b.added, b.credit, b.wave.failed = f.filled, f.filled*int64(f.rows.Kind.Width()), f.failed
	for at := 0; at < f.left && !b.Failed(); at += PageLen {
		var values []uint32
		if f.hasValues {
			values = f.leftValues[at:]
		}
		b.addCrowd(f.leftHashes[at:min(at+PageLen, f.left)], values)
	}
	return true
}

// bucket gives all the room that a group has for hashes and values.
func (f *Front) bucket(group int) (hashes []uint64, values []uint32) {
	words := f.buckets[group*f.stride:][:f.stride]
	if f.hasValues {
		values = unsafe.Slice((*uint32)(unsafe.Pointer(&words[f.capacity])), f.capacity)
	}
	return words[:f.capacity], values
}
