package build

import "github.com/pleatfilter/ribbon/kernel"

// stretch is the most slots to clear or solve without a look at the context. It matters
// in Arrival order, where one table may take gigabytes.
const stretch = 1 << 15

// A worker is one goroutine's share of a workspace.
type worker struct {
	*Workspace

	pleats  kernel.Pleats
	band    kernel.Band
	added   int64 // hashes given to band
	tallies []uint8
	census  census
	ranks   kernel.Ranks

	// What the worker wants from the source: the keys whose starts are in [first, end),
	// and so whose hashes are in [lo, hi]. They go to visitor, or to pleats if that is nil.
	first, end, lo, hi uint64
	visitor            visitor

	buffer []uint64
	hashes [kernel.PageLen]uint64
	values [kernel.PageLen]uint32
}

// A visitor takes the hashes of a window, up to a page at a time. Next is the page after, if known.
type visitor interface {
	visit(hashes []uint64, values []uint32, next []uint64) error
}

// resize gives n elements, in s if it has the room. They are not cleared.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

func (k *worker) want(first, end uint64, v visitor) {
	k.first, k.end, k.visitor = first, end, v
	k.lo, k.hi = k.rule.HashRange(first, end)
}

func (k *worker) pleat() error {
	for pieces := int64(k.job.Keys.pieces()); ; {
		piece := k.next.Add(1) - 1
		if piece >= pieces {
			return fullUnless(k.pleats.Flush())
		}
		if err := k.job.Keys.read(int(piece), k); err != nil {
			return err
		}
	}
}

func fullUnless(fits bool) error {
	if !fits {
		return errFull
	}
	return nil
}

// take receives keys from the source.
func (k *worker) take(keys []uint64, values []uint32) error {
	if err := k.interrupted(); err != nil {
		return err
	}
	if k.visitor == nil {
		return fullUnless(k.pleats.Add(keys, values))
	}
	for at := 0; at < len(keys); at += kernel.PageLen {
		hashes := k.hashes[:min(kernel.PageLen, len(keys)-at)]
		k.rule.HashAll(hashes, keys[at:at+len(hashes)])
		var pageValues []uint32
		if values != nil {
			pageValues = values[at : at+len(hashes)]
		}
		if k.windows > 1 {
			hashes, pageValues = k.keepWanted(hashes, pageValues)
		}
		if err := k.visitor.visit(hashes, pageValues, nil); err != nil {
			return err
		}
	}
	return nil
}

func (k *worker) keepWanted(hashes []uint64, values []uint32) ([]uint64, []uint32) {
	n := 0
	for i, h := range hashes {
		if h-k.lo <= k.hi-k.lo && k.rule.Start(h)-k.first < k.end-k.first {
			if hashes[n] = h; values != nil {
				k.values[n] = values[i]
			}
			n++
		}
	}
	if values != nil {
		values = k.values[:n]
	}
	return hashes[:n], values
}

// scan shows a visitor every hash of a window.
func (k *worker) scan(t *table, v visitor) error {
	if k.streaming {
		k.want(t.base, t.end, v)
		for piece := range k.job.Keys.pieces() {
			if err := k.job.Keys.read(piece, k); err != nil {
				return err
			}
		}
		return nil
	}
	pages := 0
	for _, owner := range k.workers[:k.workerCount] {
		hashes, values, at := owner.pleats.Page(owner.pleats.Window(t.window))
		for ; hashes != nil; pages++ {
			nextHashes, nextValues, nextAt := owner.pleats.Page(at)
			err := v.visit(hashes, values, nextHashes)
			if err == nil && pages%64 == 0 {
				err = k.interrupted()
			}
			if err != nil {
				return err
			}
			hashes, values, at = nextHashes, nextValues, nextAt
		}
	}
	return nil
}

// visit bands hashes.
func (k *worker) visit(hashes []uint64, values []uint32, next []uint64) error {
	k.added += int64(len(hashes))
	if k.band.Add(hashes, values, next); k.band.Failed() {
		return errInconsistent
	}
	return nil
}

// bandWindow fills a table with its window's rows.
func (k *worker) bandWindow(t *table) error {
	kind, slots := k.trial.Shape.Kind, int(t.end-t.base)
	words := (slots + kind.Width()) * kind.RowWords()
	if cap(t.rows) < words {
		t.rows = make([]uint64, k.tableWords())[:words]
	} else {
		t.rows = t.rows[:words]
		for at := 0; at < words; at += stretch {
			if err := k.interrupted(); err != nil {
				return err
			}
			clear(t.rows[at:min(at+stretch, words)])
		}
	}
	for _, row := range k.pinned(t.window) {
		kernel.Insert(kind, t.rows, t.base, row, true)
	}
	var tallies []uint8
	if k.trial.Crowds != Ignore && k.direction != redescend {
		k.tallies = resize(k.tallies, (k.windowSlots()+kind.Width())/kernel.CrowdStarts)
		tallies = k.tallies
		clear(tallies)
	}

	k.added = 0
	k.band.Reset(k.rule, t.rows, t.base, tallies)
	err := k.scan(t, k)
	if err == nil {
		if k.band.Flush(); k.band.Failed() {
			err = errInconsistent
		}
	}
	t.filled, t.crowded = k.added-int64(k.band.Redundant()), false
	if err == nil && k.band.Crowded() || err == errInconsistent && k.hasValues {
		if censusErr := k.takeCensus(t); censusErr != nil {
			return censusErr
		}
	}
	if t.crowded && k.trial.Crowds == Refuse {
		return errInconsistent
	}
	return err
}

// pinned gives the rows that come into a window from below, if they must be there from the start.
func (w *Workspace) pinned(window int) []kernel.Equation {
	if w.direction != redescend {
		return nil
	}
	return w.pins[window]
}
