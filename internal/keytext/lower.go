package keytext

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/pleatfilter/ribbon/kernel"
)

const highBits = 0x80 * everyByte

// LowerASCII copies src to dst, which may be src itself, with A to Z in lower case and all other
// bytes as they are. It reports whether all are ASCII, in which case strings.ToLower does the same.
func LowerASCII(dst, src []byte) (isASCII bool) {
	dst = dst[:len(src)]
	var seen uint64
	if len(src) < 8 {
		for i, c := range src {
			dst[i], seen = byte(lowerWord(uint64(c))), seen|uint64(c)
		}
		return seen&highBits == 0
	}
	// The last word overlaps the one before it. It is loaded first, so that the load does not wait for a store.
	lastAt := len(src) - 8
	last := binary.LittleEndian.Uint64(src[lastAt:])
	for i := 0; i < lastAt; i += 8 {
		w := binary.LittleEndian.Uint64(src[i : i+8])
		binary.LittleEndian.PutUint64(dst[i:i+8], lowerWord(w))
		seen |= w
	}
	binary.LittleEndian.PutUint64(dst[lastAt:], lowerWord(last))
	return (seen|last)&highBits == 0
}

// lowerWord lowers eight bytes at once. The first sum sets the high bit of each byte from A up, and the second
// that of each byte beyond Z. What is left marks the capitals, and shifted down it is the bit that lowers them.
func lowerWord(w uint64) uint64 {
	low := w &^ highBits
	capitals := (low + (0x80-'A')*everyByte) &^ (low + (0x80-'Z'-1)*everyByte) &^ w & highBits
	return w | capitals>>2
}

// SumLower gives the XXH64 of strings.ToLower of text. That makes U+FFFD of each byte that is not valid UTF-8.
func SumLower(text []byte) uint64 {
	var lowered [64]byte
	if len(text) <= len(lowered) && LowerASCII(lowered[:], text) {
		return xxhash.Sum64(lowered[:len(text)])
	}
	return sumLowerInPieces(text)
}

func sumLowerInPieces(text []byte) uint64 {
	const pieceLen = 128
	var lowered [3*pieceLen + utf8.UTFMax]byte // a byte may become three, and the last rune may end beyond the piece
	var digest xxhash.Digest
	digest.Reset()
	for len(text) > 0 {
		n := min(len(text), pieceLen)
		piece := lowered[:n]
		if !LowerASCII(piece, text[:n]) {
			piece, n = appendLower(lowered[:0], text, n)
		}
		digest.Write(piece)
		text = text[n:]
	}
	return digest.Sum64()
}

// appendLower appends in lower case the runes that begin in text[:n], and gives the bytes that they took in text.
func appendLower(dst, text []byte, n int) (_ []byte, read int) {
	for read < n {
		r, size := utf8.DecodeRune(text[read:])
		dst, read = utf8.AppendRune(dst, unicode.ToLower(r)), read+size
	}
	return dst, read
}

// SumLowerAll sets each dst[i] to the SumLower of keys[i], and gives that much of dst.
// It gathers short keys in a buffer, where they are lowered together and hashed as a batch.
func SumLowerAll[K string | []byte](dst []uint64, keys []K) []uint64 {
	const groupKeys, longestKey = 64, 64
	var text [groupKeys * longestKey / 2]byte
	var spans [groupKeys]kernel.Span
	for done := 0; done < len(keys); {
		n, end, hasLong := 0, 0, false
		for _, key := range keys[done:min(done+groupKeys, len(keys))] {
			start := end
			if len(key) > longestKey {
				hasLong = true
			} else if end+len(key) <= len(text) {
				end += copy(text[end:], key)
			} else {
				break
			}
			spans[n] = kernel.Span{Start: uint32(start), End: uint32(end)}
			n++
		}
		isASCII := LowerASCII(text[:], text[:end])
		kernel.SumSpans(dst[done:], text[:end], spans[:n])
		for i := 0; i < n && (hasLong || !isASCII); i++ {
			if key, held := keys[done+i], text[spans[i].Start:spans[i].End]; len(key) > longestKey || !LowerASCII(held, held) {
				dst[done+i] = SumLower(bytesOf(key))
			}
		}
		done += n
	}
	return dst[:len(keys)]
}

// bytesOf gives a key's own bytes, which must not be written to.
func bytesOf[K string | []byte](key K) []byte {
	return Bytes(*(*string)(unsafe.Pointer(&key))) // a slice begins as a string does, with a pointer and a length
}
