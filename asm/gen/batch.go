package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A batcher probes eight keys at a time in a pipeline: hash a group, locate its segments a turn later,
// prefetch them a turn after that, and probe them batchLead turns from the start. Cache misses are thus
// in flight all the time, and no stage is so long a chain that it fills the CPU's scheduler.
type batcher struct {
	prober
	table record
	ring  Mem // ringGroups located groups

	columns, valueBits Mem // the table's, widened
}

const (
	batchLead  = 6
	ringGroups = 8
)

// The offsets of a located group's arrays.
const (
	hereAt         = 32 * iota // the word at which each key's block begins
	nextAt                     // the same for the block after, if the key needs it
	unusedAt                   // how many of 32 bits are not check columns
	fingerprintsAt             // at width 128
	coefficientsAt             // see coefficientAt
)

func (b batcher) groupSize() int { return coefficientsAt + 2*lanes*int(b.width)/8 }

func batch(v isa, w width) {
	function("batch%d%s", w, v)
	b := batcher{prober: prober{v, w}, table: param("t", "Table")}
	b.ring = frame(ringGroups * b.groupSize())
	b.columns, b.valueBits = spill(load8(b.table.field("shape.Columns"))), spill(load8(b.table.field("rule.valueBits")))

	end := spill(address(pointee(lengthOf("keys")).Offset(batchLead * lanes)))
	count("turn", end, lanes, func(i GPVirtual) {
		// stage emits body for the group that is some turns behind, if there is one.
		stage := func(name string, behind int, body func(key GPVirtual, group Mem)) {
			key := address(Mem{Base: i, Disp: -behind * lanes})
			CMPQ(key, lengthOf("keys"))
			unless(JCC, name, func() {
				group := load64(key)
				ANDL(I8((ringGroups-1)*lanes), group.As32())
				IMUL3Q(I32(b.groupSize()/lanes), group, group)
				ADDQ(b.ring.Base, group)
				body(key, Mem{Base: group})
			})
		}
		CMPQ(argument("reach"), I8(0))
		unless(JEQ, "hot", func() { stage("prefetched", 2, b.prefetch) })
		stage("hashed", 0, b.hash)
		stage("located", 1, b.locate)
		stage("probed", batchLead, b.probe)
	})
	ret()
}

// hash leaves the hashes where locate will put the coefficients.
func (b batcher) hash(key GPVirtual, group Mem) {
	keys := pointee(argument("keys")).Idx(key, 8)
	store(b.mix(b.width, b.table.record("rule"), b.load64s(keys)), group.Offset(coefficientsAt))
}

func (b batcher) locate(_ GPVirtual, group Mem) {
	h := b.load64s(group.Offset(coefficientsAt))
	scaled := b.scaled(b.table.record("rule"), h)

	start, columns, short := b.highHalves(scaled), splat32(b.columns), splat32(b.table.field("shape.Short"))
	block := apply(VPSRLD, start, 5+b.words())
	kept := apply(VPADDD, columns, apply(VPCMPGTD, short, block))
	here := apply(VPSUBD, apply(VPMULLD, block, columns), apply(VPMINUD, block, short))
	next := apply(VPADDD, here, apply(ternary(VPSIGND), kept, and(start, const32(uint32(b.width-1)))))
	unused := apply(VPSUBD, const32(32), kept)
	if b.width == 128 {
		here, next, unused = apply(VPADDD, here, here), apply(VPADDD, next, next), apply(VPADDD, unused, splat32(b.valueBits))
	}
	store(here, group.Offset(hereAt))
	store(next, group.Offset(nextAt))
	store(unused, group.Offset(unusedAt))

	offset := and(apply(VPSRLQ, scaled, 32), b.const64(uint64(b.width-1)))
	c := b.coefficients(b.width, h)
	if b.width == 128 {
		store(b.fingerprints(c[1]), group.Offset(fingerprintsAt))
	}
	for part := range offset { // one register at a time, or AVX2 would run out
		var words []vec
		for _, word := range c {
			words = append(words, word[part:part+1])
		}
		if words = b.spread(words, offset[part:part+1]); b.width == 128 {
			words = []vec{
				apply(VPUNPCKLQDQ, words[0], words[1]), apply(VPUNPCKHQDQ, words[0], words[1]),
				apply(VPUNPCKLQDQ, words[2], words[3]), apply(VPUNPCKHQDQ, words[2], words[3]),
			}
		}
		for i, word := range words {
			store(word, group.Offset(coefficientsAt+64*i+32*part))
		}
	}
}

// coefficientAt is the offset of a key's coefficients for its block (0) or the next (1).
// At width 128 they are pairs of words: the even keys' pairs, then the odd keys'.
func (b batcher) coefficientAt(key, block int) int {
	if b.width == 64 {
		return coefficientsAt + 64*block + 8*key
	}
	return coefficientsAt + 128*block + 64*(key%2) + 16*(key/2)
}

func (b batcher) prefetch(_ GPVirtual, group Mem) {
	for first := 0; first < lanes; first += 4 {
		var offsets []GPVirtual
		for key := first; key < first+4; key++ {
			offsets = append(offsets, load32(group.Offset(hereAt+4*key)))
		}
		fetch := func(from Mem) {
			for _, offset := range offsets {
				PREFETCHT0(from.Idx(offset, 8))
			}
		}
		line := pointee(b.table.field("data"))
		end := load64(argument("reach"))
		ADDQ(line.Base, end)
		loop("line", JCS, func() {
			fetch(line)
			ADDQ(I8(64), line.Base)
			CMPQ(line.Base, end)
		})
		fetch(Mem{Base: end, Disp: -1})
	}
}

