package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pleatfilter/ribbon/pleat"
)

// Keys are hashed this many at a time, as a query engine takes a column, so their hashes stay in cache.
const columnBatch = 1024

// A race is two ways to the same results: xxhash in a loop, and our batch.
type race struct {
	name         string
	atLeast, aim float64 // the loop's time over the batch's
	loop, batch  *job
}

// newRace times two functions that give the results for the n keys from a place on.
func newRace[R comparable](name string, atLeast, aim float64, n int, loop, batch func(results []R, at int)) race {
	enter := func(way func([]R, int), results []R) *job {
		return &job{name: name, units: n, run: func() error {
			for at := 0; at < n; at += columnBatch {
				way(results[at:min(at+columnBatch, n)], at)
			}
			return nil
		}}
	}
	want, got := make([]R, n), make([]R, n)
	r := race{name, atLeast, aim, enter(loop, want), enter(batch, got)}
	r.batch.check = func() error {
		defer clear(got)
		if !slices.Equal(got, want) {
			return errors.New("the batch and the loop disagree")
		}
		return nil
	}
	return r
}

// stringRace asks a filter of some size about n strings of 3 to 23 bytes in no order, of which some are members.
func stringRace(size, n int) (race, error) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := make([]string, max(size, n))
	for i, text := 0, string(randomBytes(23*len(keys))); i < len(keys); i++ {
		length := 3 + random.IntN(21)
		keys[i], text = text[:length], text[length:]
	}
	filter, err := pleat.BuildStrings(keys[:size], pleat.Options{})
	var hashes [columnBatch]uint64
	return newRace("ContainsStringBatch, 3 to 23 bytes", 1.5, 2.5, n, func(found []bool, at int) {
		for i, key := range keys[at:][:len(found)] {
			hashes[i] = xxhash.Sum64String(key)
		}
		filter.ContainsBatch(hashes[:len(found)], found)
	}, func(found []bool, at int) {
		filter.ContainsStringBatch(keys[at:][:len(found)], found)
	}), err
}

func fixedRace(width, n int) race {
	data := randomBytes(width * n)
	return newRace(fmt.Sprintf("HashFixed, %d bytes", width), 2, 3, n, func(hashes []uint64, at int) {
		for i := range hashes {
			hashes[i] = xxhash.Sum64(data[(at+i)*width:][:width])
		}
	}, func(hashes []uint64, at int) {
		pleat.HashFixed(hashes, data[at*width:][:len(hashes)*width], width)
	})
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func (b *bench) timeHashing(w workload[uint64]) error {
	size, n := len(w.sets[0]), len(w.absent)
	strings, err := stringRace(size, n)
	if err != nil {
		return err
	}
	races := []race{strings, fixedRace(16, n), fixedRace(20, n), fixedRace(32, n)}
	var jobs []*job
	for _, r := range races {
		jobs = append(jobs, r.loop, r.batch)
	}
	if err := interleave(b.rounds, jobs); err != nil {
		return err
	}
	head := []string{commas(size) + " keys", "loop", "batch", "ratio", "at least", "aim"}
	printTable(b.out, head, mapped(races, func(r race) []string {
		loop, batch := r.loop.median(), r.batch.median()
		return append([]string{r.name}, mapped([]float64{loop, batch, loop / batch, r.atLeast, r.aim}, figure)...)
	}))
	return nil
}
