package kernel

import (
	"encoding/binary"
	"math/bits"
)

const (
	checkBlocks = 4   // blocks that share a byte of flags, one bit for each half
	checkGroups = 128 // bytes of flags in one call of a kernel
)

// Check corrects ranks, which begin as the shape's, for what the blocks in [first, end) of a
// Homogeneous or Standard solution really hold. The corrections of several ranges add up, with wrap-around.
//
// A Standard solution takes fifty times as long, and needs it only when keys crowd a start.
func (t *Table) Check(ranks *Ranks, first, end uint32) {
	switch {
	case t.shape.Kind > Standard || first > end || end > t.shape.Blocks:
		panic("kernel: not a range of blocks that can be checked")
	case t.shape.Kind == Homogeneous:
		t.checkHomogeneous(ranks, first, end)
	default:
		for start := 128 * uint64(first); start < min(128*uint64(end), t.rule.starts); start++ {
			t.checkStandard(ranks, start)
		}
	}
}

// checkStandard corrects ranks for one start. Both the coefficients and the fingerprint are
// affine in one word, so each column is one linear condition on that word.
func (t *Table) checkStandard(ranks *Ranks, start uint64) {
	here, next, columns := t.shape.locate(start, 7)
	var basis [MaxColumns]struct{ terms, constant uint64 }
	rank, solvable := 0, true
	for j := uint64(t.shape.ValueBits); j < columns; j++ {
		var words [4]uint64
		for i := range uint64(4) {
			words[i] = binary.LittleEndian.Uint64(t.data[16*([2]uint64{here, next}[i/2]+j)+i%2*8:])
		}
		at, bit := start/64%2, j-uint64(t.shape.ValueBits)
		lo, hi := funnel(words[at], words[at+1], start), funnel(words[at+1], words[at+2], start)
		terms, constant := lo&^1^hi^bits.ReverseBytes64(1<<bit), uint64(bits.OnesCount64(lo&(coeffXor|1))%2)
		for _, b := range basis[:rank] {
			if terms^b.terms < terms {
				terms, constant = terms^b.terms, constant^b.constant
			}
		}
		if terms != 0 {
			basis[rank].terms, basis[rank].constant = terms, constant
			rank++
		} else if constant != 0 {
			solvable = false
		}
	}
	if ranks[columns-uint64(t.shape.ValueBits)]--; solvable {
		ranks[rank]++
	}
}

// funnel gives the 64 bits from bit start%64 of lo on, which run into hi.
func funnel(lo, hi, start uint64) uint64 { return lo>>(start%64) | hi<<1<<(63-start%64) }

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
			if rest := blocks % checkBlocks; rest > 0 && groups > 0 { // overlap the last whole group
				dependent(flags[groups:groups+1], data[len(data)-8*checkBlocks*columns:], columns)
				flags[groups] >>= 2 * (checkBlocks - rest)
				groups++
			} else if rest > 0 {
				flags[0], groups = dependentHalves(data, columns), 1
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
		window[j] = funnel(lo, hi, start) & mask
	}
	return eliminate(window[:columns]), columns
}

// eliminate gives the rank of vectors, and overwrites them.
func eliminate(vectors []uint64) (rank int) {
	for j, v := range vectors {
		if v == 0 {
			continue
		}
		rank++
		pivot, rest := v&-v, vectors[j+1:]
		for k, other := range rest {
			if other&pivot != 0 {
				other ^= v
			}
			rest[k] = other
		}
	}
	return rank
}
