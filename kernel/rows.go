package kernel

import (
	"math/bits"
	"unsafe"
)

// MaxRows is the most slots that one Rows can stand for.
const MaxRows = 1<<31 - 128

// Rows holds the equations of a run of slots in echelon form: a slot has at most one row, whose
// first coefficient is in that slot. The order in which equations come changes the rows, but not
// which slots are filled, whether the equations contradict each other, or their solution.
type Rows struct {
	Kind  Kind
	Base  uint64   // the first slot's place in the whole ribbon
	Words []uint64 // Kind.RowWords to a slot, and zero in an empty one
}

// Len is the number of slots.
func (r *Rows) Len() int { return len(r.Words) / r.Kind.RowWords() }

// Slice gives the rows of the slots in [first, end), in the same memory.
func (r *Rows) Slice(first, end uint64) Rows {
	words := uint64(r.Kind.RowWords())
	return Rows{r.Kind, first, r.Words[(first-r.Base)*words : (end-r.Base)*words]}
}

// At gives the equation held in a slot. Its coefficients are zero if the slot is empty.
func (r *Rows) At(slot uint64) Equation {
	switch i := slot - r.Base; {
	case r.Kind.has(wide):
		row := (*[3]uint64)(r.Words[3*i:])
		return Equation{slot, row[0], row[1], uint32(row[2])}
	case r.Kind.HasResults():
		return Equation{Start: slot, Lo: r.Words[2*i], Result: uint32(r.Words[2*i+1])}
	default:
		return Equation{Start: slot, Lo: r.Words[i]}
	}
}

// Set puts an equation in the slot of its start. One that is all zero empties that slot.
func (r *Rows) Set(e Equation) {
	switch i := e.Start - r.Base; {
	case r.Kind.has(wide):
		*(*[3]uint64)(r.Words[3*i:]) = [3]uint64{e.Lo, e.Hi, uint64(e.Result)}
	case r.Kind.HasResults():
		r.Words[2*i], r.Words[2*i+1] = e.Lo, uint64(e.Result)
	default:
		r.Words[i] = e.Lo
	}
}

// FlipEmpty makes the empty slots of rows with results solve to hashes of a salt, as a [Solver] does
// for rows without. A second call with that salt undoes it, which must be before more equations come.
func (r *Rows) FlipEmpty(salt uint32) {
	if !r.Kind.HasResults() {
		return
	}
	words, size := r.Words, r.Kind.RowWords()
	for slot, at := uint32(0), 0; at < len(words); slot, at = slot+1, at+size {
		empty := words[at]&1 - 1 // all ones or zero, with no branch
		words[at+size-1] ^= uint64(fill(slot, salt)) & empty
	}
}

// FetchKeys is the most keys that one call of [Rows.Fetch] takes.
const FetchKeys = 16

// Fetch starts to bring into the cache the first rows that inserting some keys will meet.
func (r *Rows) Fetch(rule *Rule, keys []uint64) {
	var runs [FetchKeys]run
	for i, key := range keys {
		first := (rule.Start(rule.Hash(key)) - r.Base) * uint64(r.Kind.RowWords())
		runs[i] = run{(*byte)(unsafe.Pointer(&r.Words[first : first+maxRun/8][0])), maxRun - 1}
	}
	fetch(runs[:len(keys)])
}

// An Outcome is what became of an inserted equation.
type Outcome uint8

const (
	// Placed means that it filled an empty slot.
	Placed Outcome = iota
	// Redundant means that it follows from the rows.
	Redundant
	// Inconsistent means that it contradicts the rows.
	Inconsistent
)

// Insert bands one equation, and gives the slot in which its walk ended.
// That slot is the only one written, so emptying it undoes the insertion.
func (r *Rows) Insert(e Equation) (slot uint64, outcome Outcome) { return r.insert(e, false) }

// insert is Insert, and with shorten each slot passed keeps the shorter of the two rows that meet
// there. The walker then grows only by what a stored row shrinks, which bounds all walks together
// to about twice the width for each equation, whatever the keys.
func (r *Rows) insert(e Equation, shorten bool) (slot uint64, outcome Outcome) {
	// Masks stand in for the words that a kind lacks, so that a step has no branch on the kind.
	words, size, hiAt := r.Words, uint64(r.Kind.RowWords()), uint64(r.Kind&wide)
	hiMask, resultMask := -hiAt, -uint32(bit(r.Kind.HasResults()))
	start, lo, hi, result := e.Start, e.Lo, e.Hi, e.Result
	for at := (start - r.Base) * size; ; {
		metLo, metHi, metResult := words[at], words[at+hiAt]&hiMask, uint32(words[at+size-1])&resultMask
		if metLo == 0 || shorten && (hi < metHi || hi == metHi && lo < metLo) {
			words[at+size-1], words[at+hiAt], words[at] = uint64(result), hi, lo // in this order, as they may be one word
			if metLo == 0 {
				return start, Placed
			}
		}
		if lo, hi, result = lo^metLo, hi^metHi, result^metResult; lo|hi == 0 {
			if result != 0 {
				return start, Inconsistent
			}
			return start, Redundant
		}
		var zeros uint32
		lo, hi, zeros = normalize(lo, hi)
		start, at = start+uint64(zeros), at+uint64(zeros)*size
	}
}

// normalize shifts out the trailing zeros of coefficients that are not all zero.
func normalize(lo, hi uint64) (newLo, newHi uint64, zeros uint32) {
	if lo == 0 {
		lo, hi, zeros = hi, 0, 64
	}
	z := uint(bits.TrailingZeros64(lo)) & 63
	return lo>>z | hi<<1<<(63-z), hi >> z, zeros + uint32(z)
}
