package lines

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"
	"strconv"

	"github.com/pleatfilter/ribbon/kernel"
)

// trim drops spaces and tabs, which around a number or a digest mean nothing.
func trim(line []byte) []byte { return bytes.Trim(line, " \t") }

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

func (b *Batch) parseText() {
	kernel.SumSpans(b.Keys, b.text, b.spans)
	for _, s := range b.spans {
		if isSpace(b.text[s.Start]) || isSpace(b.text[s.End-1]) {
			b.Padded++
		}
	}
}

func (b *Batch) parseIntegers() {
	for i, s := range b.spans {
		line := b.text[s.Start:s.End]
		key, ok := plainDecimal(line)
		if !ok {
			var err error
			if key, err = strconv.ParseUint(string(trim(line)), 10, 64); err != nil {
				b.refuse(i, s.Start, fmt.Errorf("%s is not a decimal integer from 0 to 2^64-1", excerpt(line)))
				return
			}
		}
		b.Keys[i] = key
	}
}

// plainDecimal reads one or more digits, eight at a time and several times as fast as strconv.
// It gives up on anything else, or if there are not eight bytes to load.
func plainDecimal(digits []byte) (value uint64, ok bool) {
	const each = 0x0101010101010101
	if cap(digits) < 8 {
		return 0, false
	}
	var bad uint64
	for n := (len(digits)-1)&7 + 1; len(digits) > 0; digits, n = digits[n:], 8 {
		// The shift drops what follows a short first group, and gives it leading zeros.
		w := (binary.LittleEndian.Uint64(digits[:8]) ^ '0'*each) << ((64 - 8*n) & 63)
		bad |= (w | (w + 6*each)) & (0xF0 * each) // some byte is over 9

		// Join neighbours into numbers of two digits, then four, then eight.
		w = (w*10 + w>>8) & 0x00FF00FF00FF00FF
		w = (w*100 + w>>16) & 0x0000FFFF0000FFFF
		w = (w*1e4 + w>>32) & 0xFFFFFFFF

		high, low := bits.Mul64(value, 1e8)
		sum, carry := bits.Add64(low, w, 0)
		value, bad = sum, bad|high|carry
	}
	return value, bad == 0
}

// parseDigests decodes all before it hashes any, since loading a word from bytes just stored stalls.
func (b *Batch) parseDigests() {
	b.digests, b.ends = resize(b.digests, len(b.text)/2), append(b.ends[:0], 0)
	end := 0
	for i, s := range b.spans {
		line := b.text[s.Start:s.End]
		n, err := hex.Decode(b.digests[end:], line)
		if err != nil {
			n, err = hex.Decode(b.digests[end:], trim(line))
		}
		if err != nil {
			cause := "characters other than 0-9, a-f and A-F"
			if err == hex.ErrLength {
				cause = "an odd number of digits"
			}
			b.refuse(i, s.Start, fmt.Errorf("%s is not a hex digest: it has %s", excerpt(line), cause))
			break
		}
		end += n
		b.ends = append(b.ends, int32(end))
	}
	kernel.SumOffsets(b.Keys, b.digests, b.ends)
}

// excerpt quotes as much of a line as suits a message.
func excerpt(line []byte) string {
	const most = 80
	if len(line) > most {
		return strconv.Quote(string(line[:most])) + "..."
	}
	return strconv.Quote(string(line))
}
