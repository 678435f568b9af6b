package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A batcher probes eight keys at a time in a pipeline: hash a group, locate its segments a turn later,
// and probe them when they have had time to arrive. A Fitted ribbon's index is read in a turn between the
// first two. No stage is so long a chain that it fills the scheduler.
//
// Each key's probe prefetches for the key fetchLead groups on. In one burst, prefetches would
// fill the CPU's miss buffers and stop it; spread out, they overlap with the arithmetic.
type batcher struct {
	prober
	table record
	ring  Mem // ringGroups groups

	// The table's fields, widened.
	columns   Mem // that are probed
	stride    Mem // the columns of a block that is not short
	valueBits Mem
}

const (
	fetchLead  = 3
	ringGroups = 8
)

// The offsets of a located group's arrays.
const (
	hereAt      = 32 * iota // the word at which each key's block begins
	nextAt                  // the same for the block after, if the key needs it
	aheadHereAt             // the same two for the group fetchLead on
	aheadNextAt
	unusedAt       // how many of 32 bits are not check columns
	fingerprintsAt // if there are results
	coefficientsAt // see coefficientAt

	shortAt = fingerprintsAt // if not: a bit for each key whose block lacks the last column probed
)

// Before a group is located, its hashes wait at coefficientsAt. In a Fitted ribbon these follow them.
const (
	shardsAt    = coefficientsAt + 128 + 32*iota
	bendIndexAt // where in the bends each key's bucket is; then that bend and the next
	placesAt
	inBucketsAt
	blocksAt // for each key, two entries of the directory

	fittedGroupSize = blocksAt + 64
)

func (b batcher) groupSize() int {
	if b.bent {
		return fittedGroupSize
	}
	return coefficientsAt + 2*lanes*int(b.width)/8
}

