package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// finishAVX512 answers for a filter, and leaves a map to evaluate.
func (s single) finishAVX512() {
	at := s.reader()
	if !s.results || s.short != nil { // a map has no short blocks
		s.answerInMasks(at)
		return
	}
	testRoute(s.route, "routeMap")
	fork(JNZ, "map", func() { s.answerInMasks(at) }, func() { s.evaluate(at) })
}

// answerInMasks keeps the bits of a filter's columns in mask registers, and returns.
func (s single) answerInMasks(at reader) {
	kept, fingerprint := K(), s.fingerprint()
	KMOVB(s.keptMask(), kept)
	loaded := []OpmaskVirtual{kept}
	if s.width == 128 {
		loaded = wordMasks(s.width, s.columns())
	}
	// mismatches has a bit for each column of an octet that does not give the key's result.
	mismatches := func(data Mem, result GPVirtual) OpmaskVirtual {
		bits := s.octetInMask(at(data), loaded)
		if s.results {
			expected := K()
			KMOVB(result.As32(), expected)
			KXORB(expected, bits, bits)
		}
		return bits
	}
	wrong := mismatches(s.data, fingerprint)
	testRoute(s.route, "routeMany")
	unless(JNZ, "many", func() {
		KTESTB(kept, wrong)
		finish(nil)
	})

	Comment("The first octet turns away nearly every absent key.")
	KORTESTB(wrong, wrong)
	unless(JNZ, "absent", func() {
		s.octets(s.kept(), 8, func(column, offset GPVirtual) {
			result := GP64()
			if s.results {
				SHRXQ(column, fingerprint, result)
			}
			KORB(mismatches(Mem{Base: address(s.data.Idx(offset, 8))}, result), wrong, wrong)
		})
		KORTESTB(wrong, wrong)
	})
	finish(nil)
}

// octetInMask gives the bits of an octet's columns.
func (s single) octetInMask(q query, masks []OpmaskVirtual) OpmaskVirtual {
	counts, odd := s.popcounts(q, masks), K()
	if s.width == 128 {
		counts = apply(VPERMQ, permutation(func(i int) int { return s.wordOf(i / 8) }), counts)
	}
	VPTESTMQ(s.const64(1)[0], counts[0], odd)
	return odd
}
