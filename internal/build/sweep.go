package build

import (
	"math"
	"sync"

	"github.com/pleatfilter/ribbon/kernel"
)

// Each window is banded alone, into a table with one block of overhang: a window's own rows cannot
// reach further than that. Joining two windows inserts the lower one's overhang into the upper one.
// Those rows nearly always come to rest within it, so the upper window is then final, and
// a sweep from the last window down can solve it while it is in cache.
//
// If a row does cross the whole window, the slots above are already solved without it. A sweep
// upward then finds and keeps what comes into each such window, and a second sweep downward starts
// those windows with it. Any row that crosses a window in that sweep is known to be redundant.
type direction uint8

const (
	descend direction = iota
	ascend
	redescend
)

// A sweep is one run through the windows. Workers band windows in any order;
// whichever finishes the next one due joins it, and any after it that are ready.
type sweep struct {
	direction direction
	passEnd   int  // the turn at which this pass ends; turns count windows in the sweep's order
	streaming bool // the pass has one window, whose keys come straight from the source
	tables    []table

	mu              sync.Mutex
	changed         sync.Cond // joined or stopped did
	claimed, joined int       // turns
	joining         bool
	inUse           []*table // by turn, in a ring
	free            []*table // a stack, so that a worker gets the table that it has just solved and has in cache

	// Whoever is joining owns these.
	solution []byte
	skipped  bool
	rank     int64
	crowded  bool
	pins     map[int][]kernel.Equation // by window
}

// A table holds one window's rows.
type table struct {
	window    int
	base, end uint64 // its slots; the overhang follows
	rows      []uint64
	filled    int64
	crowded   bool
	banded    bool // guarded by sweep.mu
}

func (w *Workspace) tableOf(turn int) *table { return w.inUse[turn%len(w.inUse)] }

func (w *Workspace) windowOf(turn int) int {
	if w.direction == ascend {
		return turn
	}
	return w.windows - 1 - turn
}

// run makes one sweep, in as many passes over the keys as memory needs.
func (w *Workspace) run(d direction) error {
	w.direction, w.claimed, w.joined, w.joining = d, 0, 0, false
	w.inUse, w.free = resize(w.inUse, 2*w.workerCount), w.free[:0]
	for i := range w.inUse {
		w.free = append(w.free, &w.tables[len(w.inUse)-1-i])
	}
	if d != redescend {
		w.rank, w.crowded, w.pins = 0, false, nil
	}
	if d == descend {
		w.skipped = false
		w.dropSolution()
	}
	w.solver.Reset(w.trial.Shape, w.trial.Salt)

	for share := 1.0; w.joined < w.windows; {
		pool, room := &w.pool, w.passWindows
		if memory, windows := w.unwritten(); windows > room {
			pool, room = &w.borrowed, windows
			pool.Borrow(memory, w.hasValues)
		}
		// After an overflow, work back up to full passes.
		count, err := w.pleat(pool, min(int(math.Ceil(share*float64(room))), w.windows-w.joined))
		if err != nil {
			return err
		}
		share = min(1, 2*float64(count)/float64(max(room, 1)))
		w.passEnd = w.joined + count
		if err := w.parallel((*worker).bandAndSolve); err != nil {
			return err
		}
	}
	return nil
}

// pleat gathers the keys of up to count windows, and says how many. Skewed or repeated keys can
// overflow the pool; it then takes fewer windows, and a single window needs no pool at all.
func (w *Workspace) pleat(pool *kernel.Pool, count int) (int, error) {
	for ; count > 1; count /= 2 {
		first := min(w.windowOf(w.joined), w.windowOf(w.joined+count-1))
		pool.Free()
		for _, worker := range w.workers[:w.workerCount] {
			worker.pleats.Reset(w.rule, pool, w.shift, first, count)
			worker.want(uint64(first)<<w.shift, uint64(first+count)<<w.shift, nil)
		}
		if err := w.parallel((*worker).pleat); err != errFull {
			w.streaming = false
			return count, err
		}
	}
	w.streaming = true
	return 1, nil
}

func (k *worker) bandAndSolve() error {
	for {
		t := k.claim()
		if t == nil {
			return nil
		}
		if err := k.bandWindow(t); err != nil {
			return err
		}
		if err := k.finish(t); err != nil {
			return err
		}
	}
}

