package kernel

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// The pure-Go kernels, which also state what the assembly must do.
// Their callers have checked every length, so hot loops index through unsafe.

func hashGeneric(r *Rule, dst, keys []uint64) {
	dst = dst[:len(keys)]
	if r.kind != RocksDB {
		mixAll(dst, keys, r.seed)
		return
	}
	for i, key := range keys {
		dst[i] = r.Hash(key)
	}
}

// mixAll is kept out of its callers, which have no registers to spare for its constants.
//
//go:noinline
func mixAll(dst, keys []uint64, seed uint64) {
	for i, key := range keys[:len(dst)] {
		dst[i] = mix(key + seed)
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

// byteMasks has a byte of ones for each set bit of its index.
var byteMasks = func() (masks [256]uint64) {
	for b := range masks {
		for i := range 8 {
			masks[b] |= uint64(b>>i&1) * 0xFF << (8 * i)
		}
	}
	return masks
}()

// picked XORs together, a word at a time, the bytes of z that the set bits of coefficients pick.
func picked(coefficients uint64, z *[4]uint64) uint64 {
	return byteMasks[uint8(coefficients)]&z[0] ^ byteMasks[uint8(coefficients>>8)]&z[1] ^
		byteMasks[uint8(coefficients>>16)]&z[2] ^ byteMasks[uint8(coefficients>>24)]&z[3]
}

// solveGeneric solves the blocks in rows, the first of which is block s.left, from last to first.
// It takes eight columns at a time, as a byte to a slot and a word to a group of eight slots.
func solveGeneric(s *Solver, dst []byte, rows []uint64, columns int) {
	groups, groupWords := s.shape.Kind.Width()/8, 8*s.shape.Kind.RowWords()
	for x := len(rows)/(groups*groupWords) - 1; x >= 0; x-- {
		for first := 0; first < columns; first += 8 {
			z := s.above[first/8][:] // this block's groups, then those of the block above
			copy(z[groups:], z[:groups])
			segments := dst[(x*columns+first)*groups:][:min(8, columns-first)*groups]
			for g := groups - 1; g >= 0; g-- {
				group, above := rows[(x*groups+g)*groupWords:], (*[4][4]uint64)(unsafe.Pointer(&z[g+1]))
				if s.shape.Kind == Homogeneous {
					z[g] = solveGroup64((*[8]uint64)(group), above, (s.left+uint32(x))*64+8*uint32(g), s.salt, uint(first))
				} else {
					z[g] = solveGroup128((*[24]uint64)(group), above, uint(first))
				}
				for at, byColumn := g, transpose(z[g]); at < len(segments); at, byColumn = at+groups, byColumn>>8 {
					segments[at] = uint8(byColumn)
				}
			}
		}
	}
}

func solveGroup64(rows *[8]uint64, above *[4][4]uint64, slot, salt uint32, column uint) (z uint64) {
	for i := uint32(7); i < 8; i-- {
		row := rows[i]
		beyond, result := row>>(8-i), fill(slot+i, salt)>>(column&31)&(uint32(row&1)-1)
		z = substitute(z, row, picked(beyond, &above[0])^picked(beyond>>32, &above[1])^uint64(uint8(result)))
	}
	return z
}

func solveGroup128(rows *[24]uint64, above *[4][4]uint64, column uint) (z uint64) {
	for i := uint32(7); i < 8; i-- {
		lo, hi, result := rows[3*i], rows[3*i+1], rows[3*i+2]>>(column&31)
		near, far := lo>>(8-i)|hi<<(56+i), hi>>(8-i)
		z = substitute(z, lo, picked(near, &above[0])^picked(near>>32, &above[1])^picked(far, &above[2])^picked(far>>32, &above[3])^result&0xFF)
	}
	return z
}

// substitute shifts the next slot's byte into a group's, given its row and what the groups above add.
func substitute(z, row, sum uint64) uint64 {
	sum ^= byteMasks[uint8(row>>1)] & z
	sum ^= sum >> 32
	sum ^= sum >> 16
	return z<<8 | uint64(uint8(sum^sum>>8))
}

// transpose flips an 8x8 matrix of bits, by swapping ever larger squares across its diagonal.
func transpose(m uint64) uint64 {
	swap := func(mask uint64, by uint) {
		differing := (m ^ m>>by) & mask
		m ^= differing ^ differing<<by
	}
	swap(0x00AA00AA00AA00AA, 7)
	swap(0x0000CCCC0000CCCC, 14)
	swap(0x00000000F0F0F0F0, 28)
	return m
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
