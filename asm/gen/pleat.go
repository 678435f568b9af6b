package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func sift(v isa) {
	function("sift%s", v)
	groups := I32(value("PageLen") / lanes)
	p, masks := param("p", "Pleats"), AllocLocal(int(groups))
	lo, width, hashes := splat32(p.field("lo")), splat32(p.field("width")), address(p.field("hashes"))
	count("groups", groups, 1, func(g GPVirtual) {
		offset := apply(VPSUBD, v.highHalves(v.load64s(Mem{Base: hashes})), lo)
		MOVB(signs(equal32(apply(VPMINUD, offset, width), offset)).As8(), masks.Idx(g, 1))
		ADDQ(I8(8*lanes), hashes)
	})
	Store(listSetBits(masks, groups, p.field("picks")), ReturnIndex(0))
	ret()
}

// scatter is bound by its stores, each to a different cache line, so it is scalar on every CPU.
func scatter() {
	function("scatterBMI2")
	pageLen := int(value("PageLen"))
	p := param("p", "Pleats")
	pages := p.record("pages")
	picks, values := pointee(argument("picks")), pointee(argument("values"))
	ends, pool, shift := pointee(p.field("ends")), pointee(pages.field("words")), load64(p.field("shift"))

	Comment("A cursor counts PageLen words to a page; gap is what a page takes beyond that.")
	gap := spill(less(pages.field("stride"), pageLen))

	done, finish := zeroed(), newLabel("finish")
	// each emits the loop. It has a form with no padded starts and no values, as most builds need.
	each := func(general bool) {
		next, needPage, havePage := newLabel("next"), newLabel("needPage"), newLabel("havePage")
		var window, cursor GPVirtual
		loop("picks", JLT, func() {
			pick := load8(picks.Idx(done, 1))
			MOVQ(p.field("hashes").Idx(pick, 8), RDX)
			window = GP64()
			MULXQ(p.field("span"), window, window)
			if general {
				CMPQ(window, p.field("pad"))
				CMOVQCS(p.field("pad"), window)
				SUBQ(p.field("pad"), window)
			}
			SHRXQ(shift, window, window)
			SUBQ(p.field("first"), window)
			CMPQ(window, p.length("ends"))
			JCC(next)
			cursor = load32(ends.Idx(window, 4))
			TESTB(cursor.As8(), cursor.As8())
			JZ(needPage)

			place(havePage)
			after := address(Mem{Base: cursor, Disp: 1})
			MOVL(after.As32(), ends.Idx(window, 4))
			word := load64(cursor)
			SHRQ(U8(8), word)
			IMULQ(gap, word)
			ADDQ(cursor, word)
			MOVQ(RDX, pool.Idx(word, 8))
			PREFETCHT0(pool.Idx(word, 8).Offset(64))
			if general {
				TESTQ(values.Base, values.Base)
				JZ(next)
				MOVBLZX(cursor.As8(), cursor.As32())
				ADDQ(word, word)
				SUBQ(cursor, word)
				MOVL(values.Idx(pick, 4), pick.As32())
				MOVL(pick.As32(), pool.Idx(word, 4).Offset(8*pageLen))
				PREFETCHT0(pool.Idx(word, 4).Offset(8*pageLen + 64))
			}
			place(next)
			INCQ(done)
			CMPQ(done, lengthOf("picks"))
		})
		JMP(finish)

		place(needPage)
		page := load32(p.field("free"))
		CMPL(page.As32(), p.field("slab"))
		JEQ(finish)
		INCL(p.field("free"))
		MOVL(cursor.As32(), pointee(pages.field("links")).Idx(page, 4))
		IMUL3Q(I32(pageLen), page, cursor)
		Comment("Fetch the head of a page that is soon to be taken.")
		ADDQ(I8(2), page)
		IMULQ(pages.field("stride"), page)
		PREFETCHT0(pool.Idx(page, 8))
		JMP(havePage)
	}
	extras := load64(p.field("pad"))
	ORQ(values.Base, extras)
	unless(JNZ, "general", func() { each(false) })
	each(true)
	place(finish)
	Store(done, ReturnIndex(0))
	RET()
}
