package kernel

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// The pure-Go kernels, which also state what the assembly must do.
// Their callers have checked every length, so hot loops index through unsafe.

func hashGeneric(r *Rule, dst, keys []uint64) {
	rule, dst := *r, dst[:len(keys)]
	for i, key := range keys {
		dst[i] = rule.Hash(key)
	}
}

// siftGeneric lists in p.picks the indexes of the wanted hashes of a full page, and counts them.
func siftGeneric(p *Pleats) int {
	n, lo, width := uint(0), p.lo, uint64(p.width)
	for i, h := range &p.hashes {
		p.picks[n%PageLen] = uint8(i)
		n += uint((uint64(uint32(h>>32)-lo) - width - 1) >> 63)
	}
	return int(n)
}

// scatterGeneric appends each picked hash, with its value if there are any, to its window if p
// keeps that window. It stops when it needs a page and has none, and counts the picks done.
//
// It claims places and fills them in separate loops: a CPU that has seen cursors collide makes
// each load wait for the addresses of all earlier stores, so those must be at hand.
func scatterGeneric(p *Pleats, picks []uint8, values []uint32) int {
	var buffer [PageLen]uintptr
	places, ends := buffer[:len(picks)], p.ends
	span, pad, shift, first := p.span, p.pad, p.shift&63, p.first
	for k, i := range picks {
		start, _ := bits.Mul64(p.hashes[i], span)
		places[k] = uintptr((max(start, pad)-pad)>>shift - first)
	}
	const unwanted = ^uintptr(0)
	for k, window := range places {
		if window >= uintptr(len(ends)) {
			places[k] = unwanted
			continue
		}
		at := ends[window]
		if at%PageLen == 0 {
			if p.free == p.slab {
				places = places[:k]
				break
			}
			p.links[p.free], at = at, Cursor(p.free*PageLen)
			p.free++
		}
		ends[window] = at + 1
		places[k] = uintptr(p.stride)*uintptr(at/PageLen) + uintptr(at%PageLen)
	}
	words := unsafe.Pointer(unsafe.SliceData(p.words))
	for k, i := range picks[:len(places)] {
		if word := places[k]; word != unwanted {
			*(*uint64)(unsafe.Add(words, 8*word)) = p.hashes[i]
			if values != nil {
				used := word % (PageLen + PageLen/2 + pagePad)
				*(*uint32)(unsafe.Add(words, 8*(word-used+PageLen)+4*used)) = values[i]
			}
		}
	}
	return len(places)
}

// equationsGeneric appends the equations of hashes to b's wave, with slots counted from b.base.
func equationsGeneric(b *Band, hashes []uint64, values []uint32) {
	w, rule := b.wave, b.rule
	slot, lo := w.slot[w.n:][:len(hashes)], w.lo[w.n:][:len(hashes)]
	hi, result := w.hi[w.n:][:len(hashes)], w.result[w.n:][:len(hashes)]
	w.n += len(hashes)
	for i, h := range hashes {
		slot[i] = min(uint32(rule.Start(h)-b.base), w.last)
		lo[i] = h*coeffFactor | 1
	}
	if rule.kind == Homogeneous {
		return
	}
	for i, h := range hashes {
		a := h * coeffFactor
		lo[i], hi[i] = a^coeffXor|1, a
		result[i] = uint32(uint64(fingerprint(a))<<(rule.valueBits&63)) & rule.checkMask
	}
	if rule.kind == Smash {
		for i, h := range hashes {
			lo[i], hi[i] = smashCoefficients(h)
		}
	}
	if values != nil {
		for i, value := range values[:len(hashes)] {
			result[i] |= value
		}
	}
}

// byteZeros counts a byte's trailing zeros, with 0 for the byte 0. It beats the instruction
// that Go may use on any x86, and the call that it needs on some other machines.
var byteZeros = func() (zeros [256]uint8) {
	for b := 1; b < len(zeros); b++ {
		zeros[b] = uint8(bits.TrailingZeros(uint(b)))
	}
	return zeros
}()

