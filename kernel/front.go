package kernel

import (
	"unsafe"

	"github.com/pleatfilter/ribbon/internal/tier"
)

const (
	groupSlots = 8  // slots that a Front fills at a time
	frontLanes = 64 // rows that it can carry from one group to the next
	maxGroups  = (MaxFrontSlots + 128) / groupSlots
	callGroups = 1 << 10 // groups in one call of a kernel
	maxLeft    = 1 << 10 // equations that it can leave to a Bander

	// The least and the most equations that a bucket has room for. A group has about 8 on average.
	// One group in 300 has more than 16, and one in 10^10 more than 32.
	minBucket, maxBucket = 16, 32

	// MaxFrontSlots is the most slots that a Front can fill, not counting one more block that a window's rows may reach into.
	MaxFrontSlots = 1 << 17
	// SmallRibbon is the most slots of a ribbon whose Front should get all of [FrontWords]. Equations start in only
	// one slot of the last block, so in a small ribbon the other groups have well over 8 each.
	SmallRibbon = 1 << 12

	smallHomogeneous = 1 << 10 // the most slots at which a Front is the faster for a homogeneous ribbon
)

// A Front bands equations into [Rows], in a time that does not grow as the rows fill.
// In a [Bander] a row walks alone to an empty slot, which in a nearly full ribbon is far away.
//
// A Front first sorts the equations into a bucket for each group of eight slots. It then goes
// through the groups in order, carrying along all the rows that have not yet found a slot. At each group
// it takes on that group's equations, picks a row for each slot, and clears those slots from all the other rows at once.
// The few equations that find their bucket or the front full are left over, for a Bander.
type Front struct {
	carried [frontLanes]Equation // the rows under way; assembly keeps them in a form of its own

	counts     [maxGroups]uint8 // the equations in each bucket
	leftHashes [maxLeft]uint64
	leftValues [maxLeft]uint32
	left       int // counts those left over; if it is above maxLeft, some were lost

	rule Rule
	rows Rows

	// The buckets are in the memory of the rows. A bucket is at least as long as a group's rows,
	// so writing those rows overwrites only buckets that have already been read.
	buckets   []uint64
	stride    int // words from one bucket to the next
	capacity  int // hashes that a bucket has room for; any values follow them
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

// FrontWords gives the most words of memory that a Front can use for some slots.
func FrontWords(slots uint64, values bool) int {
	return int(slots/groupSlots) * bucketWords(maxBucket, values)
}

func bucketWords(capacity int, values bool) int {
	if values {
		return capacity + capacity/2
	}
	return capacity
}

// Reset makes f fill rows, which need not be empty. F also overwrites the spare capacity of their Words, up to [FrontWords] in all.
// Reset reports false if the capacity is too small for the buckets, or the rows are too many. F must then not be used.
func (f *Front) Reset(rule Rule, rows Rows, values bool) bool {
	if rows.Kind != rule.kind || rows.Len() == 0 || rows.Len()%groupSlots != 0 || rows.Base%groupSlots != 0 {
		panic("kernel: rows are of another kind, or not whole groups")
	}
	groups := rows.Len() / groupSlots
	capacity := min(2*(cap(rows.Words)/groups/bucketWords(2, values)), maxBucket) // even, since two values share a word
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
	if f.ahead = page.ahead(); !f.hasValues {
		page.Values = nil
	}
	for at := 0; at < len(page.Hashes) && f.left <= maxLeft; at += PageLen {
		sortEquations(f, page.Hashes[at:min(at+PageLen, len(page.Hashes))], skip(page.Values, at))
	}
	return f.left <= maxLeft
}

// Band writes all of the rows, and then resets b to them and gives it the equations that are left over.
// After [Bander.Flush], b's Failed and Filled cover all the equations, those that f banded too.
// If too many are left over, Band reports false, as Add does.
func (f *Front) Band(b *Bander) bool {
	if f.groups == 0 {
		panic("kernel: Front used without Reset")
	}
	reach := f.rule.starts - 1 + uint64(f.rows.Kind.Width()) - f.rows.Base // slots up to the ribbon's end; any rows beyond stay empty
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
	var values []uint32
	if f.hasValues {
		values = f.leftValues[:]
	}
	for at := 0; at < f.left && !b.Failed(); at += PageLen {
		b.addCrowd(Page{Hashes: f.leftHashes[at:min(at+PageLen, f.left)], Values: skip(values, at)})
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
