package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A single is the probe of one key. It is one long chain, so its speed is the number of a caller's
// probes that fit in the CPU's window at once, and every instruction counts. For that reason it picks
// its own tier: a Go function in between would cost a quarter more.
type single struct {
	prober
	table        record
	coefficients []GPVirtual
	fingerprint  GPVirtual

	start, firstLong GPVirtual    // the key's start, and the first that is not in a short block
	columns          GPVirtual    // the table's
	data             Mem          // where block 0 would be, if all blocks were as long as the key's
	offsets          [2]GPVirtual // from there, of the key's block and the next, in words
}

func probe() {
	function("probe")
	Attributes(NOSPLIT)
	table := param("t", "Table")
	isTier := func(name string) { CMPB(table.field("tier"), U8(value("tier."+name))) }
	portable := newLabel("portable")
	each := func(f form) {
		s := single{table: table, prober: prober{form: f}}
		s.start, s.coefficients, s.fingerprint = equation(f, table, load64(argument("key")))
		s.locate()
		isTier("AVX2")
		unless(JNE, "avx512", func() { s.evaluate(avx2) })
		s.evaluate(avx512)
	}
	route := load8(table.field("route"))
	var bodies []func()
	for _, f := range []form{homogeneous, fitted} {
		for _, short := range []bool{false, true} {
			for _, v := range []isa{avx512, avx2} {
				want, label := value("tier."+string(v))|value("routeOctet"), newLabel("common"+f.name+string(v))
				if short {
					want |= value("routeShort")
				}
				if f.bent {
					want |= value("routeBent")
				}
				CMPB(route.As8(), U8(want))
				JEQ(label)
				bodies = append(bodies, func() {
					place(label)
					commonProbe(prober{isa: v, form: f}, table, short)
				})
			}
		}
	}
	isTier("Portable")
	JEQ(portable)
	byForm(table.record("rule"), each)
	for _, emit := range bodies {
		emit()
	}
	emitSeldom()

	place(portable)
	Instruction(&ir.Instruction{Opcode: "JMP", Operands: []Op{NewDataAddr(Symbol{Name: "·probeGeneric"}, 0)}, IsTerminal: true})
}

// commonProbe is the whole probe of a filter of width 64 with 4 to 8 columns, as most are.
// It is the general one less every step that such a filter can do without.
func commonProbe(p prober, table record, short bool) {
	s := single{table: table, prober: p}
	s.start, s.coefficients, s.fingerprint = equation(p.form, table, load64(argument("key")))
	if short {
		s.locate()
	} else {
		s.columns, s.data = load8(table.field("shape.Columns")), pointee(table.field("data"))
		s.findBlocks(s.columns)
	}
	at := s.queries()

	kept := s.columns
	if short && (p.isa == avx512 || p.results) {
		kept = s.kept()
	}
	if p.isa == avx512 {
		// The answer stays in mask registers, since general instructions that wait for it fill their scheduler.
		masks, wrong := wordMasks(64, kept), K()
		VPTESTMQ(s.const64(1)[0], s.popcounts(at(s.data), masks)[0], wrong)
		if p.results {
			expected := K()
			KMOVB(s.fingerprint.As32(), expected)
			KXORB(expected, wrong, wrong)
		}
		KTESTB(masks[0], wrong)
		finish(nil)
		return
	}
	if p.results {
		wrong := s.octet(at, s.data, s.columns)
		XORL(s.fingerprint.As32(), wrong.As32())
		BZHIL(kept.As32(), wrong.As32(), wrong.As32())
		finish(nil)
		return
	}
	odd := laneParities(s.folded(at, s.data, s.columns))
	mask := odd
	if short {
		mask = s.lanesKept()
	}
	TESTL(mask.As32(), odd.As32())
	finish(nil)
}

// locate finds the blocks of the key's first and last slot. Short blocks and long ones
// each lie at even steps, and the first long block is in step with both.
func (s *single) locate() {
	words, shift := s.width.words(), U8(5+s.width.words())
	s.columns, s.firstLong = load8(s.table.field("shape.Columns")), load32(s.table.field("shape.Short"))
	data, step := load64(s.table.field("data")), GP64()
	IMUL3Q(I32(-8*words), s.firstLong, step)
	s.data = Mem{Base: address(Mem{Base: data, Index: step, Scale: 1})}
	SHLQ(shift, s.firstLong)
	MOVQ(s.columns, step)
	CMPQ(s.start, s.firstLong)
	CMOVQCS(data, s.data.Base)
	SBBQ(I8(0), step)
	if words == 2 {
		ADDQ(step, step)
	}
	s.findBlocks(step)
}

// findBlocks sets offsets, given the words from one block to the next.
func (s *single) findBlocks(step GPVirtual) {
	s.offsets = [2]GPVirtual{load64(s.start), address(Mem{Base: s.start, Disp: int(s.width) - 1})}
	for _, offset := range s.offsets {
		SHRQ(U8(5+s.width.words()), offset)
		IMULQ(step, offset)
	}
}

