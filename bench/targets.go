package main

import (
	"fmt"
	"io"
	"math"
)

// A target is a ratio, of a peer's figure to ours, that the homogeneous family means to reach.
type target struct {
	name    string
	atLeast float64
	from    int      // keys
	peers   []string // of which the best counts
	figure  func(*row) float64
}

var targets = []target{
	{"build, split-block / ours", 1, 10_000_000, []string{splitBlockName}, buildTime},
	{"space, split-block / ours (30% less)", 1 / 0.7, 10_000_000, []string{splitBlockName}, space},
	{"batch miss, fastest peer / ours", 2, 10_000_000, peerNames, fastestMiss},
	{"build, binary fuse / ours", 5, 0, []string{fuseName}, buildTime},
	{"single miss, binary fuse / ours (within 15%)", 1 / 1.15, 0, []string{fuseName}, singleMiss},
	{"single hit, binary fuse / ours (within 15%)", 1 / 1.15, 0, []string{fuseName}, singleHit},
	{"latency, binary fuse / ours", 0, 0, []string{fuseName}, latency},
}

// The figures that ratios are taken of. In each, less is better.
func space(r *row) float64      { return r.bitsPerKey }
func buildTime(r *row) float64  { return r.build.median() }
func singleMiss(r *row) float64 { return r.single.miss.median() }
func singleHit(r *row) float64  { return r.single.hit.median() }
func latency(r *row) float64    { return r.latency.median() }
func batchMiss(r *row) float64  { return r.batch.miss.median() }
func batchHit(r *row) float64   { return r.batch.hit.median() }

// fastestMiss is the time for each of many absent keys, by whichever call is faster.
func fastestMiss(r *row) float64 {
	if r.batch.miss == nil {
		return singleMiss(r)
	}
	return min(singleMiss(r), batchMiss(r))
}

func printTargets(out io.Writer, comparisons []comparison) {
	fmt.Fprint(out, "### Ratios\n\nAbove 1, ours is the better. Targets are for the homogeneous family; the fitted and the standard family are in brackets.\n\n")
	head := append([]string{"keys", "target"}, mapped(comparisons, func(c comparison) string { return commas(c.n) })...)
	printTable(out, head, mapped(targets, func(t target) []string {
		goal := figure(t.atLeast)
		if t.from > 0 {
			goal += fmt.Sprintf(" from %dM", t.from/1_000_000)
		}
		return append([]string{t.name, goal}, mapped(comparisons, t.cell)...)
	}))
}

func (t target) cell(c comparison) string {
	best := math.Inf(1)
	for _, name := range t.peers {
		if peer := c.row(name); peer != nil {
			best = min(best, t.figure(peer))
		}
	}
	if math.IsInf(best, 1) {
		return "-"
	}
	ratio := func(ours string) float64 { return best / t.figure(c.row(ours)) }
	cell := fmt.Sprintf("%.2f (%.2f, %.2f)", ratio(homogeneousName), ratio(fittedName), ratio(standardName))
	return flagged(cell, c.n >= t.from && ratio(homogeneousName) < t.atLeast)
}

func flagged(cell string, missed bool) string {
	if missed {
		return "**missed** " + cell
	}
	return cell
}
