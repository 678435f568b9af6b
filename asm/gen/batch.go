package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A batcher probes eight keys at a time in a pipeline: hash a group, locate its segments a turn later,
// and probe them probeLag turns from the start. No stage is so long a chain that it fills the scheduler.
//
// Each key's probe prefetches for the key fetchLead groups on. In one burst, prefetches would
// fill the CPU's miss buffers and stop it; spread out, they overlap with the arithmetic.
type batcher struct {
	prober
	table record
	ring  Mem // ringGroups located groups

	columns, valueBits Mem // the table's, widened
}

const (
	fetchLead  = 3
	probeLag   = fetchLead + 2
	ringGroups = 8
)

// The offsets of a located group's arrays.
const (
	hereAt      = 32 * iota // the word at which each key's block begins
	nextAt                  // the same for the block after, if the key needs it
	aheadHereAt             // the same two for the group fetchLead on
	aheadNextAt
	unusedAt       // how many of 32 bits are not check columns
	fingerprintsAt // at width 128
	coefficientsAt // see coefficientAt

	shortAt = fingerprintsAt // at width 64: a bit for each key whose block is short
)

func (b batcher) groupSize() int { return coefficientsAt + 2*lanes*int(b.width)/8 }

func batch(v isa, w width) {
	function("batch%d%s", w, v)
	b := batcher{prober: prober{v, w}, table: param("t", "Table")}
	b.ring = frame(ringGroups * b.groupSize())
	b.columns, b.valueBits = spill(load8(b.table.field("shape.Columns"))), spill(load8(b.table.field("rule.valueBits")))

	end := spill(address(pointee(lengthOf("keys")).Offset(probeLag * lanes)))
	count("turn", end, lanes, func(i GPVirtual) {
		// stage emits body for the group that is some turns behind, if there is one.
		stage := func(name string, behind int, body func(key GPVirtual, group Mem)) {
			key := address(Mem{Base: i, Disp: -behind * lanes})
			CMPQ(key, lengthOf("keys"))
			unless(JCC, name, func() { body(key, b.group(key, 0)) })
		}
		stage("hashed", 0, b.hash)
		stage("located", 1, b.locate)
		stage("probed", probeLag, b.probe)
	})
	ret()
}

// group is the place in the ring of the group that is some way on from a key's.
func (b batcher) group(key Register, on int) Mem {
	at := address(Mem{Base: key, Disp: on * lanes})
	ANDL(I8((ringGroups-1)*lanes), at.As32())
	IMUL3Q(I32(b.groupSize()/lanes), at, at)
	ADDQ(b.ring.Base, at)
	return Mem{Base: at}
}

// hash leaves the hashes where locate will put the coefficients.
func (b batcher) hash(key GPVirtual, group Mem) {
	keys := pointee(argument("keys")).Idx(key, 8)
	store(b.mix(b.width, b.table.record("rule"), b.load64s(keys)), group.Offset(coefficientsAt))
}

