package main

import (
	"fmt"
	"io"
	"math"
)

// A comparison is the peers table for sets of n keys.
type comparison struct {
	n    int
	rows []*row
}

// A target is a ratio, of a peer's figure to ours, that the homogeneous family means to reach.
type target struct {
	name    string
	atLeast float64
	from    int // keys
	ratio   func(ours *row, all []*row) float64
}

var targets = []target{
	{"build, split-block / ours", 1, 10_000_000, func(ours *row, all []*row) float64 {
		return all[rowSplitBlock].build.median() / ours.build.median()
	}},
	{"space, split-block / ours (30% less)", 1 / 0.7, 10_000_000, func(ours *row, all []*row) float64 {
		return all[rowSplitBlock].bitsPerKey / ours.bitsPerKey
	}},
	{"batch miss, fastest peer / ours", 2, 10_000_000, func(ours *row, all []*row) float64 {
		fastest := math.Inf(1)
		for _, peer := range all[rowFuse:] {
			fastest = min(fastest, peer.fastestMiss())
		}
		return fastest / ours.batch.miss.median()
	}},
	{"build, binary fuse / ours", 5, 0, func(ours *row, all []*row) float64 {
		return all[rowFuse].build.median() / ours.build.median()
	}},
	{"single miss, binary fuse / ours (within 15%)", 1 / 1.15, 0, func(ours *row, all []*row) float64 {
		return all[rowFuse].single.miss.median() / ours.single.miss.median()
	}},
	{"single hit, binary fuse / ours (within 15%)", 1 / 1.15, 0, func(ours *row, all []*row) float64 {
		return all[rowFuse].single.hit.median() / ours.single.hit.median()
	}},
}

// fastestMiss is the time for each of many absent keys, by whichever call is faster.
func (r *row) fastestMiss() float64 {
	if r.batch.miss == nil {
		return r.single.miss.median()
	}
	return min(r.single.miss.median(), r.batch.miss.median())
}

func printTargets(out io.Writer, comparisons []comparison) {
	fmt.Fprint(out, "### Ratios\n\nAbove 1, ours is the better. Targets are for the homogeneous family; the standard family is in brackets.\n\n")
	head := append([]string{"keys", "target"}, mapped(comparisons, func(c comparison) string { return commas(c.n) })...)
	printTable(out, head, mapped(targets, func(t target) []string {
		goal := fmt.Sprintf("%.2f", t.atLeast)
		if t.from > 0 {
			goal += fmt.Sprintf(" from %dM", t.from/1_000_000)
		}
		return append([]string{t.name, goal}, mapped(comparisons, t.cell)...)
	}))
}

func (t target) cell(c comparison) string {
	ratio := t.ratio(c.rows[rowHomogeneous], c.rows)
	cell := fmt.Sprintf("%.2f (%.2f)", ratio, t.ratio(c.rows[rowStandard], c.rows))
	if c.n >= t.from && ratio < t.atLeast {
		return "**missed** " + cell
	}
	return cell
}
