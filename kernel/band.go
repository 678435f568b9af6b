package kernel

import (
	"math/bits"
	"unsafe"
)

const (
	// MaxBandSlots is the most slots that one Band can have.
	MaxBandSlots = 1<<31 - 128
	// CrowdStarts is the number of neighbouring starts that share one of a Band's tallies.
	CrowdStarts = 8

	waveLanes = 128     // rows that take a step in each round
	waveCap   = 448     // room for those and a page more; keeps the arrays from being 4 KiB apart
	waveSteps = 1 << 14 // steps in one call of a kernel
	waveTail  = 3       // this few rows are quicker to insert one by one
)

// A wave holds the rows that are on their way to an empty slot. In a round, each of the first
// waveLanes rows takes one step with no branch, so the steps of different rows overlap.
// The rows after those wait to replace the ones that finish.
//
// It has no pointers and its arrays come first, so that the allocator aligns them.
type wave struct {
	lo, hi       [waveCap]uint64
	slot, result [waveCap]uint32
	//lint:ignore U1000 only assembly uses it
	stopped [waveLanes + lanes]uint8 // the lanes that did not move in a round

	n         int     // rows held
	last      uint32  // the table's last slot; no row's slot is beyond it
	failed    bool    // a row became 0 = 1
	redundant uint64  // rows that became 0 = 0
	ahead     uintptr // memory to prefetch, a little at each step
}

// A Band brings the equations of a run of slots into echelon form: a slot holds at most
// one row, whose first coefficient is in that slot. The order of equations changes the
// rows, but not which slots are filled, whether the system fails, or its solution.
type Band struct {
	rule   Rule
	rows   []uint64
	base   uint64 // the slot of rows[0] in the whole ribbon
	wave   *wave
	credit int64 // steps that the wave may still take

	tallies []uint8
	tallied uint8 // the OR of every value that a tally has had
}

// Reset makes b fill rows, which stand for the slots from base on, RowWords words to a slot.
// The rows are zero, or were filled by a Band under the same rule.
//
// Unless tallies is nil, it is zero and has an entry for each CrowdStarts slots; see [Band.Crowded].
func (b *Band) Reset(rule Rule, rows []uint64, base uint64, tallies []uint8) {
	slots := len(rows) / rule.kind.RowWords()
	if slots == 0 || slots > MaxBandSlots {
		panic("kernel: band length out of range")
	}
	if b.wave == nil {
		b.wave = new(wave)
	}
	*b = Band{rule: rule, rows: rows, base: base, wave: b.wave, tallies: tallies}
	w := b.wave
	w.n, w.last, w.failed, w.redundant = 0, uint32(slots-1), false, 0
	clear(w.slot[:waveLanes+lanes]) // idle lanes read the table too
}

// Add bands the equations of hashes; some may wait for [Band.Flush]. Values is nil in a filter.
// Each equation must lie within b's slots. Next is where the following call's hashes are, if known.
func (b *Band) Add(hashes []uint64, values []uint32, next []uint64) {
	w := b.wave
	if len(next) == 0 {
		next = b.rows // prefetching from an unmapped page would walk the page tables each time
	}
	w.ahead = uintptr(unsafe.Pointer(unsafe.SliceData(next)))
	for len(hashes) > 0 && !w.failed {
		n, from := min(len(hashes), PageLen), w.n
		b.enqueue(hashes[:n], values)
		if hashes = hashes[n:]; values != nil {
			values = values[n:]
		}
		if b.tallies != nil {
			b.tally(w.slot[from:w.n])
		}
		b.credit += int64(n * b.rule.kind.Width())
		b.advance(waveLanes)
	}
}

func (b *Band) enqueue(hashes []uint64, values []uint32) {
	if b.wave.n+len(hashes)+lanes > waveCap {
		panic("kernel: Band used again after a panic")
	}
	whole := 0
	if b.rule.vectorized() {
		whole = len(hashes) &^ (lanes - 1)
	}
	var rest []uint32
	if values != nil {
		rest = values[whole:len(hashes):len(values)]
	}
	if whole > 0 {
		equations(b, hashes[:whole], values)
	}
	equationsGeneric(b, hashes[whole:], rest)
}

