package kernel

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// In a standard ribbon both words of a key's coefficients, and its fingerprint, come from one word a.
// So each column puts one linear condition on a, and a start passes more keys than it should just
// when those conditions are dependent.
//
// A condition's terms are the column's fold, which is each slot XOR the slot 64 further on, from the
// start on. The column's fingerprint bit flips one of the terms, in the top byte for the first eight
// columns, in the byte below for the next eight, and so on. The terms below those bytes, but for the
// first, are plain: neighbouring starts share them. Columns that are independent in the terms
// that some starts share need no closer look at any of those starts.

// plainTerms is the number of plain terms after a start's first, for some check columns.
func plainTerms(columns int) uint64 { return uint64(63 - (columns+7)/8*8) }

const (
	// Up to this many columns, groups of starts share 32 plain terms, which a kernel can test.
	maxKernelColumns = 24
	groupStarts      = 16 // or half as many, beyond 16 columns
)

func (t *Table) checkStandard(ranks *Ranks, first, end uint32) {
	var stretches [2 * 8 * checkBlocks * maxKernelColumns * 4]byte // of at least four blocks
	var flags [checkGroups]uint8
	last := t.shape.Blocks - 1 // has one start, and no block after it
	for x := first; x < min(end, last); {
		_, kept := t.shape.block(uint64(x))
		blocks, columns := min(end, last)-x, kept-int(t.shape.ValueBits)
		if x < t.shape.Short {
			blocks = min(blocks, t.shape.Short-x) // a call has one number of columns
		}
		if columns == 0 {
			x += blocks
			continue
		}
		starts := uint64(groupStarts)
		if 16 < columns && columns <= maxKernelColumns {
			starts /= 2
		}
		flagBytes := 128 / int(starts) / 8 // for each block, with a bit for each group of starts
		size := flagBytes * 8 * checkBlocks * min(columns, maxKernelColumns)
		blocks = min(blocks, uint32(min(len(stretches)/size, len(flags)/flagBytes)))
		suspects := flags[:int(blocks)*flagBytes]
		if columns <= maxKernelColumns {
			for i := range int(blocks) {
				t.sharedStretches(stretches[i*size:][:size], uint64(x)+uint64(i), columns)
			}
			dependent(suspects, stretches[:int(blocks)*size], columns)
		} else {
			for i := range suspects {
				suspects[i] = 0xFF
			}
		}
		for i, groups := range suspects {
			for ; groups != 0; groups &= groups - 1 {
				t.checkGroup(ranks, 128*uint64(x)+starts*uint64(8*i+bits.TrailingZeros8(groups)), starts)
			}
		}
		x += blocks
	}
	if first <= last && last < end {
		t.checkStart(ranks, 128*uint64(last))
	}
}

// checkWords gives the first check column of a start's block and of the next, and the number of those columns.
func (t *Table) checkWords(start uint64) (here, next unsafe.Pointer, columns int) {
	first, second, kept := t.shape.locate(start, 7)
	data, values := unsafe.Pointer(unsafe.SliceData(t.data)), uint64(t.shape.ValueBits)
	if kept == values {
		return nil, nil, 0
	}
	return unsafe.Add(data, 16*(first+values)), unsafe.Add(data, 16*(second+values)), int(kept - values)
}

// sharedStretches writes, for each group of starts in block x, the 32 folded slots after its last start.
// They are laid out as the halves of homogeneous blocks, which is how the kernel wants them.
func (t *Table) sharedStretches(dst []byte, x uint64, columns int) {
	here, next, _ := t.checkWords(128*x + 1)
	out, stride := unsafe.Pointer(unsafe.SliceData(dst)), 8*columns
	put := func(at unsafe.Pointer, pair int, slots uint64, starts uint) {
		binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(at, pair*stride))[:], slots&(1<<32-1)|slots>>starts<<32)
	}
	for j := range columns {
		z1, z2 := word(here, 2*j+1), word(next, 2*j)
		f0, f1, f2 := word(here, 2*j)^z1, z1^z2, z2^word(next, 2*j+1)
		if at := unsafe.Add(out, 8*j); len(dst) == checkBlocks*stride {
			put(at, 0, f0>>16, 16)
			put(at, 1, funnel(f0, f1, 48), 16)
			put(at, 2, f1>>16, 16)
			put(at, 3, funnel(f1, f2, 48), 16)
		} else {
			put(at, 0, f0>>8, 8)
			put(at, 1, f0>>24, 8)
			put(at, 2, funnel(f0, f1, 40), 8)
			put(at, 3, funnel(f0, f1, 56), 8)
			put(at, 4, f1>>8, 8)
			put(at, 5, f1>>24, 8)
			put(at, 6, funnel(f1, f2, 40), 8)
			put(at, 7, funnel(f1, f2, 56), 8)
		}
	}
}