func batch(v isa, f form) {
	function("batch%s%s", f.name, v)
	b := batcher{prober: prober{v, f}, table: param("t", "Table")}
	b.ring = frame(ringGroups * b.groupSize())
	widened := func(field string) Mem { return spill(load8(b.table.field(field))) }
	b.columns, b.stride, b.valueBits = widened("probed"), widened("shape.Columns"), widened("rule.valueBits")

	locateLag := 1
	if f.bent {
		locateLag++
	}
	probeLag := locateLag + fetchLead + 1
	end := spill(address(pointee(lengthOf("keys")).Offset(probeLag * lanes)))
	count("turn", end, lanes, func(i GPVirtual) {
		// stage emits body for the group that is some turns behind, if there is one.
		stage := func(name string, behind int, body func(key GPVirtual, group Mem)) {
			key := address(Mem{Base: i, Disp: -behind * lanes})
			CMPQ(key, lengthOf("keys"))
			unless(JCC, name, func() { body(key, b.group(key, 0)) })
		}
		stage("hashed", 0, b.hash)
		if f.bent {
			stage("indexed", 1, b.readIndex)
		}
		stage("located", locateLag, b.locate)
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

func (b batcher) hash(key GPVirtual, group Mem) {
	rule := b.table.record("rule")
	h := b.mix(b.width, rule, b.load64s(pointee(argument("keys")).Idx(key, 8)))
	store(h, group.Offset(coefficientsAt))
	if b.bent {
		shards, places, inBuckets := b.places(rule, h)
		store(shards, group.Offset(shardsAt))
		store(apply(VPADDD, apply(VPMULLD, shards, splat32(rule.field("buckets"))), bucketsOf(inBuckets)), group.Offset(bendIndexAt))
		store(places, group.Offset(placesAt))
		store(inBuckets, group.Offset(inBucketsAt))
	}
}

// readIndex gathers with general registers, which have time to spare where the vector ones have none.
func (b batcher) readIndex(_ GPVirtual, group Mem) {
	directory, bends := pointee(b.table.field("index.Directory")), pointee(b.table.field("index.Bends"))
	for key := range lanes {
		MOVQ(load64(directory.Idx(load32(group.Offset(shardsAt+4*key)), 4)), group.Offset(blocksAt+8*key))
		at, pair := group.Offset(bendIndexAt+4*key), GP32()
		MOVWLZX(bends.Idx(load32(at), 1), pair)
		MOVL(pair, at)
	}
}

// starts gives a group's starts in 32-bit lanes, and in the low bits of 64-bit ones.
func (b batcher) starts(group Mem, h vec) (narrow, widened vec) {
	rule := b.table.record("rule")
	if !b.bent {
		scaled := b.scaled(b.width, rule, h)
		return b.highHalves(scaled), apply(VPSRLQ, scaled, 32)
	}
	blocks := b.load64s(group.Offset(blocksAt))
	first := apply(VPSLLD, b.lowHalves(blocks), 6)
	last := apply(VPSUBD, apply(VPSLLD, b.highHalves(blocks), 6), apply(VPADDD, first, const32(64)))
	stored := func(at int) vec { return load(group.Offset(at), 32) }
	start := apply(VPADDD, first, bentStarts(stored(placesAt), stored(inBucketsAt), stored(bendIndexAt), last))
	start = apply(VPMINUD, start, apply(VPSUBD, splat32(rule.field("starts")), const32(1)))
	return start, b.widen(start)
}

func (b batcher) locate(key GPVirtual, group Mem) {
	h := b.load64s(group.Offset(coefficientsAt))
	start, offset := b.starts(group, h)
	offset = and(offset, b.const64(uint64(b.width-1)))

	stride, short := splat32(b.stride), splat32(b.table.field("shape.Short"))
	block := apply(VPSRLD, start, 5+b.words())
	kept := apply(VPADDD, stride, apply(VPCMPGTD, short, block))
	if b.isa == avx2 && !b.results {
		MOVQ(signs(apply(VPSUBD, kept, splat32(b.columns))), group.Offset(shortAt))
	}
	here := apply(VPSUBD, apply(VPMULLD, block, stride), apply(VPMINUD, block, short))
	next := apply(VPADDD, here, apply(ternary(VPSIGND), kept, and(start, const32(uint32(b.width-1)))))
	unused := apply(VPSUBD, const32(32), apply(VPMINUD, kept, splat32(b.columns)))
	if b.width == 128 {
		here, next = apply(VPADDD, here, here), apply(VPADDD, next, next)
	}
	if b.results {
		unused = apply(VPADDD, unused, splat32(b.valueBits))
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

	c, fingerprints := b.coefficients(b.form, b.table.record("rule"), h)
	if b.results {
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
	CMPB(argument("cold"), U8(0))
	unless(JEQ, "hot", body)
}

// fetchAhead prefetches an octet's segments for some keys of the group fetchLead on.
// Past the last group the offsets are stale, which does no harm.
func (b batcher) fetchAhead(group, data, lastFour Mem, keys ...int) {
	b.ifCold(func() {
		end := lastFour.Offset(4*int(b.width)/8 - 1)
		for _, key := range keys {
			here, next := load32(group.Offset(aheadHereAt+4*key)), load32(group.Offset(aheadNextAt+4*key))
			for _, offset := range []GPVirtual{here, next} {
				PREFETCHT0(data.Idx(offset, 8))
				if b.width == 128 {
					PREFETCHT0(lastFour.Idx(offset, 8))
				}
			}
			PREFETCHT0(end.Idx(next, 8))
		}
		Comment("With every column probed, the first block ends where the next begins.")
		CMPQ(load64(b.columns), b.stride)
		unless(JEQ, "whole", func() {
			for _, key := range keys {
				PREFETCHT0(end.Idx(load32(group.Offset(aheadHereAt+4*key)), 8))
			}
		})
	})
}

// fetchAll prefetches for one of the first groups, which have no group before them to do it.
func (b batcher) fetchAll(group Mem) {
	size := GP64()
	IMUL3Q(I32(b.width/8), b.columns, size)
	count("offsets", I8(2*lanes), 1, func(i GPVirtual) { // those at hereAt, and then at nextAt
		line := address(pointee(b.table.field("data")).Idx(load32(group.Offset(hereAt).Idx(i, 4)), 8))
		last := address(Mem{Base: line, Index: size, Scale: 1, Disp: -1})
		loop("line", JCS, func() {
			PREFETCHT0(Mem{Base: line})
			ADDQ(I8(64), line)
			CMPQ(line, last)
		})
		PREFETCHT0(Mem{Base: last})
	})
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
		if !b.results {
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
	if b.results {
		checks = xor(apply(VPSRLVD, bits, splat32(b.valueBits)), group.Offset(fingerprintsAt))
	}
	ok := equal32(apply(VPSLLVD, checks, group.Offset(unusedAt)), zero(32))
	writeFound(key, signs(ok))
	if b.results {
		values := pointee(argument("values"))
		TESTQ(values.Base, values.Base)
		unless(JZ, "noValues", func() {
			store(notAnd(apply(VPSLLVD, ok, splat32(b.valueBits)), and(bits, ok)), values.Idx(key, 4))
		})
	}
}

// writeFound writes the low byte of passed, which has a bit for each key of a group.
func writeFound(key, passed GPVirtual) {
	group := load64(key)
	SHRQ(U8(3), group)
	MOVB(passed.As8(), pointee(argument("found")).Idx(group, 1))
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
