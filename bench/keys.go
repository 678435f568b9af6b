package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/pleatfilter/ribbon/internal/splitmix"
)

// A workload is the keys of one table.
type workload[K any] struct {
	// A timed build goes through all of sets. Small ones are many and all different,
	// because the branch predictor learns a repeated set and flatters it twofold.
	sets   [][]K
	absent []K
	hits   []K // as many as absent, drawn from sets[0]
	// If there are strangers, rates are measured on them. They are absent keys too, but more than are worth timing.
	strangers []K
}

// newWorkload gives sets of n keys: one, or as many as fit in work keys. It has work absent keys and work members to ask for.
func newWorkload(n, work int) workload[uint64] {
	keys := splitmix.Keys(uint64(n), work+n*max(1, work/n))
	sets := slices.Collect(slices.Chunk(keys[work:], n))
	return workload[uint64]{sets: sets, absent: keys[:work], hits: draw(sets[0], work)}
}

func draw(from []uint64, n int) []uint64 {
	random := rand.New(rand.NewPCG(1, 2))
	return mapped(make([]uint64, n), func(uint64) uint64 { return from[random.IntN(len(from))] })
}

func mapped[A, B any](from []A, f func(A) B) []B {
	to := make([]B, len(from))
	for i, a := range from {
		to[i] = f(a)
	}
	return to
}

// A keyForm makes a subject's keys from the integers that all subjects share.
type keyForm[K any] func(workload[uint64]) workload[K]

func integers(w workload[uint64]) workload[uint64] { return w }

// repeated has each key come so many times in a set of the same length, far apart.
func repeated(times int) keyForm[uint64] {
	return func(w workload[uint64]) workload[uint64] {
		sets := mapped(w.sets, func(set []uint64) []uint64 {
			return slices.Repeat(set[:(len(set)+times-1)/times], times)[:len(set)]
		})
		return workload[uint64]{sets: sets, absent: w.absent, hits: draw(sets[0], len(w.hits))}
	}
}

// text spells keys in hexadecimal, padded to a length of 16 or more.
func text[K string | []byte](length int) keyForm[K] {
	return spelt[K](func(buf []byte, key uint64) []byte { return fmt.Appendf(buf, "%0*x", length, key) })
}

// spelt gives keys that lie end to end in memory, as the lines of a file do.
func spelt[K string | []byte](appendKey func([]byte, uint64) []byte) keyForm[K] {
	spell := func(keys []uint64) []K {
		var buf []byte
		ends := mapped(keys, func(key uint64) int {
			buf = appendKey(buf, key)
			return len(buf)
		})
		all, start := K(buf), 0
		return mapped(ends, func(end int) (key K) {
			key, start = all[start:end], end
			return key
		})
	}
	return func(w workload[uint64]) workload[K] {
		return workload[K]{sets: mapped(w.sets, spell), absent: spell(w.absent), hits: spell(w.hits)}
	}
}
