package pleat

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/pleatfilter/ribbon/internal/hashed"
	"github.com/pleatfilter/ribbon/kernel"
)

// An Exact is a static set that gives the right answer for every key that it was built from: true for
// the members, and false for the others. If 1.5% of those keys are members, it takes about a byte for each member.
//
// A key that was on neither side gets an arbitrary answer, though always the same one. If 1.5% of the known keys
// are members, about 1.5% of the unknown ones get true. So a set that was built with no others gives true for every key.
//
// It is immutable and safe for many goroutines, as a [Filter] is. No query allocates. The zero Exact is the empty set.
type Exact struct {
	// One side is called marked: the members, or the others if the set is inverted.
	// A key is on that side if it passes the filter and its mark is 1.
	filter kernel.Table // of the marked side; if it is absent, every key passes
	marks  kernel.Table // a map that gives one bit for every known key that passes
	exactHeader
	data []byte // the saved form, which the tables read; nil in the zero Exact
}

// Contains reports whether a key is a member. The answer is right for every key that the set was built from.
func (e *Exact) Contains(key uint64) bool {
	if e.hasFilter() && !e.filter.Contains(key) {
		return e.inverted
	}
	mark, _ := e.marks.Probe(key)
	return e.answer(mark)
}

func (e *Exact) answer(mark uint32) bool { return (mark != 0) != e.inverted }

// ContainsString is Contains(HashString(key)), of the key in lower case if the KeyKind is [Lowercase].
func (e *Exact) ContainsString(key string) bool { return e.Contains(e.keyKind.hashString(key)) }

// ContainsBytes is [Exact.ContainsString] for bytes.
func (e *Exact) ContainsBytes(key []byte) bool { return e.Contains(e.keyKind.hashBytes(key)) }

// ContainsBatch is as [Filter.ContainsBatch].
func (e *Exact) ContainsBatch(keys []uint64, out []bool) {
	needRoom(len(keys), len(out))
	switch {
	case len(keys) < 8:
		for i, key := range keys {
			out[i] = e.Contains(key)
		}
	case e.hasFilter():
		e.answerByFilterAndMarks(keys, out)
	default:
		e.answerByMarks(keys, out)
	}
}

// markKeys is the number of keys whose marks are read together.
const markKeys = 128

// answerByMarks answers for keys that are known to pass the filter.
func (e *Exact) answerByMarks(keys []uint64, out []bool) {
	var marks [markKeys]uint32
	var unused [markKeys / 8]byte
	for at := 0; at < len(keys); at += markKeys {
		group := keys[at:min(at+markKeys, len(keys))]
		e.marks.ProbeBits(group, marks[:], unused[:])
		for i, mark := range marks[:len(group)] {
			out[at+i] = e.answer(mark)
		}
	}
}

// answerByFilterAndMarks gathers the keys that pass the filter, which are usually few, so that their marks too are read
// in batches. The table's Select could gather them, but a buffer for its indexes slows either short batches or long ones.
func (e *Exact) answerByFilterAndMarks(keys []uint64, out []bool) {
	var (
		passed  [4096 / 8]byte
		group   [markKeys]uint64
		indexes [markKeys]uint16
		answers [markKeys]bool
	)
	for len(keys) > 0 {
		n, gathered := min(len(keys), 8*len(passed)), 0
		clear(passed[n/64*8:]) // whole words are read below
		e.filter.ProbeBits(keys[:n], nil, passed[:])
		setAll(out[:n], e.inverted)
		for first := 0; first < n; first += 64 {
			for word := binary.LittleEndian.Uint64(passed[first/8:]); word != 0; word &= word - 1 {
				i := first + bits.TrailingZeros64(word)
				group[gathered], indexes[gathered] = keys[i], uint16(i)
				gathered++
			}
			if gathered > markKeys-64 || first+64 >= n {
				e.answerByMarks(group[:(gathered+7)&^7], answers[:]) // whole eights are faster, and the extra answers are ignored
				for k, i := range indexes[:gathered] {
					out[i] = answers[k]
				}
				gathered = 0
			}
		}
		keys, out = keys[n:], out[n:]
	}
}

// setAll gives every element of out a value, many times as fast as a loop would. Out must not be empty.
func setAll(out []bool, value bool) {
	if !value {
		clear(out)
		return
	}
	out[0] = true
	for done := 1; done < len(out); done *= 2 {
		copy(out[done:], out[:done])
	}
}

// ContainsStringBatch is [Exact.ContainsBatch] for strings.
func (e *Exact) ContainsStringBatch(keys []string, out []bool) {
	needRoom(len(keys), len(out))
	var hashes [hashed.LongBatch]uint64
	for at := 0; at < len(keys); at += len(hashes) {
		e.ContainsBatch(e.keyKind.hashStrings(hashes[:], keys[at:min(at+len(hashes), len(keys))]), out[at:])
	}
}

// ContainsBytesBatch is [Exact.ContainsBatch] for byte slices.
func (e *Exact) ContainsBytesBatch(keys [][]byte, out []bool) {
	needRoom(len(keys), len(out))
	var hashes [hashed.LongBatch]uint64
	for at := 0; at < len(keys); at += len(hashes) {
		e.ContainsBatch(e.keyKind.hashByteSlices(hashes[:], keys[at:min(at+len(hashes), len(keys))]), out[at:])
	}
}

// Len is the number of distinct members, or the largest int if there are more.
func (e *Exact) Len() int { return saturate(e.members) }

// Size is the length of the saved form in bytes. The form in memory is about the same.
func (e *Exact) Size() int { return int(e.savedSize()) }

// KeyKind says how the keys were given.
func (e *Exact) KeyKind() KeyKind { return e.keyKind }

// String describes the set in a line.
func (e *Exact) String() string {
	return fmt.Sprintf("exact set: %d members, %d bytes", e.members, e.Size())
}
