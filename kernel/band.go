package kernel

const (
	waveLanes = 128       // rows that take a step in each round
	waveCap   = 448       // room for those and a page more; keeps the arrays from being 4 KiB apart
	waveSteps = 1 << 14   // steps in one call of a kernel
	waveTail  = lanes - 1 // this few rows are quicker to insert one by one

	// A wave may take this many steps beyond its keys' share. Random keys walk far in the last batch of a full band.
	firstCredit = 1 << 17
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
	last      uint32  // the last slot of the rows; no lane's slot is beyond it
	failed    bool    // a row became 0 = 1
	redundant uint64  // rows that became 0 = 0
	ahead     uintptr // memory to prefetch, a little at each step
}

// A Bander inserts many equations into [Rows], far faster than Insert does one at a time.
// A copy of one must be Reset before it is used.
type Bander struct {
	rule   Rule
	rows   Rows
	wave   *wave
	credit int64 // steps that the wave may still take
	added  int64

	// Assembly trusts the wave's slots to lie within the rows, so no two Banders may share a wave.
	self *Bander
}

// Reset makes b fill rows, which are empty or were filled under the same rule.
func (b *Bander) Reset(rule Rule, rows Rows) {
	if rows.Kind != rule.kind || rows.Len() == 0 || rows.Len() > MaxRows {
		panic("kernel: rows are of another kind, or their length is out of range")
	}
	if b.self != b {
		b.wave = new(wave)
	}
	*b = Bander{rule: rule, rows: rows, wave: b.wave, credit: firstCredit, self: b}
	w := b.wave
	w.n, w.last, w.failed, w.redundant = 0, uint32(rows.Len()-1), false, 0
	clear(w.slot[:waveLanes+lanes]) // idle lanes read the rows too
}

// Release lets go of the rows, so that they can be collected. Reset must follow.
func (b *Bander) Release() { b.rows = Rows{} }

func (b *Bander) ownWave() *wave {
	if b.self != b || b.rows.Words == nil {
		panic("kernel: Bander used without Reset")
	}
	return b.wave
}

// Add bands the equations of a page; some may wait for [Bander.Flush]. Each must lie within b's rows.
func (b *Bander) Add(page Page) {
	w, hashes, values := b.ownWave(), page.Hashes, page.Values
	w.ahead = page.ahead()
	b.added += int64(len(hashes))
	for len(hashes) > 0 && !w.failed {
		n := min(len(hashes), PageLen)
		b.enqueue(hashes[:n], values)
		if hashes = hashes[n:]; values != nil {
			values = values[n:]
		}
		b.credit += int64(n * b.rule.kind.Width())
		b.advance(waveLanes)
	}
}

func (b *Bander) enqueue(hashes []uint64, values []uint32) {
	if b.wave.n+len(hashes)+2*lanes > waveCap {
		panic("kernel: Bander used again after a panic")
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
	if whole < len(hashes) {
		equationsGeneric(b, hashes[whole:], rest)
	}
}

// Flush finishes the equations that [Bander.Add] left waiting.
func (b *Bander) Flush() {
	b.ownWave()
	b.advance(waveTail)
	b.insertWave(false)
}

// advance runs the wave until it holds at most until rows. Keys that crowd a stretch of slots
// would each walk all of it, so a wave that runs out of credit inserts its rows in a way that shortens walks.
func (b *Bander) advance(until int) {
	for w := b.wave; w.n > until && !w.failed; {
		if b.credit <= 0 {
			b.insertWave(true)
			return
		}
		b.credit -= int64(band(b.rule.kind, w, b.rows.Words, until))
	}
}

func (b *Bander) insertWave(shorten bool) {
	w, kind := b.wave, b.rule.kind
	for i := range w.n {
		e := Equation{Start: b.rows.Base + uint64(w.slot[i]), Lo: w.lo[i]}
		if kind.has(wide) {
			e.Hi = w.hi[i]
		}
		if kind.HasResults() {
			e.Result = w.result[i]
		}
		switch _, outcome := b.rows.insert(e, shorten); outcome {
		case Redundant:
			w.redundant++
		case Inconsistent:
			w.failed = true
		}
	}
	w.n = 0
}

// Failed reports whether the equations so far contradict each other.
func (b *Bander) Failed() bool { return b.wave.failed }

// Filled counts, after Flush, the slots that have been filled since Reset:
// one for each equation that did not follow from the others.
func (b *Bander) Filled() int64 { return b.added - int64(b.wave.redundant) }
