package kernel

import (
	"encoding/binary"
	"math/bits"
	"runtime"
	"unsafe"
)

// The pure-Go probes. Table.Reset has checked the solution's size, so they index through unsafe.

// locate gives the segments at which the blocks of a start and of its last slot begin,
// and the columns that the first keeps. Shift is the log of the width.
func (s *Shape) locate(start uint64, shift uint) (here, next, columns uint64) {
	short := uint64(int64(start>>shift-uint64(s.Short)) >> 63) // all ones or zero, with no branch
	// Short blocks and long ones each lie at even steps, and the first long block is in step with both.
	columns, origin := uint64(s.Columns)+short, uint64(s.Short)&^short
	return start>>shift*columns - origin, (start+1<<shift-1)>>shift*columns - origin, columns
}

func word(p unsafe.Pointer, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p, 8*i))[:])
}

func probeGeneric(t *Table, key uint64) (value uint32, ok bool) {
	switch {
	case len(t.data) == 0:
		return 0, t.shape.Blocks > 0
	case t.shape.Kind != Homogeneous:
		return t.evaluate128(t.rule.Hash(key))
	}
	h := t.rule.Hash(key)
	start, _ := bits.Mul64(h, t.rule.starts)
	here, next, columns := t.shape.locate(start, 6)
	return 0, t.evaluate64(here, next, columns, start, h*coeffFactor)
}

// evaluate64 reports whether every column is even. It reads a short block as if it were long,
// which is safe since a long one follows, so that its branches do not depend on the key.
func (t *Table) evaluate64(here, next, columns, start, a uint64) bool {
	data := unsafe.Pointer(unsafe.SliceData(t.data))
	p0, p1 := unsafe.Add(data, 8*here), unsafe.Add(data, 8*next)
	c0, c1 := (a|1)<<(start&63), a>>1>>(^start&63)
	j := int(t.shape.Columns) - 1
	odd := bits.OnesCount64(word(p0, j)&c0^word(p1, j)&c1) & (int(columns) - j)
	for ; j >= 2; j -= 2 {
		odd |= bits.OnesCount64(word(p0, j-1)&c0^word(p1, j-1)&c1) | bits.OnesCount64(word(p0, j-2)&c0^word(p1, j-2)&c1)
	}
	if j == 1 {
		odd |= bits.OnesCount64(word(p0, 0)&c0 ^ word(p1, 0)&c1)
	}
	runtime.KeepAlive(t)
	return odd&1 == 0
}

func (t *Table) evaluate128(h uint64) (value uint32, ok bool) {
	start, a := t.rule.Start(h), h*coeffFactor
	lo, hi := a^coeffXor|1, a
	if t.shape.Kind == Smash {
		lo, hi = smashCoefficients(h)
	}
	left, right := start&63, ^start&63
	c0, c1, c2 := lo<<left, hi<<left|lo>>1>>right, hi>>1>>right

	// The coefficients cover three of the four words in a column's two segments.
	here, next, columns := t.shape.locate(start, 7)
	data, upper := unsafe.Pointer(unsafe.SliceData(t.data)), start>>6&1
	p0, p2 := unsafe.Add(data, 16*here+8*upper), unsafe.Add(data, 16*next+8*upper)
	p1 := unsafe.Add(data, 16*here+8+(16*(next-here)-8)&-upper)
	var got uint64
	for j := 2*int(t.shape.Columns) - 2; j >= 0; j -= 2 {
		got = 2*got + uint64(bits.OnesCount64(word(p0, j)&c0^word(p1, j)&c1^word(p2, j)&c2)&1)
	}
	valueBits := t.rule.valueBits & 63
	wrong := (got ^ uint64(fingerprint(a))<<valueBits) & (1<<(columns&63) - 1) >> valueBits
	return uint32(got & (1<<valueBits - 1) & uint64(int64(wrong-1)>>63)), wrong == 0
}

// batchGeneric probes keys. Values is nil unless t is a map and the caller wants them.
// Unless reach is 0, that many bytes from the head of each key's block are fetched ahead of its probe.
func batchGeneric(t *Table, keys []uint64, values []uint32, found []bool, reach int) {
	var group [32]struct{ hash, start, here, next, columns uint64 }
	shift := uint(bits.TrailingZeros(uint(t.shape.Kind.Width())))
	for at := 0; at < len(keys); at += len(group) {
		queries := group[:min(len(group), len(keys)-at)]
		for i, key := range keys[at:][:len(queries)] {
			q := &queries[i]
			q.hash = t.rule.Hash(key)
			q.start = t.rule.Start(q.hash)
			q.here, q.next, q.columns = t.shape.locate(q.start, shift&7)
		}
		// Go has no prefetch, but these loads do not wait for each other.
		var touched byte
		for offset, last := 0, uint64(len(t.data)-1); reach > 0 && offset < reach+63; offset += 64 {
			for i := range queries {
				touched ^= t.data[min(queries[i].here<<((shift-3)&7)+uint64(min(offset, reach-1)), last)]
			}
		}
		runtime.KeepAlive(touched)

		out := found[at:][:len(queries)]
		for i := range queries {
			if q := &queries[i]; shift == 6 {
				out[i] = t.evaluate64(q.here, q.next, q.columns, q.start, q.hash*coeffFactor)
			} else if values == nil {
				_, out[i] = t.evaluate128(q.hash)
			} else {
				values[at+i], out[i] = t.evaluate128(q.hash)
			}
		}
	}
}