// bandGeneric runs rounds until the wave holds at most until rows or has taken waveSteps steps,
// and counts the steps. Every row left has its first coefficient set and a slot of at most w.last.
//
// A step XORs the slot's row into the lane's and shifts out the trailing zeros. The table is only
// read, so a lane that meets an empty slot stops, and is placed after the round.
func bandGeneric(kind Kind, w *wave, rows []uint64, until int) (steps int) {
	table := unsafe.Pointer(unsafe.SliceData(rows))
	for w.n > until && steps < waveSteps {
		active := min(w.n, waveLanes)
		steps += active
		for end := active; end > 0; end -= 64 {
			if first := max(end-64, 0); kind == Homogeneous {
				w.settle64(table, end-1, w.step64(table, first, end))
			} else {
				w.settle128(table, end-1, w.step128(table, first, end))
			}
		}
	}
	return steps
}

// step64 moves up to 64 lanes. Bit i of its result is set if the i-th lane from the end stopped.
func (w *wave) step64(table unsafe.Pointer, first, end int) (stopped uint64) {
	last, slots, los := w.last, w.slot[first:end], w.lo[first:end]
	for i, slot := range slots {
		lo := los[i] ^ *(*uint64)(unsafe.Add(table, 8*uintptr(slot)))
		zeros := uint32(byteZeros[uint8(lo)])
		los[i], slots[i] = lo>>(zeros&63), min(slot+zeros, last)
		stopped = 2*stopped + uint64((zeros-1)>>31)
	}
	return stopped
}

func (w *wave) step128(table unsafe.Pointer, first, end int) (stopped uint64) {
	last, slots, los, his, results := w.last, w.slot[first:end], w.lo[first:end], w.hi[first:end], w.result[first:end]
	for i, slot := range slots {
		met := (*[3]uint64)(unsafe.Add(table, 24*uintptr(slot)))
		lo, hi := los[i]^met[0], his[i]^met[1]
		results[i] ^= uint32(met[2])
		zeros := uint32(byteZeros[uint8(lo)])
		los[i], his[i], slots[i] = lo>>(zeros&63)|hi<<1<<(^zeros&63), hi>>(zeros&63), min(slot+zeros, last)
		stopped = 2*stopped + uint64((zeros-1)>>31)
	}
	return stopped
}

// settle64 places or drops the rows of stopped lanes, and moves the wave's last row into each
// lane freed. It goes from the last lane down, so that the row moved is never one still to settle.
func (w *wave) settle64(table unsafe.Pointer, lastLane int, stopped uint64) {
	n := w.n
	for ; stopped != 0; stopped &= stopped - 1 {
		i := uint8(lastLane - bits.TrailingZeros64(stopped))
		lo, row := w.lo[i], (*uint64)(unsafe.Add(table, 8*uintptr(w.slot[i])))
		if lo&^*row&1 != 0 {
			*row = lo
		} else if w.keep(i, lo, 0, 0) {
			continue
		}
		n--
		w.lo[i], w.slot[i] = w.lo[n], w.slot[n]
	}
	w.n = n
}

func (w *wave) settle128(table unsafe.Pointer, lastLane int, stopped uint64) {
	n := w.n
	for ; stopped != 0; stopped &= stopped - 1 {
		i := uint8(lastLane - bits.TrailingZeros64(stopped))
		lo, row := w.lo[i], (*[3]uint64)(unsafe.Add(table, 24*uintptr(w.slot[i])))
		if lo&^row[0]&1 != 0 {
			row[0], row[1], row[2] = lo, w.hi[i], uint64(w.result[i])
		} else if w.keep(i, lo, w.hi[i], w.result[i]) {
			continue
		}
		n--
		w.lo[i], w.hi[i], w.slot[i], w.result[i] = w.lo[n], w.hi[n], w.slot[n], w.result[n]
	}
	w.n = n
}

// keep handles a stopped row that cannot be placed: another took its slot in the same round,
// it has more trailing zeros than a step shifts, or it is zero. It reports whether the row goes on.
func (w *wave) keep(lane uint8, lo, hi uint64, result uint32) bool {
	if lo|hi == 0 {
		w.failed = w.failed || result != 0
		w.redundant++
		return false
	}
	var zeros uint32
	w.lo[lane], w.hi[lane], zeros = normalize(lo, hi)
	w.slot[lane] = min(w.slot[lane]+zeros, w.last)
	return true
}

// solveGeneric solves the blocks in rows, the first of which is block s.left, from last to first.
func solveGeneric(s *Solver, dst []byte, rows []uint64, columns int) {
	if s.shape.Kind == Homogeneous {
		solveGeneric64(s, dst, rows, columns)
	} else {
		solveGeneric128(s, dst, rows, columns)
	}
}