// queries gives the key's query on the columns that begin at any address.
func (s single) queries() func(data Mem) query {
	var c []vec
	if s.width == 64 {
		lo, hi := GP64(), GP64()
		SHLXQ(s.start, s.coefficients[0], lo)
		SHRQ(U8(1), s.coefficients[0])
		ANDNQ(words(63), s.start, hi)
		SHRXQ(hi, s.coefficients[0], hi)
		c = []vec{s.splat64(lo), s.splat64(hi)}
	} else {
		offset := load32(s.start.As32())
		ANDL(I8(s.width-1), offset.As32())
		c = s.spread([]vec{s.splat64(s.coefficients[0]), s.splat64(s.coefficients[1])}, s.splat64(offset))
		c = []vec{apply(VPUNPCKLQDQ, c[0], c[1]), apply(VPUNPCKLQDQ, c[2], c[3])}
	}
	return func(data Mem) query {
		return query{[2]Mem{data.Idx(s.offsets[0], 8), data.Idx(s.offsets[1], 8)}, [2]vec(c)}
	}
}

// evaluate reads the columns and returns.
func (s single) evaluate(v isa) {
	s.isa = v
	at, data := s.queries(), s.data

	many, few := newLabel("many"), newLabel("few")
	CMPQ(s.columns, I8(8))
	JHI(many)
	if v == avx2 {
		CMPQ(s.columns, I8(4))
		JCS(few)
	}
	s.answer(s.kept(), s.octet(at, data, s.columns))

	place(many)
	kept, eight := s.kept(), func() GPVirtual { return load32(U32(8)) }
	bits := s.octet(at, data, eight())
	Comment("The first octet turns away nearly every absent key, unless it holds a value.")
	wrong, done := load32(bits.As32()), newLabel("absent")
	if s.results {
		valueBits := load8(s.table.field("rule.valueBits"))
		SHRXQ(valueBits, wrong, wrong)
		XORL(s.fingerprint.As32(), wrong.As32())
		SHLXQ(valueBits, wrong, wrong)
	}
	TESTB(wrong.As8(), wrong.As8())
	JNZ(done)
	s.octets(s.columns, 8, func(column, offset GPVirtual) {
		octet := s.octet(at, Mem{Base: address(data.Idx(offset, 8))}, eight())
		SHLXL(column.As32(), octet.As32(), octet.As32())
		ORL(octet.As32(), bits.As32())
	})
	s.answer(kept, bits)
	place(done)
	finish(nil)

	if v == avx2 {
		place(few)
		s.answer(s.kept(), s.columnByColumn(at(data), s.columns))
	}
}

// octet gives the bits of the columns that begin at data, of which there are 4 to 8 on AVX2.
func (s single) octet(at func(data Mem) query, data Mem, columns GPVirtual) (bits GPVirtual) {
	if s.isa == avx512 {
		counts, odd := s.popcounts(at(data), wordMasks(s.width, columns)), K()
		if s.width == 128 {
			counts = apply(VPERMQ, permutation(func(i int) int { return s.wordOf(i / 8) }), counts)
		}
		bits = GP64()
		VPTESTMQ(s.const64(1)[0], counts[0], odd)
		KMOVB(odd, bits.As32())
		return bits
	}
	order := byColumns(columns, func(columns, column int) (lane uint32) {
		for lane < 7 && s.laneColumn(int(lane), columns) != column {
			lane++
		}
		return lane
	})
	return laneParities(apply(VPERMD, order, s.folded(at, data, columns)))
}

// folded is eight's result for 4 to 8 columns.
func (s single) folded(at func(data Mem) query, data Mem, columns GPVirtual) vec {
	return s.eight(at(data), at(s.lastFour(data, columns)))
}

// laneParities gives a bit for each 32-bit lane. The product sums a lane's bytes in its top one.
func laneParities(a vec) GPVirtual {
	return signs(apply(VPMULLD, byteParities(a, 0x80), dwordTable(8, func(int) uint32 { return 0x01010101 })))
}

// lanesKept has a bit for each lane of folded's result that the key's block keeps.
func (s single) lanesKept() GPVirtual {
	lanesOfShort := byteTable(16, func(columns int) int { return int(^s.lanesOfLast(columns, 1)) })
	mask := load8(Mem{Base: address(lanesOfShort)}.Idx(s.columns, 1))
	CMPQ(s.start, s.firstLong)
	CMOVLCC(words(0xFF), mask.As32())
	return mask
}

// kept gives the number of columns in the key's block.
func (s single) kept() GPVirtual {
	kept := load64(s.columns)
	CMPQ(s.start, s.firstLong)
	SBBQ(I8(0), kept)
	return kept
}

// answer returns, given the column bits and how many of them count.
func (s single) answer(kept, bits GPVirtual) {
	if !s.results {
		BZHIL(kept.As32(), bits.As32(), bits.As32())
		finish(nil)
		return
	}
	valueBits, wrong := load8(s.table.field("rule.valueBits")), GP64()
	SHLXQ(valueBits, s.fingerprint, wrong)
	XORQ(bits, wrong)
	BZHIQ(kept, wrong, wrong)
	SHRXQ(valueBits, wrong, wrong)
	BZHIQ(valueBits, bits, bits)
	TESTQ(wrong, wrong)
	CMOVQNE(zeroed(), bits)
	finish(bits)
}

// finish returns a value, or 0 for nil, and the zero flag as ok.
func finish(value GPVirtual) {
	ok, _ := Return("ok").Resolve()
	SETEQ(ok.Addr)
	if result, _ := Return("value").Resolve(); value == nil {
		MOVL(U32(0), result.Addr)
	} else {
		MOVL(value.As32(), result.Addr)
	}
	ret()
}
