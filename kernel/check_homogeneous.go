package kernel

import "encoding/binary"

// checkHomogeneous rests on this: an absent key passes if its coefficients are orthogonal to every column in
// the 64 slots from its start, which has probability 2^-rank. The 32 starts before a half block all reach
// over it, so if the columns are independent within that half, those starts need no closer look.
func (t *Table) checkHomogeneous(ranks *Ranks, first, end uint32) {
	var flags [checkGroups]uint8
	for x := first; x < end; {
		blocks := min(end-x, checkGroups*checkBlocks)
		if x < t.shape.Short {
			blocks = min(blocks, t.shape.Short-x) // a call has one number of columns
		}
		segment, columns := t.shape.block(uint64(x))
		data := t.data[8*segment:][:8*int(blocks)*columns]
		groups := int(blocks / checkBlocks)
		if columns > 0 {
			if groups > 0 {
				dependent(flags[:groups], data, columns)
			}
			if rest := int(blocks % checkBlocks); rest > 0 {
				var padded [8 * checkBlocks * MaxColumns]byte
				copy(padded[:], data[len(data)-8*rest*columns:])
				dependent(flags[groups:groups+1], padded[:], columns)
				flags[groups] &= 1<<(2*rest) - 1
				groups++
			}
			for g, halves := range flags[:groups] {
				for half := (uint64(x) + uint64(g)*checkBlocks) * 2; halves != 0; half, halves = half+1, halves>>1 {
					if halves&1 != 0 {
						t.checkHalf(ranks, half)
					}
				}
			}
		}
		x += blocks
	}
}

// checkHalf corrects ranks for those of the 32 starts before a half block that exist.
func (t *Table) checkHalf(ranks *Ranks, half uint64) {
	switch first := 32*half - 32; {
	case half == 0:
	case first == t.rule.starts-1:
		t.checkStarts(ranks, first, 1)
	default:
		t.checkStarts(ranks, first, 16)
		t.checkStarts(ranks, first+16, 16)
	}
}

// checkStarts corrects ranks for count starts, all in one block, from first on. It halves
// the range until the slots that its starts share have independent columns.
func (t *Table) checkStarts(ranks *Ranks, first, count uint64) {
	rank, columns := t.rank(first, ^uint64(0)<<count)
	switch {
	case rank == columns:
	case count > 1:
		t.checkStarts(ranks, first, count/2)
		t.checkStarts(ranks, first+count/2, count/2)
	default:
		ranks[columns]--
		// The first coefficient is always 1. If that slot adds to the rank, no key passes.
		if whole, _ := t.rank(first, ^uint64(0)); whole == rank {
			ranks[rank]++
		}
	}
}

// rank gives the rank of the columns over those of the 64 slots from start that are set in mask.
func (t *Table) rank(start, mask uint64) (rank, columns int) {
	here, next, kept := t.shape.locate(start, 6)
	columns = int(kept)
	var window [MaxColumns]uint64
	for j := range kept {
		lo, hi := binary.LittleEndian.Uint64(t.data[8*(here+j):]), binary.LittleEndian.Uint64(t.data[8*(next+j):])
		window[j] = funnel(lo, hi, start)
	}
	return columns - len(vanishing(window[:columns], mask)), columns
}