func (b batcher) locate(key GPVirtual, group Mem) {
	h := b.load64s(group.Offset(coefficientsAt))
	scaled := b.scaled(b.width, b.table.record("rule"), h)

	start, columns, short := b.highHalves(scaled), splat32(b.columns), splat32(b.table.field("shape.Short"))
	block := apply(VPSRLD, start, 5+b.words())
	isShort := apply(VPCMPGTD, short, block)
	kept := apply(VPADDD, columns, isShort)
	if b.isa == avx2 && b.width == 64 {
		MOVQ(signs(isShort), group.Offset(shortAt))
	}
	here := apply(VPSUBD, apply(VPMULLD, block, columns), apply(VPMINUD, block, short))
	next := apply(VPADDD, here, apply(ternary(VPSIGND), kept, and(start, const32(uint32(b.width-1)))))
	unused := apply(VPSUBD, const32(32), kept)
	if b.width == 128 {
		here, next, unused = apply(VPADDD, here, here), apply(VPADDD, next, next), apply(VPADDD, unused, splat32(b.valueBits))
	}
	store(here, group.Offset(hereAt))
	store(next, group.Offset(nextAt))
	store(unused, group.Offset(unusedAt))
	b.ifCold(func() {
		CMPQ(key, I8(fetchLead*lanes))
		either(JCS, "firstGroups", func() {
			behind := b.group(key, -fetchLead)
			store(here, behind.Offset(aheadHereAt))
			store(next, behind.Offset(aheadNextAt))
		}, func() { b.fetchAll(group) })
	})

	offset := and(apply(VPSRLQ, scaled, 32), b.const64(uint64(b.width-1)))
	c, fingerprints := b.coefficients(b.width, b.table.record("rule"), h)
	if b.width == 128 {
		store(fingerprints, group.Offset(fingerprintsAt))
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

func (b batcher) ifCold(body func()) {
	CMPQ(argument("reach"), I8(0))
	unless(JEQ, "hot", body)
}

// fetchAhead prefetches an octet's segments for some keys of the group fetchLead on.
// Past the last group the offsets are stale, which does no harm.
func (b batcher) fetchAhead(group, data, lastFour Mem, keys ...int) {
	b.ifCold(func() {
		for _, key := range keys {
			for _, at := range []int{aheadHereAt, aheadNextAt} {
				offset := load32(group.Offset(at + 4*key))
				PREFETCHT0(data.Idx(offset, 8))
				if b.width == 128 {
					PREFETCHT0(lastFour.Idx(offset, 8))
				}
				if at == aheadNextAt { // the first block ends where this one begins
					PREFETCHT0(lastFour.Idx(offset, 8).Offset(4*int(b.width)/8 - 1))
				}
			}
		}
	})
}

// fetchAll prefetches for one of the first groups, which have no group before them to do it.
func (b batcher) fetchAll(group Mem) {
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
	byOctets := func(prepare func(group Mem, size GPVirtual) func(data Mem) vec) {
		octet := prepare(group, b.octetSize())
		b.eachOctet(func(column GPVirtual, data Mem) {
			found, shift := octet(data), XMM()
			VMOVQ(column, shift)
			VPOR(apply(VPSLLD, found, vec{shift})[0], bits[0], bits[0])
		})
	}
	if b.isa == avx512 {
		byOctets(b.octetByCounting)
		b.answer(key, group, bits)
		return
	}
	CMPQ(b.columns, I8(4))
	either(JCS, "few", func() {
		if b.width == 64 {
			b.answerFromLanes(key, group)
		} else {
			byOctets(b.octetByFolding)
			b.answer(key, group, bits)
		}
	}, func() { b.answer(key, group, b.fewColumns(group)) })
}

// octetSize is the number of columns in each octet.
func (b batcher) octetSize() GPVirtual {
	size := load64(b.columns)
	atMost(size, I32(8))
	return size
}

// eachOctet emits body for each octet, given its first column and that column's place in block 0.
func (b batcher) eachOctet(body func(column GPVirtual, data Mem)) {
	b.octets(load64(b.columns), func(column, offset GPVirtual) {
		body(column, Mem{Base: address(pointee(b.table.field("data")).Idx(offset, 8))})
	})
}

// answer writes a group's results, given each key's column bits.
func (b batcher) answer(key GPVirtual, group Mem, bits vec) {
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

// octetByCounting is octetByFolding for AVX-512. Each key's counts are shifted into a byte
// of every word, and one transposition then gathers each key's columns.
func (b batcher) octetByCounting(group Mem, size GPVirtual) func(data Mem) vec {
	masks := wordMasks(b.width, size)
	return func(data Mem) vec {
		counts, lastFour := zero(64), b.lastFour(data, size)
		for key := range lanes {
			if key%2 == 0 {
				b.fetchAhead(group, data, lastFour, key, key+1)
			}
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
