package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"github.com/pleatfilter/ribbon/pleat"
)

// Keys are hashed this many at a time, as a query engine takes a column, so their hashes stay in cache.
const columnBatch = 1024

// stringRace asks a filter of some size about n strings of mixed length, of which some are members.
func stringRace(size, n, shortest, longest int) (race, error) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := make([]string, max(size, n))
	for i, text := 0, string(randomBytes(longest*len(keys))); i < len(keys); i++ {
		length := shortest + random.IntN(longest-shortest+1)
		keys[i], text = text[:length], text[length:]
	}
	filter, err := pleat.BuildStrings(keys[:size], pleat.Options{})
	var hashes [columnBatch]uint64
	name := fmt.Sprintf("ContainsStringBatch, %d to %d bytes", shortest, longest)
	return newRace(name, 1.5, 2.5, n, columnBatch, func(found []bool, at int) {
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
	return newRace(fmt.Sprintf("HashFixed, %d bytes", width), 2, 3, n, columnBatch, func(hashes []uint64, at int) {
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
	words, err := stringRace(size, n, 3, 23)
	if err != nil {
		return err
	}
	paths, err := stringRace(size, n, 20, 120)
	if err != nil {
		return err
	}
	return b.printRaces(commas(size)+" keys", []race{words, paths, fixedRace(16, n), fixedRace(20, n), fixedRace(32, n)})
}
