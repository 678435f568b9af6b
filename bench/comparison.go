package main

import (
	"cmp"
	"os"
	"slices"

	"github.com/pleatfilter/ribbon/internal/splitmix"
)

// A comparison is the peers table for sets of n keys, at a rate of 1/oneIn.
type comparison struct {
	n, oneIn int
	rows     []*row
}

// row is nil if the table has no such filter.
func (c comparison) row(name string) *row {
	if i := slices.IndexFunc(c.rows, func(r *row) bool { return r.name == name }); i >= 0 {
		return c.rows[i]
	}
	return nil
}

func (r *row) isPeer() bool { return slices.Contains(peerNames, r.name) }

func (b *bench) printPeers() error {
	const about = "Each starts from the same uint64 keys, on one core. A dash means that it has no such call."
	strangers := splitmix.Keys(0, 16*b.work) // a workload's stream is numbered by its size, so it has none of these
	for _, oneIn := range b.rates {
		var all []comparison
		table := axis{"peers at 1/" + commas(oneIn), about, func(w workload[uint64]) error {
			w.strangers = strangers
			entrants := slices.DeleteFunc(peersAt(oneIn), func(e entrant) bool { return slices.Contains(b.skip, e.title()) })
			rows, err := b.printComparison(entrants, w)
			all = append(all, comparison{len(w.sets[0]), oneIn, rows})
			return err
		}}
		if err := b.eachSize(table, peerSizes); err != nil {
			return err
		}
		printTargets(b.out, all)
		if b.svg != "" && oneIn == b.rates[0] {
			largest := slices.MaxFunc(all, func(x, y comparison) int { return cmp.Compare(x.n, y.n) })
			if err := os.WriteFile(b.svg, chart(largest, machine()), 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}
