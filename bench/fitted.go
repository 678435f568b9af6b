package main

import (
	"fmt"

	"github.com/pleatfilter/ribbon/pleat"
)

const aboutFitted = `The fitted family beside its targets, at 7 columns unless stated. A ratio is the other's figure over the fitted one, ` +
	`so above 1 the fitted family is the better. Targets for space hold from 100,000 keys, for speed and scratch from a million, and for workers from 10 million.`

func (b *bench) timeFitted(w workload[uint64]) error {
	rows, err := compare([]entrant{
		withColumns(7, pleat.Fitted), withColumns(7, pleat.Standard), withColumns(7, pleat.Homogeneous),
		withColumns(20, pleat.Fitted), withColumns(20, pleat.Standard),
		viaBuildMap(pleat.Fitted, 16, 0), viaBuildMap(pleat.Standard, 16, 0),
		withColumns(1, pleat.Fitted), ribbon("two workers", pleat.Options{Family: pleat.Fitted, Workers: 2}),
	}, w, b.rounds)
	if err != nil {
		return err
	}
	fitted, standard, homogeneous := rows[0], rows[1], rows[2]
	fitted20, standard20, fittedMap, standardMap := rows[3], rows[4], rows[5], rows[6]
	fitted1, twoWorkers := rows[7], rows[8]

	n := len(w.sets[0])
	over := func(name string, r *row, atMost, aim float64) []string {
		missed := n >= 100_000 && r.over() > atMost
		return []string{name, figure(r.bound), figure(r.bitsPerKey), flagged(fmt.Sprintf("%.2f%%", 100*r.over()), missed), "at most " + excess(atMost), excess(aim)}
	}
	ratioFrom := func(from int, name string, of func(*row) float64, other, ours *row, atLeast, aim float64) []string {
		ratio := of(other) / of(ours)
		return []string{name, figure(of(other)), figure(of(ours)), flagged(figure(ratio), n >= from && ratio < atLeast), figure(atLeast), figure(aim)}
	}
	const million = 1_000_000
	ratio := func(name string, of func(*row) float64, other, ours *row, atLeast, aim float64) []string {
		return ratioFrom(million, name, of, other, ours, atLeast, aim)
	}
	bytes := func(r *row) float64 { return r.bitsPerKey * float64(n) / 8 }
	larger := bytes(fitted) - bytes(standard)
	scratch := fitted.memory - fitted.bitsPerKey/8

	printTable(b.out, []string{commas(n) + " keys", "other", "fitted", "result", "target", "aim"}, [][]string{
		over("Bits a key, over the bound", fitted, 0.01, 0.007),
		over("The same, 20 columns", fitted20, 0.01, 0.007),
		over("The same, 1 column", fitted1, 0.04, 0.025),
		{"Bytes, over Standard", figure(bytes(standard)), figure(bytes(fitted)),
			flagged(fmt.Sprintf("%+.0f", larger), larger > max(40, bytes(standard)/100)), "at most 1% or 40", "-"},
		ratio("Build, against Standard", buildTime, standard, fitted, 0.9, 1.4),
		ratio("Batch miss, against Standard", batchMiss, standard, fitted, 1.3, 0),
		ratio("Batch hit, against Standard", batchHit, standard, fitted, 1.3, 0),
		ratio("Batch miss at 20 columns, against Standard", batchMiss, standard20, fitted20, 1.3, 0),
		ratio("Batch hit at 20 columns, against Standard", batchHit, standard20, fitted20, 1.3, 0),
		ratio("GetBatch of 16 bits, against Standard", batchHit, standardMap, fittedMap, 1.3, 0),
		ratio("Batch miss, against Homogeneous", batchMiss, homogeneous, fitted, 0, 1),
		ratio("Single miss, against Standard", singleMiss, standard, fitted, 1, 1.3),
		ratio("Single hit, against Standard", singleHit, standard, fitted, 1, 1.3),
		ratio("Latency, against Standard", latency, standard, fitted, 0, 0),
		ratioFrom(10*million, "Two workers, against one", buildTime, fitted, twoWorkers, 1.8, 1.95),
		{"Scratch, in bytes a key", "-", figure(scratch), flagged(figure(scratch), n >= million && scratch > 10), "at most 10", "-"},
	})
	return nil
}
