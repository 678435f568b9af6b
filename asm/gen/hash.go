package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// From keys to equations, as in kernel's Rule.

func isKind(rule record, kind string) { CMPB(rule.field("kind"), U8(value(kind))) }

// byKind emits what most kinds do, and what one kind of width 128 does instead.
func byKind(w width, rule record, kind string, usual, special func()) {
	if w == 64 {
		usual()
		return
	}
	isKind(rule, kind)
	either(JEQ, "is"+kind, usual, special)
}

// mix hashes eight keys.
func (v isa) mix(w width, rule record, keys vec) (h vec) {
	seed := v.splat64(rule.field("seed"))
	byKind(w, rule, "RocksDB", func() {
		fold := func(a vec) vec { return xor(a, apply(VPSRLQ, a, 33)) }
		h = fold(v.times(fold(v.times(fold(apply(VPADDQ, keys, seed)), value("mixFactor1"))), value("mixFactor2")))
	}, func() { assign(h, v.times(xor(keys, seed), value("rocksDBFactor"))) })
	return h
}

// scaled gives lanes whose high halves are the hashes' starts. It is exact below 2^32 starts.
func (v isa) scaled(w width, rule record, h vec) (scaled vec) {
	product := func(starts vec) vec {
		carry := apply(VPSRLQ, apply(VPMULUDQ, h, starts), 32)
		return apply(VPADDQ, apply(VPMULUDQ, apply(VPSRLQ, h, 32), starts), carry)
	}
	starts, pad := v.splat64(rule.field("starts")), value("smashPad")
	byKind(w, rule, "Smash", func() { scaled = product(starts) }, func() {
		padded, highPad := product(apply(VPADDQ, starts, v.const64(2*pad))), v.const64(pad<<32)
		last := apply(VPSLLQ, apply(VPSUBQ, starts, v.const64(1)), 32)
		assign(scaled, apply(VPMINUD, apply(VPSUBD, apply(VPMAXUD, padded, highPad), highPad), last))
	})
	return scaled
}

// coefficients gives the words of the hashes' coefficients, low word first,
// and at width 128 their fingerprints, in 32-bit lanes.
func (v isa) coefficients(w width, rule record, h vec) (c []vec, fingerprints vec) {
	a := v.times(h, value("coeffFactor"))
	if w == 64 {
		return []vec{or(a, v.const64(1))}, nil
	}
	fingerprints = apply(VPSHUFB, v.highHalves(a), byteTable(32, func(i int) int { return i%16 ^ 3 }))
	var lo vec
	byKind(w, rule, "Smash", func() { lo = xor(a, v.const64(value("coeffXor"))) }, func() {
		for i := range h { // one register at a time, or AVX2 would run out
			p, q := value("smashFactor1"), value("smashFactor2")
			assign(lo[i:i+1], xor(v.timesHigh(h[i:i+1], p), v.times(h[i:i+1], q)))
			assign(a[i:i+1], xor(v.timesHigh(h[i:i+1], q), v.times(h[i:i+1], p)))
		}
	})
	return []vec{or(lo, v.const64(1)), a}, fingerprints
}

func hash(v isa) {
	function("hash%s", v)
	rule, dst, keys := param("r", "Rule"), pointee(argument("dst")), pointee(argument("keys"))
	count("keys", load64(lengthOf("keys")), lanes, func(i GPVirtual) {
		// A page's worth ahead, since the hardware stops at each page of memory.
		PREFETCHT0(keys.Idx(i, 8).Offset(8 * int(value("PageLen"))))
		store(v.mix(128, rule, v.load64s(keys.Idx(i, 8))), dst.Idx(i, 8))
	})
	ret()
}

func equations(v isa) {
	function("equations%s", v)
	b := param("b", "Band")
	rule, wave := b.record("rule"), recordAt(load64(b.field("wave")), "wave")
	hashes, values, n := pointee(argument("hashes")), pointee(argument("values")), load64(wave.field("n"))
	valueBits := spill(load8(rule.field("valueBits")))

	each := func(w width) {
		count("hashes", load64(lengthOf("hashes")), lanes, func(i GPVirtual) {
			h := v.load64s(hashes.Idx(i, 8))
			slot := apply(VPSUBD, v.highHalves(v.scaled(w, rule, h)), splat32(b.field("base")))
			store(apply(VPMINUD, slot, splat32(wave.field("last"))), wave.field("slot").Idx(n, 4))
			c, fingerprints := v.coefficients(w, rule, h)
			store(c[0], wave.field("lo").Idx(n, 8))
			if w == 128 {
				store(c[1], wave.field("hi").Idx(n, 8))
				result := and(apply(VPSLLVD, fingerprints, splat32(valueBits)), splat32(rule.field("checkMask")))
				TESTQ(values.Base, values.Base)
				unless(JZ, "noValues", func() { VPOR(values.Idx(i, 4), result[0], result[0]) })
				store(result, wave.field("result").Idx(n, 4))
			}
			ADDQ(I8(lanes), n)
		})
	}
	isKind(rule, "Homogeneous")
	either(JNE, "wide", func() { each(64) }, func() { each(128) })
	MOVQ(n, wave.field("n"))
	ret()
}

// equation is the scalar form of all the above, for one key. The fingerprint is in the low
// 32 bits of its register, and there is none at width 64.
func equation(w width, rule record, key GPVirtual) (start GPVirtual, coefficients []GPVirtual, fingerprint GPVirtual) {
	h, by := key, load32(U32(33))
	times := func(r Register, constant string) { IMULQ(words(value(constant)), r) }
	fold := func() {
		shifted := GP64()
		SHRXQ(by, h, shifted)
		XORQ(shifted, h)
	}
	byKind(w, rule, "RocksDB", func() {
		ADDQ(rule.field("seed"), h)
		fold()
		times(h, "mixFactor1")
		fold()
		times(h, "mixFactor2")
		fold()
	}, func() {
		XORQ(rule.field("seed"), h)
		times(h, "rocksDBFactor")
	})
	if w == 64 {
		start = highProduct(rule.field("starts"), h)
		times(h, "coeffFactor")
		ORQ(I8(1), h)
		return start, []GPVirtual{h}, nil
	}

	fingerprint = load64(h)
	times(fingerprint, "coeffFactor")
	lo, hi := GP64(), GP64()
	byKind(w, rule, "Smash", func() {
		start = highProduct(rule.field("starts"), h)
		MOVQ(fingerprint, hi)
		MOVQ(fingerprint, lo)
		XORQ(words(value("coeffXor")), lo)
	}, func() {
		pad, starts := int(value("smashPad")), pointee(rule.field("starts"))
		MOVQ(less(highProduct(h, address(starts.Offset(2*pad))), pad), start)
		atMost(start, address(starts.Offset(-1)))
		qLo, qHi := GP64(), GP64()
		MOVQ(h, RDX)
		MULXQ(words(value("smashFactor1")), hi, lo)
		MULXQ(words(value("smashFactor2")), qLo, qHi)
		XORQ(qLo, lo)
		XORQ(qHi, hi)
	})
	ORQ(I8(1), lo)
	BSWAPQ(fingerprint)
	return start, []GPVirtual{lo, hi}, fingerprint
}
