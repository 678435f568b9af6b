package kernel

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// The constants of XXH64.
const (
	prime1 = 0x9E3779B185EBCA87
	prime2 = 0xC2B2AE3D27D4EB4F
	prime3 = 0x165667B19E3779F9
	prime4 = 0x85EBCA77C2B2AE63
	prime5 = 0x27D4EB2F165667C5
)

// sumFixedGeneric hashes len(dst) keys of one width, whose branches are all predicted.
func sumFixedGeneric(dst []uint64, data []byte, width int) {
	for i := range dst {
		dst[i], data = xxhash.Sum64(data[:width]), data[width:]
	}
}

// sumShortScalar hashes the short keys among the first len(dst), which is from minSumKeys to sumKeys.
// It sets a bit of left for each key that it did not hash, and may write anything to that key's dst.
func sumShortScalar(dst []uint64, keys keyList) (left uint64) {
	if keys.layout <= sliceHeaders {
		return sumHeaders(dst, keys.entries, int(entrySizes[keys.layout]))
	}
	var found [sumKeys]string
	data := unsafe.String(keys.data, keys.dataSize)
	for i := range dst {
		start, end := keys.layout.bounds(keys.from(i).entries)
		if uint64(start) > uint64(end) || uint64(end) > uint64(len(data)) {
			return 1<<len(dst) - 1
		}
		found[i] = data[start:end]
	}
	return sumHeaders(dst, unsafe.Pointer(&found), int(unsafe.Sizeof(found[0])))
}

// sumHeadersGeneric is sumShortScalar for strings or byte slices, stride bytes apart.
//
// XXH64 takes a short key in pieces of 16, 8, 4, 2 and 1 bytes, one for each set bit of its length.
// This lists the keys that have each piece, which takes no branch, and then goes through each list.
func sumHeadersGeneric(dst []uint64, entries unsafe.Pointer, stride int) (left uint64) {
	key := func(i uint8) string { return *(*string)(unsafe.Add(entries, int(i)*stride)) }
	// piece points to a key's piece of a size, which comes after all larger ones.
	piece := func(i uint8, size int) unsafe.Pointer {
		return unsafe.Add(unsafe.Pointer(unsafe.StringData(key(i))), len(key(i))&-(2*size))
	}
	var with [5][256]uint8 // with[b] lists the keys that have a piece of 1<<b bytes
	var counts uint64      // of each list, a byte each
	for i := range dst {
		n := uint64(len(key(uint8(i))))
		dst[i] = prime5 + n
		with[0][uint8(counts)] = uint8(i)
		with[1][uint8(counts>>8)] = uint8(i)
		with[2][uint8(counts>>16)] = uint8(i)
		with[3][uint8(counts>>24)] = uint8(i)
		with[4][uint8(counts>>32)] = uint8(i)
		short := uint64(int64(n-stripeLen) >> 63)
		counts += n & short * 0x10204081 & 0x0101010101 // moves bit b to byte b
		left |= (short + 1) << (i % sumKeys)
	}
	for _, i := range with[4][:uint8(counts>>32)] {
		p := piece(i, 16)
		dst[i] = absorbWord(absorbWord(dst[i], p), unsafe.Add(p, 8))
	}
	for _, i := range with[3][:uint8(counts>>24)] {
		dst[i] = absorbWord(dst[i], piece(i, 8))
	}
	for _, i := range with[2][:uint8(counts>>16)] {
		four := binary.LittleEndian.Uint32((*[4]byte)(piece(i, 4))[:])
		dst[i] = bits.RotateLeft64(dst[i]^uint64(four)*prime1, 23)*prime2 + prime3
	}
	for _, i := range with[1][:uint8(counts>>8)] {
		two := (*[2]byte)(piece(i, 2))
		dst[i] = absorbByte(absorbByte(dst[i], two[0]), two[1])
	}
	for _, i := range with[0][:uint8(counts)] {
		dst[i] = absorbByte(dst[i], *(*byte)(piece(i, 1)))
	}
	for i, h := range dst {
		h = (h ^ h>>33) * prime2
		h = (h ^ h>>29) * prime3
		dst[i] = h ^ h>>32
	}
	return left
}

func absorbWord(h uint64, p unsafe.Pointer) uint64 {
	h ^= bits.RotateLeft64(binary.LittleEndian.Uint64((*[8]byte)(p)[:])*prime2, 31) * prime1
	return bits.RotateLeft64(h, 27)*prime1 + prime4
}

func absorbByte(h uint64, b byte) uint64 { return bits.RotateLeft64(h^uint64(b)*prime5, 11) * prime1 }
