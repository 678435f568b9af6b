package pipeline

import (
	"context"
	"math/rand/v2"

	"github.com/pleatfilter/ribbon/kernel"
)

const (
	countCapacity   = 18_000 // distinct keys in a window
	countWindowKeys = 12_000 // that a window is planned for, which leaves room for a low guess
)

// A count adds up the distinct keys of each window.
type count struct {
	feed     *feed
	capacity int
	counts   []int // by the scheduler's slot
	total    int64

	spareSize int64
	spare     []byte
}

// Count gives the exact number of distinct keys, or a [*ConflictError].
//
// It is quickest with a good guess at that number, and with the seed of the attempts before and after it.
// Under a tight bound it may allocate spareSize bytes, in place of the solution that it has none of to borrow.
func (r *Runner) Count(ctx context.Context, seed uint64, guess, spareSize int64) (int64, error) {
	d := r.demand()
	most := int(d.keys/countWindowKeys) + 1
	capacity := int(min(d.keys, countCapacity))
	for windows := min(int(guess/countWindowKeys)+1, most); ; windows = min(4*windows, most) {
		p := planWindows(d, windows, listSize(capacity, d.values)+indexSize(capacity))
		r.start(ctx, p)
		r.scratch.counts = resize(r.scratch.counts, r.scheduler.slots())
		r.count = count{feed: r.startFeed(p, kernel.EvenWindows(seed, windows), 0, false), capacity: capacity, counts: r.scratch.counts}
		if d.maxMemory > 0 && spareSize > 2*p.poolSize {
			r.count.spareSize = spareSize
		}
		if err := r.count.run(); err != errFull {
			return r.count.total, err
		}
		if windows == most {
			seed = rand.Uint64() // the keys were made to crowd a window, and the count is the same under any seed
		}
	}
}

func (c *count) run() error {
	for c.feed.more() {
		windows, err := c.feed.pleat(c)
		if err != nil {
			return err
		}
		if err := inOrder(c.feed.scheduler, windows, c, (*count).list, (*count).add); err != nil {
			return err
		}
	}
	return nil
}

func (c *count) list(w *worker, t turn) error {
	err := w.collectDistinct(c.feed, t.number, c.capacity, w.memory[indexSize(c.capacity)/8:], w.memory)
	c.counts[t.slot] = len(w.list.Hashes)
	return err
}

func (c *count) add(_ *worker, t turn) error {
	c.total += int64(c.counts[t.slot])
	return nil
}

// lend implements [lender].
func (c *count) lend(int) []byte {
	if c.spare == nil && c.spareSize > 0 {
		c.spare = make([]byte, min(c.spareSize, kernel.MaxPoolSize))
	}
	return c.spare
}
