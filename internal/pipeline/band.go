package pipeline

import "github.com/pleatfilter/ribbon/kernel"

// A scan shows a visitor every hash of one window. It may be called again.
type scan func(visitor) error

// stretch is the most slots to clear or solve without a look at the context. It matters
// in Arrival order, where one window may take gigabytes.
const stretch = 1 << 15

// band brings a window's equations into echelon form, and counts the slots filled.
// It overwrites the rows, and their spare capacity too.
func (f *feed) band(w *worker, rule kernel.Rule, rows kernel.Rows, hashes scan) (filled int64, err error) {
	if w.useFront && w.front.Reset(rule, rows, f.plan.values) {
		if err = hashes(sorting{w.front}); err == nil && w.front.Band(&w.bander) {
			return banding{&w.bander}.finish()
		}
		if err != nil && err != errFull {
			return 0, err
		}
		w.useFront = false // the cause is most likely repeated keys, which would overflow the next window too
	}
	if err := f.empty(rows); err != nil {
		return 0, err
	}
	return w.bandInto(rule, rows, hashes)
}

// empty clears rows, unless the work is interrupted.
func (f *feed) empty(rows kernel.Rows) error {
	words := rows.Words
	for ; len(words) > stretch; words = words[stretch:] {
		if err := f.scheduler.interrupted(); err != nil {
			return err
		}
		clear(words[:stretch])
	}
	clear(words)
	return nil
}

// bandInto adds equations to those that the rows hold.
func (w *worker) bandInto(rule kernel.Rule, rows kernel.Rows, hashes scan) (filled int64, err error) {
	w.bander.Reset(rule, rows)
	if err := hashes(banding{&w.bander}); err != nil {
		return 0, err
	}
	return banding{&w.bander}.finish()
}

// A sorting is the visitor that gives equations to a front.
type sorting struct{ *kernel.Front }

func (s sorting) visit(page kernel.Page) error {
	if !s.Add(page) {
		return errFull
	}
	return nil
}

// A banding is the visitor that gives equations to a bander.
type banding struct{ *kernel.Bander }

func (b banding) visit(page kernel.Page) error {
	if b.Add(page); b.Failed() {
		return errUnsolvable
	}
	return nil
}

// finish bands what is waiting, and counts the slots filled.
func (b banding) finish() (int64, error) {
	if b.Flush(); b.Failed() {
		return 0, errUnsolvable
	}
	return b.Filled(), nil
}
