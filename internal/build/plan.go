package build

import (
	"errors"
	"math"
	"runtime"
	"sort"

	"github.com/pleatfilter/ribbon/kernel"
)

// MinMemory is the least bound on scratch that a build can keep to.
const MinMemory = 1 << 20

// ErrArrival means that the whole table, which Arrival order needs, is too large.
var ErrArrival = errors.New("the whole table does not fit")

const (
	// A window's rows stay in the second-level cache: 256 KiB at width 64, and 384 KiB at width 128.
	narrowShift, wideShift = 15, 14
	minShift, wholeShift   = 10, 40

	// Pleating into more windows at once loses more to cache and TLB misses than another pass costs.
	maxPassWindows = 4096
	maxFreePasses  = 8 // passes that may be spent on that

	minPool        = 3 << 20  // without MaxMemory, saving memory below this is not worth a pass
	workerOverhead = 64 << 10 // a worker's wave and buffers, and the allocator's rounding
	workerWindows  = 4        // a worker with less to do costs more to start than it saves
)

// A plan divides an attempt into windows, passes and workers.
type plan struct {
	shift       uint8 // a window is 2^shift slots
	windows     int
	passWindows int // pleated in one pass over the keys
	workerCount int
	hasValues   bool
}

// prepare makes a plan for the trial, and sizes the scratch for it.
func (w *Workspace) prepare() error {
	if err := w.divide(); err != nil {
		return err
	}
	if w.windows > 1 {
		w.pool.Reset(w.choosePasses(), w.hasValues)
	}
	w.shed()
	if w.solver == nil {
		w.solver, w.changed.L = new(kernel.Solver), &w.mu
	}
	for len(w.workers) < w.workerCount {
		w.workers = append(w.workers, &worker{Workspace: w})
	}
	for len(w.tables) < 2*w.workerCount {
		w.tables = append(w.tables, table{})
	}
	return w.job.Keys.prepare(w.ctx, w.rule)
}

// shed drops what an earlier plan left, if keeping it as well might break the memory bound.
func (w *Workspace) shed() {
	if w.job.MaxMemory == 0 {
		return
	}
	if w.windows == 1 && w.pool.Size()+w.workerMemory(2, uint64(w.windowSlots())) > w.job.MaxMemory {
		w.pool = kernel.Pool{}
		w.workers = nil // their pleats point into the pool
	}
	if w.windows > 1 && len(w.tables) > 0 && cap(w.tables[0].rows) > w.tableWords() {
		w.tables, w.inUse, w.free, w.workers = nil, nil, nil, nil
	}
}

// windowSlots is the length of every window but the last.
func (w *Workspace) windowSlots() int { return int(min(1<<w.shift, w.trial.Shape.Slots())) }

func (w *Workspace) tableWords() int {
	kind := w.trial.Shape.Kind
	return (w.windowSlots() + kind.Width()) * kind.RowWords()
}

// divide chooses the windows and the workers.
func (w *Workspace) divide() error {
	shape, limit := w.trial.Shape, w.job.MaxMemory
	if limit == 0 {
		limit = math.MaxInt
	}
	w.plan = plan{shift: wideShift, workerCount: 1, hasValues: shape.ValueBits > 0}
	if shape.Kind == kernel.Homogeneous {
		w.shift = narrowShift
	}

	slots := shape.Slots()
	wholeFits := slots < kernel.MaxBandSlots-128 && w.workerMemory(1, slots) <= limit
	if w.job.Order == Arrival && !wholeFits {
		return ErrArrival
	}
	// Up to 2 MiB, the cache misses of one table cost less than pleating.
	cachedSlots := uint64(2 << 20 / 8 / shape.Kind.RowWords())
	if w.job.MaxMemory > 0 && w.job.Keys.Len() > int64(cachedSlots) {
		cachedSlots = 0 // an attempt sized for all those keys has taken the memory already
	}
	if w.job.Order == Arrival || w.job.Order == Faster && wholeFits && slots <= cachedSlots {
		w.shift, w.windows = wholeShift, 1
		return nil
	}

	// Workers' tables may take half of the memory. The rest is for pleating.
	for w.shift > minShift && w.workerMemory(2, 1<<w.shift) > limit/2 {
		w.shift--
	}
	w.windows = int((slots-1)>>w.shift) + 1
	if w.job.Workers > 1 {
		affordable := int(min(limit/2/w.workerMemory(2, 1<<w.shift), math.MaxInt32))
		w.workerCount = max(1, min(w.job.Workers, runtime.GOMAXPROCS(0), w.windows/workerWindows, affordable))
	}
	return nil
}

// workerMemory is the most that a worker takes with some tables of a number of slots.
func (w *Workspace) workerMemory(tables int, slots uint64) int64 {
	kind := w.trial.Shape.Kind
	memory := int64(tables*8*kind.RowWords()) * (int64(slots) + int64(kind.Width()))
	if w.job.MaxMemory > 0 && kind != kernel.Homogeneous {
		memory += censusMemory(int64(slots)) // rarely needed, so counted only against a hard bound
	}
	return memory + workerOverhead
}

// choosePasses sets passWindows, and gives the number of pages that a pass needs.
func (w *Workspace) choosePasses() int {
	n, workers := w.job.Keys.Len(), int64(w.workerCount)
	tables := workers * w.workerMemory(2, 1<<w.shift)
	memory := max(w.job.Keys.scratchPerKey()*n-tables, minPool)
	if w.job.MaxMemory > 0 {
		memory = min(memory, w.job.MaxMemory-tables)
	}
	pageSize := int64(kernel.PageSize(w.hasValues))
	available := min(min(memory, math.MaxInt/2)/pageSize, kernel.MaxPages)

	freePasses := min((w.windows-1)/maxPassWindows+1, maxFreePasses)
	for passes := freePasses; ; passes += 1 + passes/64 {
		w.passWindows = (w.windows-1)/passes + 1
		if pages := w.pagesFor(w.passWindows); pages <= available || w.passWindows == 1 {
			// A retry, or one for fewer distinct keys, should not need a new pool.
			if pages > available || passes > freePasses && w.job.MaxMemory > 0 {
				pages = available
			} else if pages*pageSize > w.pool.Size() {
				pages = min(available, pages+pages/64)
			}
			return int(pages)
		}
	}
}

// pagesFor gives the pages that some windows are all but sure to fit in, if the keys are distinct.
// Each worker leaves a page of each window, and a slab, partly unused.
func (w *Workspace) pagesFor(windows int) int64 {
	n := w.job.Keys.Len()
	expected := float64(n) * float64(uint64(windows)<<w.shift) / float64(w.trial.Shape.Starts())
	keys := min(n, int64(expected+expected/128+5*math.Sqrt(expected)))
	return keys/kernel.PageLen + int64(w.workerCount)*int64(windows+kernel.SlabPages)
}

// unwritten gives the part of the solution that the next pass does not reach, and the number of windows
// that fit in it as a pool. Under a tight bound that part is at first several times the size of the pool.
func (w *Workspace) unwritten() (memory []byte, windows int) {
	if w.solution == nil || w.direction == ascend {
		return nil, 0
	}
	shape, left := w.trial.Shape, w.windows-w.joined
	below := func(windows int) []byte { // taking every block to be short if any is
		return w.solution[:uint64(left-windows)<<w.shift/8*uint64(shape.Columns-uint8(min(shape.Short, 1)))]
	}
	windows = sort.Search(min(left, maxPassWindows), func(i int) bool {
		return w.pagesFor(i+1)*int64(kernel.PageSize(w.hasValues)) > int64(len(below(i+1)))
	})
	return below(max(windows, 1)), windows
}
