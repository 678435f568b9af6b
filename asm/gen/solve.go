package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// What the two ways of solving share. Both work on octets: eight columns, a byte to a slot.
// The octets are independent chains over the same rows, which are rearranged once for all of them.

// A solver walks down through the rows and the solution.
type solver struct {
	form
	state   record
	rows    Mem       // just above the rows still to solve
	dst     Mem       // just above the segments still to write
	columns GPVirtual // in each block
}

func newSolver(v isa, f form) solver {
	function("solve%s%s", f.name, v)
	s := solver{form: f, state: param("s", "Solver"), columns: load64(argument("columns"))}
	s.rows = Mem{Base: address(pointee(argument("rows")).Idx(load64(lengthOf("rows")), 8))}
	s.dst = pointee(argument("dst"))
	ADDQ(lengthOf("dst"), s.dst.Base)
	return s
}

// blocks emits body for each block from last to first, with dst at the block's first segment.
func (s solver) blocks(body func()) {
	loop("block", JHI, func() {
		size := GP64()
		IMUL3Q(I32(s.width/8), s.columns, size)
		SUBQ(size, s.dst.Base)
		body()
		CMPQ(s.dst.Base, argument("dst"))
	})
	ret()
}

// octets emits body for each octet, given its first column and its part of the Solver's state.
func (s solver) octets(body func(column GPVirtual, state Mem)) {
	column, state := zeroed(), address(s.state.field("above"))
	loop("octet", JLT, func() {
		body(column, Mem{Base: state})
		ADDQ(I32(128*8), state)
		ADDQ(I8(8), column)
		CMPQ(column, s.columns)
	})
}

// columnsIn gives the number of columns in the octet that begins at column.
func (s solver) columnsIn(column Register) GPVirtual {
	n := load64(s.columns)
	SUBQ(column, n)
	atMost(n, I32(8))
	return n
}

// topFill keeps on the stack the unsalted fill of the slot just above the rows, in a ribbon without results.
func (s solver) topFill() Mem {
	slot := load32(s.state.field("left"))
	SHLQ(U8(6), slot)
	ADDQ(lengthOf("rows"), slot)
	IMULL(words(value("fillFactor")), slot.As32())
	return spill(slot)
}

// fillStep is what the unsalted fill gains over a number of slots.
func fillStep(slots int) uint32 { return uint32(slots) * uint32(value("fillFactor")) }

// salt turns unsalted fills, in 32-bit lanes, into those of kernel's fill.
func (s solver) salt(fills vec) {
	size := fills[0].Size()
	factor := func(name string) vec { return broadcast(VPBROADCASTD, words(value(name)), size) }
	fold := func(a vec, by int) vec { return xor(a, apply(VPSRLD, a, by)) }
	CMPL(s.state.field("salt"), I8(0))
	unless(JEQ, "salted", func() {
		x := fold(xor(fills, broadcast(VPBROADCASTD, s.state.field("salt"), size)), 16)
		x = fold(apply(VPMULLD, x, factor("fillMix1")), 13)
		assign(fills, fold(apply(VPMULLD, x, factor("fillMix2")), 16))
	})
}
