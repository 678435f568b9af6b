// Package build runs one attempt at a ribbon: it takes keys through the kernels a window at a time,
// on any number of goroutines and in bounded memory. What to attempt, and what to do
// with the outcome, is up to its callers. No setting in a [Job] changes an outcome.
package build

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/pleatfilter/ribbon/kernel"
)

// An Order says whether keys are pleated before they are banded.
type Order uint8

const (
	// Faster pleats unless the whole table fits in cache.
	Faster Order = iota
	// Arrival bands keys as they come, into the whole table.
	Arrival
	// Pleated always works by windows.
	Pleated
)

// A Job is a set of keys, and the means with which to build from them.
type Job struct {
	Keys      Source
	Order     Order
	Workers   int
	MaxMemory int64                   // 0 is no bound
	Progress  func(done, total int64) // in keys; never goes back, and never reaches the total
}

// Crowds says what to do about a Standard ribbon with more than maxCrowd distinct keys on one start.
type Crowds uint8

const (
	// Ignore does not look for any.
	Ignore Crowds = iota
	// Refuse takes the attempt to be inconsistent.
	Refuse
	// Measure finds the rate that results.
	Measure
)

// A Trial is one ribbon to attempt.
type Trial struct {
	Shape  kernel.Shape
	Salt   uint32 // see [kernel.Solver.Reset]
	Crowds Crowds

	// Buffer receives the solution if it has the capacity.
	Buffer []byte
	// If the first windows show well under this many distinct keys, the attempt only finds
	// their rank, and spares the memory for a solution that would be too large.
	Expected int64
}

// An Outcome is what an attempt found. It depends only on the trial and the set of keys,
// except for whether Expected made it skip the solution.
type Outcome struct {
	Consistent bool    // the equations have a solution; nothing below is set otherwise
	Rank       int64   // slots filled: at most the distinct keys, and very near them in a healthy ribbon
	Skipped    bool    // the solution was not wanted; nothing below is set
	Solution   []byte  // in Buffer, or new
	Rate       float64 // the probability that an absent key passes
}

// Reasons to stop a sweep early.
var (
	errInconsistent = errors.New("equations contradict each other")
	errCrossed      = errors.New("a row crossed a whole window")
	errFull         = errors.New("out of room")
)

// A Workspace is the scratch memory of a build, which it keeps for the next. The zero value is ready.
type Workspace struct {
	job      Job
	reported int64

	ctx   context.Context
	trial Trial
	rule  kernel.Rule
	plan
	sweep

	pool     kernel.Pool
	borrowed kernel.Pool // in the solution
	solver   *kernel.Solver
	workers  []*worker

	running sync.WaitGroup
	next    atomic.Int64 // the next piece of work to hand out
	stopped atomic.Bool  // err is set
	err     error        // guarded by sweep.mu

	taken atomic.Bool // see Get
}

// Begin gives the workspace a job for the attempts that follow.
func (w *Workspace) Begin(job Job) { w.job, w.reported = job, 0 }

// End drops everything that the workspace holds of its job.
func (w *Workspace) End() {
	w.job, w.ctx, w.trial, w.pins = Job{}, nil, Trial{}, nil
	w.dropSolution()
}

// dropSolution lets go of the last attempt's solution, and of the pages borrowed in it.
func (w *Workspace) dropSolution() {
	if w.solution = nil; w.borrowed.Size() > 0 {
		w.borrowed = kernel.Pool{}
		for _, worker := range w.workers {
			worker.pleats = kernel.Pleats{}
		}
	}
}

// Attempt tries to build one ribbon. Equations that contradict each other are an outcome,
// not an error, unless the cause is a [*ConflictError].
func (w *Workspace) Attempt(ctx context.Context, trial Trial) (Outcome, error) {
	w.ctx, w.trial, w.rule = ctx, trial, trial.Shape.Rule()
	if err := w.prepare(); err != nil {
		return Outcome{}, err
	}
	err := w.run(descend)
	if err == errCrossed {
		if err = w.run(ascend); err == nil {
			err = w.run(redescend)
		}
	}
	switch {
	case err == errInconsistent:
		return Outcome{}, nil
	case err != nil:
		return Outcome{}, err
	}
	outcome := Outcome{Consistent: true, Rank: w.rank, Skipped: w.skipped}
	if !w.skipped {
		outcome.Solution = w.solution
		outcome.Rate, err = w.check()
	}
	return outcome, err
}

// check gives the solution's false-positive rate. A standard one has its shape's, unless it is crowded.
func (w *Workspace) check() (float64, error) {
	shape := w.trial.Shape
	ranks := shape.Ranks()
	if shape.Kind == kernel.Homogeneous || w.crowded {
		if err := w.parallel((*worker).check); err != nil {
			return 0, err
		}
		for _, worker := range w.workers[:w.workerCount] {
			for r, change := range worker.ranks {
				ranks[r] += change
			}
		}
	}
	return ranks.Rate(shape), nil
}

func (k *worker) check() error {
	const piece = 1 << 8 // blocks
	var table kernel.Table
	table.Reset(k.trial.Shape, k.solution)
	k.ranks = kernel.Ranks{}
	for blocks := int64(k.trial.Shape.Blocks); ; {
		first := k.next.Add(piece) - piece
		if err := k.interrupted(); err != nil || first >= blocks {
			return err
		}
		table.Check(&k.ranks, uint32(first), uint32(min(first+piece, blocks)))
	}
}

// parallel runs a task on each worker, the first on this goroutine, and gives the first error.
func (w *Workspace) parallel(task func(*worker) error) error {
	w.next.Store(0)
	w.stopped.Store(false)
	w.err = nil
	w.running.Add(w.workerCount)
	for _, worker := range w.workers[1:w.workerCount] {
		go worker.do(task)
	}
	w.workers[0].do(task)
	w.running.Wait()
	return w.err
}

func (k *worker) do(task func(*worker) error) {
	defer k.running.Done()
	if err := task(k); err != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		if !k.stopped.Swap(true) {
			k.err = err
		}
		k.changed.Broadcast()
	}
}

// interrupted gives an error once the work in hand is no longer wanted.
func (w *Workspace) interrupted() error {
	if w.stopped.Load() {
		return context.Canceled // never seen: another worker's error came first
	}
	return w.ctx.Err()
}