// halves gives the 64 slots of column j from a start on, and the 64 after those.
func halves(here, next unsafe.Pointer, j int, start uint64) (lo, hi uint64) {
	words := [4]uint64{word(here, 2*j), word(here, 2*j+1), word(next, 2*j), word(next, 2*j+1)}
	at := start / 64 % 2
	return funnel(words[at], words[at+1], start), funnel(words[at+1], words[at+2], start)
}

// checkGroup corrects ranks for up to 16 starts of one block, which is not the last.
func (t *Table) checkGroup(ranks *Ranks, first, count uint64) {
	here, next, columns := t.checkWords(first + 1)
	var folds [MaxColumns]uint64
	var ones uint64
	for j := range columns {
		lo, hi := halves(here, next, j, first)
		ones |= lo ^ hi
		// The top byte says which of the columns from 24 on a combination has. Their fingerprint bits
		// are the terms right after the plain ones, and the 56 slots below reach those for every start.
		folds[j] = (lo^hi)&(1<<56-1) | uint64(1)<<j>>maxKernelColumns<<56
	}
	for j := 0; j < columns && ones == 0; j++ {
		lo, hi := halves(here, next, j, first+count-1)
		ones = lo ^ hi
	}
	if ones != 0 { // in an empty stretch the terms are the fingerprint bits alone, which are independent
		t.narrow(ranks, folds[:columns], min(plainTerms(columns), 39), first, count)
	}
}

// narrow corrects ranks for count starts from first on, given their columns' folds. A combination of columns
// that has a plain term which some starts share cannot vanish at any of them. So this drops such
// combinations for all the starts, then for each four, and tries the few that are left at each start.
func (t *Table) narrow(ranks *Ranks, folds []uint64, plain, first, count uint64) {
	shared := func(offset, count uint64) uint64 { return (uint64(1)<<(plain+1) - 1) >> count << count << offset }
	var forFour, forOne [MaxColumns]uint64
	suspects := vanishing(folds, shared(0, count))
	for four := uint64(0); four < count && len(suspects) > 0; four += 4 {
		left := vanishing(forFour[:copy(forFour[:], suspects)], shared(four, 4))
		for offset := four; offset < four+4 && len(left) > 0; offset++ {
			for i, combination := range left {
				forOne[i] = combination>>offset ^ combination>>56<<32
			}
			if len(vanishing(forOne[:len(left)], 1<<40-2)) > 0 {
				t.checkStart(ranks, first+offset)
			}
		}
	}
}

// checkStart corrects ranks for one start, from its whole conditions.
func (t *Table) checkStart(ranks *Ranks, start uint64) {
	here, next, columns := t.checkWords(start)
	var basis [MaxColumns]struct{ terms, constant uint64 }
	rank, solvable := 0, true
	for j := range columns {
		lo, hi := halves(here, next, j, start)
		terms, constant := lo&^1^hi^bits.ReverseBytes64(1<<j), uint64(parity(lo&(coeffXor|1)))
		for _, b := range basis[:rank] {
			_, lowers := bits.Sub64(terms^b.terms, terms, 0)
			terms, constant = terms^b.terms&-lowers, constant^b.constant&lowers
		}
		if terms != 0 {
			basis[rank].terms, basis[rank].constant = terms, constant
			rank++
		} else if constant != 0 {
			solvable = false
		}
	}
	if ranks[columns]--; solvable {
		ranks[rank]++
	}
}