func (b *Band) tally(slots []uint32) {
	tallies, all := b.tallies, b.tallied
	count := func(slot uint32) {
		tallies[slot/CrowdStarts]++
		all |= tallies[slot/CrowdStarts]
	}
	// Four loads ahead of four stores, since a load may have to wait for every earlier store's address.
	for ; len(slots) >= 4; slots = slots[4:] {
		s0, s1, s2, s3 := slots[0], slots[1], slots[2], slots[3]
		count(s0)
		count(s1)
		count(s2)
		count(s3)
	}
	for _, slot := range slots {
		count(slot)
	}
	b.tallied = all
}

// Flush finishes the equations that [Band.Add] left waiting.
func (b *Band) Flush() {
	b.advance(waveTail)
	b.insertWave()
}

// advance runs the wave until it holds at most until rows. Keys that crowd a stretch of slots
// would each walk all of it, so a wave that runs out of credit hands its rows to Insert.
func (b *Band) advance(until int) {
	for w := b.wave; w.n > until && !w.failed; {
		if b.credit <= 0 {
			b.insertWave()
			return
		}
		b.credit -= int64(band(b.rule.kind, w, b.rows, until))
	}
}

func (b *Band) insertWave() {
	w := b.wave
	for i := range w.n {
		e := Equation{Start: b.base + uint64(w.slot[i]), Lo: w.lo[i]}
		if b.rule.kind != Homogeneous {
			e.Hi, e.Result = w.hi[i], w.result[i]
		}
		switch _, outcome := Insert(b.rule.kind, b.rows, b.base, e, true); outcome {
		case Redundant:
			w.redundant++
		case Inconsistent:
			w.failed = true
		}
	}
	w.n = 0
}

// Failed reports whether the equations so far contradict each other.
func (b *Band) Failed() bool { return b.wave.failed }

// Redundant counts the finished equations that followed from others, and so filled no slot.
func (b *Band) Redundant() uint64 { return b.wave.redundant }

// Crowded reports whether some tally reached 32 equations. If not, no start has that many.
func (b *Band) Crowded() bool { return b.tallied >= 32 }

// An Outcome is what became of an inserted equation.
type Outcome uint8

const (
	// Placed means that it filled an empty slot.
	Placed Outcome = iota
	// Redundant means that it follows from the rows.
	Redundant
	// Inconsistent means that it contradicts the rows.
	Inconsistent
)

// Insert bands one equation into rows, which stand for the slots from base on.
// It returns the slot in which the equation's walk ended.
//
// Without shorten, that slot is the only one written, so clearing it undoes the insertion.
// With shorten, each slot passed keeps the shorter of the two rows that meet there. The walker
// then grows only by what a stored row shrinks, which bounds all walks together to about
// twice the width for each equation, whatever the keys.
func Insert(kind Kind, rows []uint64, base uint64, e Equation, shorten bool) (slot uint64, outcome Outcome) {
	for {
		met := Row(kind, rows, base, e.Start)
		if met.Lo == 0 || shorten && (e.Hi < met.Hi || e.Hi == met.Hi && e.Lo < met.Lo) {
			setRow(kind, rows, base, e)
			if met.Lo == 0 {
				return e.Start, Placed
			}
		}
		e.Lo, e.Hi, e.Result = e.Lo^met.Lo, e.Hi^met.Hi, e.Result^met.Result
		if e.Lo|e.Hi == 0 {
			if e.Result != 0 {
				return e.Start, Inconsistent
			}
			return e.Start, Redundant
		}
		var zeros uint32
		e.Lo, e.Hi, zeros = normalize(e.Lo, e.Hi)
		e.Start += uint64(zeros)
	}
}

// Row gives the equation held in a slot. Its coefficients are zero if the slot is empty.
func Row(kind Kind, rows []uint64, base, slot uint64) Equation {
	if kind == Homogeneous {
		return Equation{Start: slot, Lo: rows[slot-base]}
	}
	row := (*[3]uint64)(rows[3*(slot-base):])
	return Equation{slot, row[0], row[1], uint32(row[2])}
}

func setRow(kind Kind, rows []uint64, base uint64, e Equation) {
	if kind == Homogeneous {
		rows[e.Start-base] = e.Lo
		return
	}
	*(*[3]uint64)(rows[3*(e.Start-base):]) = [3]uint64{e.Lo, e.Hi, uint64(e.Result)}
}

// normalize shifts out the trailing zeros of coefficients that are not all zero.
func normalize(lo, hi uint64) (newLo, newHi uint64, zeros uint32) {
	if lo == 0 {
		lo, hi, zeros = hi, 0, 64
	}
	z := uint(bits.TrailingZeros64(lo)) & 63
	return lo>>z | hi<<1<<(63-z), hi >> z, zeros + uint32(z)
}