// query gives a key's query on the segments that begin at data.
func (b batcher) query(group Mem, key int, data Mem) (q query) {
	for block, at := range []int{hereAt, nextAt} {
		q.segments[block] = data.Idx(load32(group.Offset(at+4*key)), 8)
		c := group.Offset(b.coefficientAt(key, block))
		switch {
		case b.width == 64:
			q.coefficients[block] = b.splat64(c)
		case b.isa == avx512:
			q.coefficients[block] = broadcast(VBROADCASTI64X2, c, 64)
		default:
			q.coefficients[block] = vec{YMM()}
			VBROADCASTI128(c, q.coefficients[block][0])
		}
	}
	return q
}

func (b batcher) probe(key GPVirtual, group Mem) {
	bits := zero(32)
	octets := func() {
		size := load64(b.columns)
		atMost(size, I32(8))
		octet := map[isa]func(Mem, GPVirtual) func(Mem) vec{avx2: b.octetByFolding, avx512: b.octetByCounting}[b.isa](group, size)
		b.octets(load64(b.columns), func(column, offset GPVirtual) {
			data, shift := address(pointee(b.table.field("data")).Idx(offset, 8)), XMM()
			found := octet(Mem{Base: data})
			VMOVQ(column, shift)
			VPOR(apply(VPSLLD, found, vec{shift})[0], bits[0], bits[0])
		})
	}
	if b.isa == avx512 {
		octets()
	} else {
		CMPQ(b.columns, I8(4))
		either(JCS, "few", octets, func() { assign(bits, b.fewColumns(group)) })
	}

	checks := bits
	if b.width == 128 {
		checks = xor(apply(VPSRLVD, bits, splat32(b.valueBits)), group.Offset(fingerprintsAt))
	}
	ok := equal32(apply(VPSLLVD, checks, group.Offset(unusedAt)), zero(32))
	ones := apply(VPSRLD, ok, 31)
	ones = apply(VPACKSSDW, low(ones), high(ones))
	VMOVQ(apply(VPACKSSWB, ones, ones)[0], pointee(argument("found")).Idx(key, 1))
	if b.width == 128 {
		values := pointee(argument("values"))
		TESTQ(values.Base, values.Base)
		unless(JZ, "noValues", func() {
			store(notAnd(apply(VPSLLVD, ok, splat32(b.valueBits)), and(bits, ok)), values.Idx(key, 4))
		})
	}
}

// fewColumns gives each key's bits when there are fewer than four columns.
func (b batcher) fewColumns(group Mem) vec {
	bits, data, columns := AllocLocal(4*lanes), pointee(b.table.field("data")), load64(b.columns)
	for key := range lanes {
		MOVL(b.columnByColumn(b.query(group, key, data), columns).As32(), bits.Offset(4*key))
	}
	return load(bits, 32)
}

// octetByFolding prepares for octets of a size, and gives the emitter of one octet's bits for
// eight keys. With no population count, it halves each column's bits while merging two keys into
// one register, so that the later steps of a parity serve four keys at once.
func (b batcher) octetByFolding(group Mem, size GPVirtual) func(data Mem) vec {
	weights := byColumns(size, func(columns, lane int) uint32 { return 0x01010101 << b.laneColumn(lane, columns) })
	IMUL3Q(I32(b.width/8), size, size)
	return func(data Mem) vec {
		lastFour := address(data.Idx(size, 1).Offset(-4 * int(b.width) / 8))
		one := func(key int) vec {
			first := b.query(group, key, data)
			last := first
			last.segments[0].Base, last.segments[1].Base = lastFour, lastFour
			return b.eight(first, last)
		}
		two := func(key int) vec { // 16 bits of each column, the first key's low
			x, y := one(key), one(key+2)
			crossed := apply(quaternary(VPBLENDW), y, x, 0xAA)
			return xor(apply(quaternary(VPBLENDW), x, y, 0xAA), apply(VPSHUFB, crossed, byteTable(32, func(i int) int { return i%16 ^ 2 })))
		}
		four := func(key int) vec { // a byte for each key, holding the column's bit in its place
			x, y := two(key), two(key+1)
			x, y = xor(x, apply(VPSRLW, x, 8)), xor(y, apply(VPSLLW, y, 8))
			return and(byteParities(apply(quaternary(VPBLENDVB), x, y, const32(0xFF00FF00)), 0xFF), weights)
		}
		x, y := four(0), four(4)
		all := or(blend(x, y, 0xF0), apply(quaternary(VPERM2I128), x, y, 0x21))
		all = or(all, apply(VPSHUFD, all, swapHalves))
		all = or(all, apply(VPSRLQ, all, 32))
		return apply(VPSHUFB, all, dwordTable(8, func(key int) uint32 { return 0x80808000 | uint32(key%4) }))
	}
}

// octetByCounting is octetByFolding for AVX-512. Each key's counts are shifted into a byte
// of every word, and one transposition then gathers each key's columns.
func (b batcher) octetByCounting(group Mem, size GPVirtual) func(data Mem) vec {
	masks := wordMasks(b.width, size)
	return func(data Mem) vec {
		counts := zero(64)
		for key := range lanes {
			counts = apply(VPSHRDQ, counts, b.popcounts(b.query(group, key, data), masks), 8)
		}
		byKey := apply(VPERMB, load(byteTable(64, func(i int) int { return 8*b.wordOf(i%8) + i/8 }), 64), counts)
		odd, bits, bytes := K(), GP64(), XMM()
		VPTESTMB(b.const64(0x0101010101010101)[0], byKey[0], odd)
		KMOVQ(odd, bits)
		VMOVQ(bits, bytes)
		return broadcast(VPMOVZXBD, bytes, 32)
	}
}
