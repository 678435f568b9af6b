package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func sift(v isa) {
	function("sift%s", v)
	groups := I32(value("PageLen") / lanes)
	p, masks := param("p", "Pleats"), AllocLocal(int(groups)+8)
	lo, width, hashes := splat32(p.field("lo")), splat32(p.field("width")), address(p.field("hashes"))
	ahead := load64(p.field("ahead"))
	count("groups", groups, 1, func(g GPVirtual) {
		offset := apply(VPSUBD, v.highHalves(v.load64s(Mem{Base: hashes})), lo)
		MOVB(signs(equal32(apply(VPMINUD, offset, width), offset)).As8(), masks.Idx(g, 1))
		PREFETCHT0(Mem{Base: ahead})
		ADDQ(I8(24), ahead) // about this loop's share of the time; hash fetches the rest
		ADDQ(I8(8*lanes), hashes)
	})
	Store(listSetBits(masks, groups, p.field("picks")), ReturnIndex(0))
	ret()
}

// scatter is bound by its stores, each to a different cache line, so AVX-512 has no form of its own.
//
// It is three loops. Cursors collide often enough that the CPU makes their loads wait for the addresses
// of all earlier stores, so the loop that moves them must have every address at hand.
func scatter() {
	function("scatterAVX2")
	p, picks, n := param("p", "Pleats"), pointee(argument("picks")), load64(lengthOf("picks"))
	places := frame(8 * int(value("PageLen"))) // for each pick its window, and then its cursor
	Comment("A whole page has its picks in order, and most rules can take them eight at a time.")
	unusual := load64(p.field("span"))
	SHRQ(U8(32), unusual)
	ORQ(address(Mem{Base: n, Disp: -int(value("PageLen"))}), unusual)
	either(JNZ, "unusual", func() { findPageWindows(p, places, n) }, func() { findWindows(p, picks, places, n) })
	n = claimPlaces(p, places, n)
	Store(n, ReturnIndex(0))
	Comment("If a load below ever overtook one of those stores, the CPU would learn to hold it back too.")
	LFENCE()
	TESTQ(n, n)
	unless(JZ, "written", func() {
		values := pointee(argument("values"))
		TESTQ(values.Base, values.Base)
		either(JNZ, "values", func() { writePlaces(p, picks, places, n, nil) }, func() { writePlaces(p, picks, places, n, &values) })
	})
	RET()
}

func findPageWindows(p record, places Mem, n GPVirtual) {
	shift, first := apply(VPADDQ, avx2.splat64(p.field("shift")), avx2.const64(32)), avx2.splat64(p.field("first"))
	count("windows", n, lanes, func(i GPVirtual) {
		scaled := avx2.scaled(128, p.record("rule"), avx2.load64s(p.field("hashes").Idx(i, 8)))
		store(apply(VPSUBQ, apply(VPSRLVQ, scaled, shift), first), places.Idx(i, 8))
	})
	VZEROUPPER()
}

func findWindows(p record, picks, places Mem, n GPVirtual) {
	shift, first := load64(p.field("shift")), load64(p.field("first"))
	MOVQ(p.field("span"), RDX)
	count("window", n, 1, func(i GPVirtual) {
		window := GP64()
		MULXQ(p.field("hashes").Idx(load8(picks.Idx(i, 1)), 8), window, window)
		CMPQ(window, p.field("pad"))
		CMOVQCS(p.field("pad"), window)
		SUBQ(p.field("pad"), window)
		SHRXQ(shift, window, window)
		SUBQ(first, window)
		MOVQ(window, places.Idx(i, 8))
	})
}

// claimPlaces moves on each window's cursor, and counts the picks done.
// A pick's place is the new cursor, or 0 if p does not keep its window.
func claimPlaces(p record, places Mem, n GPVirtual) (done GPVirtual) {
	ends, windows, cursor := pointee(p.field("ends")), load64(p.length("ends")), GP64()
	claimed, unwanted, needPage, havePage := newLabel("claimed"), newLabel("unwanted"), newLabel("needPage"), newLabel("havePage")
	finish := newLabel("finish")
	count("claim", n, 1, func(i GPVirtual) {
		done = i
		window := load64(places.Idx(i, 8))
		CMPQ(window, windows)
		JCC(unwanted)
		MOVL(ends.Idx(window, 4), cursor.As32())
		TESTB(cursor.As8(), cursor.As8())
		JZ(needPage)
		place(havePage)
		INCL(cursor.As32())
		MOVL(cursor.As32(), ends.Idx(window, 4))
		place(claimed)
		MOVQ(cursor, places.Idx(i, 8))
	})
	JMP(finish)

	place(unwanted)
	XORL(cursor.As32(), cursor.As32())
	JMP(claimed)

	place(needPage)
	page := load32(p.field("free"))
	CMPL(page.As32(), p.field("slab"))
	JEQ(finish)
	INCL(p.field("free"))
	MOVL(cursor.As32(), pointee(p.field("pages.links")).Idx(page, 4))
	IMUL3Q(I32(value("PageLen")), page, cursor)
	IMULQ(p.field("pages.stride"), page)
	PREFETCHT0(pointee(p.field("pages.words")).Idx(page, 8))
	JMP(havePage)
	place(finish)
	return done
}

// writePlaces writes the picks' hashes, and their values if there are any.
func writePlaces(p record, picks, places Mem, n GPVirtual, values *Mem) {
	pool, stride := pointee(p.field("pages.words")), load64(p.field("pages.stride"))
	SHLQ(U8(3), stride)
	count("write", n, 1, func(i GPVirtual) {
		page := load64(places.Idx(i, 8))
		SUBQ(I8(1), page)
		unless(JCS, "unwanted", func() {
			pick, used := load8(picks.Idx(i, 1)), GP64()
			MOVBLZX(page.As8(), used.As32())
			SHRL(U8(8), page.As32())
			IMULQ(stride, page)
			ADDQ(pool.Base, page)
			head := Mem{Base: page}
			MOVQ(load64(p.field("hashes").Idx(pick, 8)), head.Idx(used, 8))
			PREFETCHT0(head.Idx(used, 8).Offset(64))
			if values != nil {
				at := head.Idx(used, 4).Offset(8 * int(value("PageLen")))
				MOVL(load32(values.Idx(pick, 4)).As32(), at)
				PREFETCHT0(at.Offset(64))
			}
		})
	})
}