// A column is one chain of dependent steps, so several go side by side.
func solveGeneric64(s *Solver, dst []byte, rows []uint64, columns int) {
	above := (*[MaxColumns / 4][4]uint64)(unsafe.Pointer(&s.above))
	var results [64]uint32
	for x := len(rows)/64 - 1; x >= 0; x-- {
		block, first := (*[64]uint64)(rows[64*x:]), (s.left+uint32(x))*64
		for i, row := range block {
			results[i] = fill(first+uint32(i), s.salt) & (uint32(row&1) - 1)
		}
		for j := 0; j < columns; j += 4 {
			z := &above[j/4]
			z0, z1, z2, z3 := z[0], z[1], z[2], z[3]
			for i := 63; i >= 0; i-- {
				row, result := block[i]>>1, uint64(results[i]>>(j&31))
				z0 = z0<<1 + (uint64(bits.OnesCount64(z0&row))^result)&1
				z1 = z1<<1 + (uint64(bits.OnesCount64(z1&row))^result>>1)&1
				z2 = z2<<1 + (uint64(bits.OnesCount64(z2&row))^result>>2)&1
				z3 = z3<<1 + (uint64(bits.OnesCount64(z3&row))^result>>3)&1
			}
			*z = [4]uint64{z0, z1, z2, z3}
			for k, segment := range z[:min(4, columns-j)] {
				binary.LittleEndian.PutUint64(dst[8*(x*columns+j+k):], segment)
			}
		}
	}
}

func solveGeneric128(s *Solver, dst []byte, rows []uint64, columns int) {
	above := (*[MaxColumns / 2][4]uint64)(unsafe.Pointer(&s.above))
	for x := len(rows)/(3*128) - 1; x >= 0; x-- {
		block := (*[128][3]uint64)(unsafe.Pointer(&rows[3*128*x]))
		for j := 0; j < columns; j += 2 {
			z := &above[j/2]
			lo0, hi0, lo1, hi1 := z[0], z[1], z[2], z[3]
			for i := 127; i >= 0; i-- {
				row := &block[i]
				result := row[2] >> (j & 31)
				lo0, hi0 = lo0<<1, hi0<<1|lo0>>63
				lo1, hi1 = lo1<<1, hi1<<1|lo1>>63
				lo0 |= (uint64(bits.OnesCount64(lo0&row[0]^hi0&row[1])) ^ result) & 1
				lo1 |= (uint64(bits.OnesCount64(lo1&row[0]^hi1&row[1])) ^ result>>1) & 1
			}
			*z = [4]uint64{lo0, hi0, lo1, hi1}
			for k, word := range z[:2*min(2, columns-j)] {
				binary.LittleEndian.PutUint64(dst[16*(x*columns+j)+8*k:], word)
			}
		}
	}
}

// dependentGeneric sets each flag byte from checkBlocks blocks of width 64; see dependentHalves.
func dependentGeneric(flags []uint8, data []byte, columns int) {
	size := 8 * checkBlocks * columns
	for g := range flags {
		flags[g] = dependentHalves(data[g*size:][:size], columns)
	}
}

// dependentHalves has bit i set if the columns are linearly dependent within the i-th 32 slots of data.
// It eliminates in both halves of a block at once.
func dependentHalves(data []byte, columns int) (flags uint8) {
	const ones, lowHalf = 1<<32 | 1, 1<<32 - 1
	var block [MaxColumns]uint64
	for half := 0; len(data) > 0; half, data = half+2, data[8*columns:] {
		for j := range block[:columns] {
			block[j] = binary.LittleEndian.Uint64(data[8*j:])
		}
		for j, v := range block[:columns] {
			lo, hi := v&lowHalf, v&^lowHalf
			if lo == 0 {
				flags |= 1 << half
			}
			if hi == 0 {
				flags |= 2 << half
			}
			pivots, rest := lo&-lo|hi&-hi, block[j+1:columns]
			for k, other := range rest {
				// A half's pivot bit is at most its top bit, so this sum carries into that and no further.
				hit := (other&pivots + ones<<31 - ones) >> 31 & ones
				rest[k] = other ^ v&(hit<<32-hit)
			}
		}
	}
	return flags
}
