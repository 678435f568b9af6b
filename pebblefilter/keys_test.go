package pebblefilter

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/cockroachdb/pebble/v2"
)

const keyLen = 16

// A keySet is random keys, end to end, as they are in a block of a table.
type keySet []byte

func randomKeys(seed uint64, n int) keySet {
	source, keys := rand.NewPCG(seed, 0), make([]byte, 0, n*keyLen)
	for len(keys) < n*keyLen {
		keys = binary.LittleEndian.AppendUint64(keys, source.Uint64())
	}
	return keys
}

func (s keySet) len() int { return len(s) / keyLen }

func (s keySet) at(i int) []byte { return s[i*keyLen:][:keyLen] }

func (s keySet) slice(first, n int) keySet { return s[first*keyLen:][:n*keyLen] }

func (s keySet) addTo(w pebble.FilterWriter) {
	for i := range s.len() {
		w.AddKey(s.at(i))
	}
}

// block builds a filter as Pebble does for a table.
func (s keySet) block(p pebble.FilterPolicy) []byte {
	w := p.NewWriter(pebble.TableFilter)
	s.addTo(w)
	return w.Finish(nil)
}

// passRate is the share of the keys that a block passes.
func (s keySet) passRate(p pebble.FilterPolicy, block []byte) float64 {
	passed := 0
	for i := range s.len() {
		if p.MayContain(pebble.TableFilter, block, s.at(i)) {
			passed++
		}
	}
	return float64(passed) / float64(s.len())
}

// measure gives a policy's mean bits a key and false-positive rate, over some tables of n keys.
func measure(p pebble.FilterPolicy, tables, n, probes int) (bitsPerKey, rate float64) {
	for table := range tables {
		keys := randomKeys(uint64(table), n+probes)
		block := keys.slice(0, n).block(p)
		bitsPerKey += float64(8*len(block)) / float64(n)
		rate += keys.slice(n, probes).passRate(p, block)
	}
	return bitsPerKey / float64(tables), rate / float64(tables)
}
