package lines

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"

	"github.com/pleatfilter/ribbon/pleat"
)

// errBlank marks a line of only spaces and tabs, which around a number or a digest mean nothing.
var errBlank = errors.New("blank line")

func trim(line []byte) []byte { return bytes.Trim(line, " \t") }

// integerKey reads a decimal uint64.
func integerKey(line []byte) (uint64, error) {
	if key, ok := plainDecimal(line); ok {
		return key, nil
	}
	if line = trim(line); len(line) == 0 {
		return 0, errBlank
	}
	key, err := strconv.ParseUint(string(line), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is not a decimal integer from 0 to 2^64-1", excerpt(line))
	}
	return key, nil
}

// plainDecimal reads digits eight at a time, several times as fast as strconv. It gives up on anything else.
func plainDecimal(digits []byte) (value uint64, ok bool) {
	const (
		largest = "18446744073709551615"
		each    = 0x0101010101010101
	)
	if len(digits) >= len(largest) && (len(digits) > len(largest) || string(digits) > largest) {
		return 0, false
	}
	for ; len(digits) >= 8; digits = digits[8:] {
		w := binary.LittleEndian.Uint64(digits) ^ '0'*each
		if (w|(w+6*each))&(0xF0*each) != 0 { // some byte is over 9
			return 0, false
		}
		// Join neighbours into numbers of two digits, then four, then eight.
		w = (w*10 + w>>8) & 0x00FF00FF00FF00FF
		w = (w*100 + w>>16) & 0x0000FFFF0000FFFF
		value = value*1e8 + (w*1e4+w>>32)&0xFFFFFFFF
	}
	for _, c := range digits {
		if c -= '0'; c > 9 {
			return 0, false
		}
		value = value*10 + uint64(c)
	}
	return value, true
}

// hexKey hashes a digest, which it decodes into scratch.
func hexKey(line []byte, scratch *[]byte) (uint64, error) {
	if len(*scratch) < len(line) {
		*scratch = make([]byte, len(line))
	}
	n, err := hex.Decode(*scratch, line)
	if err == nil {
		return pleat.HashBytes((*scratch)[:n]), nil
	}
	switch trimmed := trim(line); {
	case len(trimmed) == 0:
		return 0, errBlank
	case len(trimmed) < len(line):
		return hexKey(trimmed, scratch)
	case err == hex.ErrLength:
		return 0, fmt.Errorf("%s is not a hex digest: it has an odd number of digits", excerpt(line))
	}
	return 0, fmt.Errorf("%s is not a hex digest: it has characters other than 0-9, a-f and A-F", excerpt(line))
}

// excerpt quotes as much of a line as suits a message.
func excerpt(line []byte) string {
	const most = 80
	if len(line) > most {
		return strconv.Quote(string(line[:most])) + "..."
	}
	return strconv.Quote(string(line))
}
