// Package hashed answers a batch of queries whose keys must be hashed first.
package hashed

import (
	"iter"

	"github.com/pleatfilter/ribbon/kernel"
)

// Keys are hashed onto the stack, which Go clears first, so a short batch takes a short buffer.
const ShortBatch, LongBatch = 16, 512

// ProbeAll is the table's ProbeAll for n keys of any type. For each piece of the batch it yields the
// index of the first key, and room for the piece's hashes. It probes them when the loop's body has ended:
//
//	for at, hashes := range hashed.ProbeAll(table, len(keys), nil, found) {
//		pleat.HashStrings(hashes, keys[at:at+len(hashes)])
//	}
//
// It is an iterator because the compiler inlines those, which keeps the buffer on the stack.
// It does not take the keys, because whatever is passed to yield would move to the heap.
func ProbeAll(table *kernel.Table, n int, values []uint32, found []bool) iter.Seq2[int, []uint64] {
	return func(yield func(int, []uint64) bool) {
		var buffer []uint64
		if n <= ShortBatch {
			buffer = make([]uint64, ShortBatch)
		} else {
			buffer = make([]uint64, LongBatch)
		}
		for at := 0; at < n; at += LongBatch {
			hashes := buffer[:min(n-at, LongBatch)]
			if !yield(at, hashes) {
				return
			}
			table.ProbeAll(hashes, values[min(at, len(values)):], found[at:]) // nil values stay nil
		}
	}
}
