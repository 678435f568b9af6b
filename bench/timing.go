package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"time"
)

// A job is a piece of work to time, and a check of what it did.
type job struct {
	name     string
	units    int // keys or calls in one run
	run      func() error
	check    func() error // never timed
	rehearse bool         // whether each timed run follows one that is not, which loads the cache

	samples []float64 // ns per unit
}

// sample times one run, and checks it.
func (j *job) sample() error {
	if j.rehearse {
		if _, err := j.runChecked(); err != nil {
			return err
		}
	}
	took, err := j.runChecked()
	j.samples = append(j.samples, float64(took)/float64(j.units))
	return err
}

func (j *job) runChecked() (time.Duration, error) {
	start := time.Now()
	err := j.run()
	took := time.Since(start)
	if err == nil && j.check != nil {
		err = j.check()
	}
	if err != nil {
		return took, fmt.Errorf("%s: %w", j.name, err)
	}
	return took, nil
}

// median is in ns per unit, and 0 for a job that does not exist.
func (j *job) median() float64 {
	if j == nil {
		return 0
	}
	s := slices.Sorted(slices.Values(j.samples))
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}

// interleave samples each job once a round, so that a slow spell of the machine falls on all alike.
// An extra round comes first, to fill pools and fault in the heap, and is dropped.
func interleave(rounds int, jobs []*job) error {
	// Garbage is collected between rounds only. No job pays for another's, and
	// pooled scratch, which outlives one collection but not two, stays in its pool.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for range 1 + rounds {
		runtime.GC()
		for _, j := range jobs {
			if err := j.sample(); err != nil {
				return err
			}
		}
	}
	for _, j := range jobs {
		j.samples = j.samples[1:]
	}
	return nil
}

// sampleCold samples a job as a new process would run it, with pools empty and no free pages at hand.
// It gives the bytes allocated, which are the heap's peak growth, as nothing is collected meanwhile.
func (j *job) sampleCold() (allocated uint64, err error) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runtime.GC()
	debug.FreeOSMemory() // and the second collection
	j.samples = slices.Grow(j.samples, 1)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err = j.sample()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, err
}