// claim waits for a free table and gives it the pass's next window, or gives nil if there is none.
func (k *worker) claim() *table {
	k.mu.Lock()
	if k == k.workers[0] && k.job.Progress != nil {
		joined := k.joined
		k.mu.Unlock()
		k.report(joined)
		k.mu.Lock()
	}
	defer k.mu.Unlock()
	for k.claimed < k.passEnd && !k.stopped.Load() {
		if len(k.free) == 0 {
			k.changed.Wait()
			continue
		}
		t := k.free[len(k.free)-1]
		k.free, k.inUse[k.claimed%len(k.inUse)] = k.free[:len(k.free)-1], t
		t.window, t.banded = k.windowOf(k.claimed), false
		t.base = uint64(t.window) << k.shift
		t.end = min(t.base+1<<k.shift, k.trial.Shape.Slots())
		k.claimed++
		return t
	}
	return nil
}

// report passes on progress, in steps of at least a thousandth.
func (w *Workspace) report(joined int) {
	total := w.job.Keys.Len()
	if done := int64(float64(total) * float64(joined) / float64(w.windows+1)); done > w.reported+total/1000 {
		w.reported = done
		w.job.Progress(done, total)
	}
}

// finish marks a table as banded, and joins those that are due unless another worker is doing so.
func (w *Workspace) finish(t *table) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t.banded = true
	for !w.joining && w.joined < w.claimed && w.tableOf(w.joined).banded {
		w.joining = true
		w.mu.Unlock()
		err = w.join(w.joined)
		w.mu.Lock()
		if err != nil {
			return err
		}
		if w.joined > 0 { // the table just joined is needed for the next
			w.free = append(w.free, w.tableOf(w.joined-1))
		}
		w.joining = false
		w.joined++
		w.changed.Broadcast()
	}
	return nil
}

// join stitches a turn's window to the one before it, and solves what that makes final.
func (w *Workspace) join(turn int) error {
	t := w.tableOf(turn)
	if w.direction != redescend {
		w.rank += t.filled
		w.crowded = w.crowded || t.crowded
	}
	if turn > 0 {
		lower, upper := t, w.tableOf(turn-1)
		if w.direction == ascend {
			lower, upper = upper, lower
		}
		if err := w.stitch(lower, upper); err != nil {
			return err
		}
		if turn == 1 && w.direction == descend {
			w.skipped = w.looksSparse(t.base)
		}
		w.solve(upper)
	}
	if turn == w.windows-1 {
		w.solve(t)
	}
	return w.ctx.Err() // solve gives up when that is set
}

// stitch inserts the overhang of a window into the window above.
func (w *Workspace) stitch(lower, upper *table) error {
	kind := w.trial.Shape.Kind
	var room [128]kernel.Equation
	overhang, crossed := room[:0], false
	for slot := lower.end; slot < lower.end+uint64(kind.Width()); slot++ {
		if row := kernel.Row(kind, lower.rows, lower.base, slot); row.Lo != 0 {
			overhang = append(overhang, row)
		}
	}
	for _, row := range overhang {
		slot, outcome := kernel.Insert(kind, upper.rows, upper.base, row, false) // too few to need shortening
		crossed = crossed || slot >= upper.end
		if outcome == kernel.Inconsistent {
			return errInconsistent
		}
		if outcome == kernel.Redundant && w.direction != redescend {
			w.rank--
		}
	}
	switch {
	case crossed && w.direction == descend:
		return errCrossed
	case crossed && w.direction == ascend:
		if w.pins == nil {
			w.pins = map[int][]kernel.Equation{}
		}
		w.pins[upper.window] = append([]kernel.Equation(nil), overhang...)
	}
	return nil
}

// looksSparse reports whether the slots from base on, a fair sample of all,
// hold clearly fewer keys than the trial expects.
func (w *Workspace) looksSparse(base uint64) bool {
	starts := w.trial.Shape.Starts()
	expected := float64(w.trial.Expected) * float64(starts-base) / float64(starts)
	return float64(w.rank) < 0.95*expected-2*math.Sqrt(expected)
}

func (w *Workspace) solve(t *table) {
	if w.skipped || w.direction == ascend {
		return
	}
	if size := int(w.trial.Shape.Size()); w.solution == nil {
		if w.solution = w.trial.Buffer; cap(w.solution) < size {
			w.solution = make([]byte, size)
		}
		w.solution = w.solution[:size]
	}
	rowWords := w.trial.Shape.Kind.RowWords()
	for end := int(t.end - t.base); end > 0 && w.ctx.Err() == nil; end -= stretch {
		w.solver.Solve(w.solution, t.rows[max(end-stretch, 0)*rowWords:end*rowWords])
	}
}
