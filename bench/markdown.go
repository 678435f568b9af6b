package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const legend = `Times are ns a key. "build" is in the steady state, with scratch reused; "first" is a build with
none, on fresh pages. "miss" and "hit" are loops of single queries, of absent keys and of members.
"latency" is misses that each wait for the last answer; a filter that branches to its answer lets the
CPU guess it, and waits less. "over" is the space above the least possible, log2(1/rate) bits a key,
at the rate that holds by construction, or else at the measured one. "peak" is the bytes a key that
a first build allocates, the filter included.`

// printComparison measures entrants side by side and prints their table.
func (b *bench) printComparison(entrants []entrant, w workload[uint64]) ([]*row, error) {
	rows, err := compare(entrants, w, b.rounds)
	if err != nil {
		return nil, err
	}
	head := []string{commas(len(w.sets[0])) + " keys", "build", "first", "miss", "hit", "latency", "batch miss", "batch hit", "bits/key", "over", "false pos.", "peak"}
	printTable(b.out, head, mapped(rows, func(r *row) []string {
		times := []*job{r.build, r.first, r.single.miss, r.single.hit, r.latency, r.batch.miss, r.batch.hit}
		return slices.Concat(
			[]string{r.name},
			mapped(times, func(j *job) string { return figure(j.median()) }),
			[]string{figure(r.bitsPerKey), excess(r.over()), percent(r.rate), figure(r.memory)})
	}))
	return rows, nil
}

// printTable pads the cells, so that the table also reads well in a terminal.
func printTable(out io.Writer, head []string, body [][]string) {
	widths := make([]int, len(head))
	for _, cells := range slices.Concat(body, [][]string{head}) {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	rule := mapped(widths, func(width int) string { return strings.Repeat("-", width-1) + ":" })
	rule[0] = strings.Repeat("-", widths[0])
	widths[0] *= -1 // to the left
	for _, cells := range slices.Concat([][]string{head, rule}, body) {
		for i, cell := range cells {
			fmt.Fprintf(out, "| %*s ", widths[i], cell)
		}
		fmt.Fprintln(out, "|")
	}
	fmt.Fprintln(out)
}

// figure gives about three digits, and a dash for nothing.
func figure(x float64) string {
	switch {
	case x == 0:
		return "-"
	case x < 10:
		return fmt.Sprintf("%.2f", x)
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}

// excess gives a share to a tenth of a percent, and a dash for nothing.
func excess(share float64) string {
	if share == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func percent(rate float64) string {
	if rate >= 0.1 {
		return fmt.Sprintf("%.1f%%", 100*rate)
	}
	return fmt.Sprintf("%.2g%%", 100*rate)
}

func commas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", commas(n/1000), n%1000)
}
