package main

import (
	"errors"
	"slices"
)

// A race is a way to do something, and the baseline that it is measured against.
type race struct {
	name          string
	atLeast, aim  float64 // the baseline's time over the way's; 0 for no target
	baseline, way *job
}

// inSteps is a job that covers n keys, step at a time.
func inSteps(name string, n, step int, do func(from, to int)) *job {
	return &job{name: name, units: n, run: func() error {
		for at := 0; at < n; at += step {
			do(at, min(at+step, n))
		}
		return nil
	}}
}

// newRace times two functions that must give the same n results. Each call fills in up to step of them, from the index at.
func newRace[R comparable](name string, atLeast, aim float64, n, step int, baseline, way func(results []R, at int)) race {
	want, got := make([]R, n), make([]R, n)
	r := race{name, atLeast, aim,
		inSteps(name, n, step, func(from, to int) { baseline(want[from:to], from) }),
		inSteps(name, n, step, func(from, to int) { way(got[from:to], from) })}
	r.way.check = func() error { return agree(got, want) }
	return r
}

// agree also wipes got, so that no later call is credited with it.
func agree[R comparable](got, want []R) error {
	defer clear(got)
	if !slices.Equal(got, want) {
		return errors.New("the answers are not those expected")
	}
	return nil
}

func (b *bench) printRaces(title string, races []race) error {
	var jobs []*job
	for _, r := range races {
		for _, j := range []*job{r.baseline, r.way} {
			if !slices.Contains(jobs, j) {
				j.rehearse = true // or the baseline would load the cache for its rival
				jobs = append(jobs, j)
			}
		}
	}
	if err := interleave(b.rounds, jobs); err != nil {
		return err
	}
	printTable(b.out, []string{title, "baseline", "this", "ratio", "at least", "aim"}, mapped(races, func(r race) []string {
		baseline, way := r.baseline.median(), r.way.median()
		return []string{r.name, figure(baseline), figure(way), flagged(figure(baseline/way), baseline/way < r.atLeast), figure(r.atLeast), figure(r.aim)}
	}))
	return nil
}
