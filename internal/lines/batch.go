package lines

import (
	"bytes"
	"errors"
	"math/bits"
	"slices"

	"github.com/pleatfilter/ribbon/kernel"
	"github.com/pleatfilter/ribbon/pleat"
)

const (
	maxLine = 1 << 20
	mark    = "\ufeff" // a byte-order mark, which begins a line wherever files were joined
)

var (
	errNUL  = errors.New("a NUL byte: the file is compressed, binary, or UTF-16 with no byte-order mark")
	errCR   = errors.New(`a carriage return inside the line: lines must end in LF or CRLF (if this is text, try tr '\r' '\n')`)
	errLong = errors.New("the line is longer than 1 MiB")
)

// A Batch is consecutive lines of one input, without the blank ones.
type Batch struct {
	Input  int      // the input's index
	Bytes  int      // how much of it was read for this batch
	Keys   []uint64 // one for each line: its number, or the hash of its text or digest
	Padded int      // text keys with a space or tab at either end

	text    []byte
	spans   []span // one for each key
	lines   int    // before the bad one, blank lines included
	err     error  // what is wrong with the bad one
	digests []byte
	ends    []int32 // of each digest
	bits    []byte
	parsed  chan struct{}
}

// A span is where a line is in the text, without its marks and its line end.
type span = kernel.Span

// parse finds the keys of the text, up to its first bad line. Splitting first lets
// each key's work overlap the next's, without waiting for the search for its line end.
func (b *Batch) parse(kind pleat.KeyKind) {
	b.spans, b.Padded, b.err = b.spans[:0], 0, nil
	b.lines = bytes.Count(b.text, []byte("\n"))
	b.split(kind != pleat.Text)
	b.Keys = resize(b.Keys, len(b.spans))
	switch kind {
	case pleat.Integers:
		b.parseIntegers()
	case pleat.Hex:
		b.parseDigests()
	default:
		b.parseText()
	}
	b.Keys = b.Keys[:len(b.spans)]
}

// split finds the lines that are not blank. If trimmed, spaces and tabs are blank too.
func (b *Batch) split(trimmed bool) {
	text := b.text
	// Most text needs no second look at each line.
	plain := len(text) <= maxLine && bytes.IndexByte(text, 0) < 0 && bytes.IndexByte(text, '\r') < 0
	for start, next := 0, 0; start < len(text); start = next {
		next = start + bytes.IndexByte(text[start:], '\n') + 1
		line := text[start : next-1]
		if !plain {
			if len(line) > 0 && line[len(line)-1] == '\r' {
				line = line[:len(line)-1]
			}
			if err := check(line); err != nil {
				b.refuse(len(b.spans), uint32(start), err)
				return
			}
		}
		for len(line) >= len(mark) && string(line[:len(mark)]) == mark {
			line, start = line[len(mark):], start+len(mark)
		}
		if blank := len(line) == 0 || trimmed && isSpace(line[0]) && len(trim(line)) == 0; !blank {
			b.spans = append(b.spans, span{Start: uint32(start), End: uint32(start + len(line))})
		}
	}
}

// refuse ends the batch at a bad line, given the number of keys before it and where it starts.
func (b *Batch) refuse(keys int, start uint32, cause error) {
	b.lines = bytes.Count(b.text[:start], []byte("\n"))
	b.spans, b.err = b.spans[:keys], cause
}

// check refuses what is no line of text, whatever the kind of key.
func check(line []byte) error {
	switch {
	case bytes.IndexByte(line, 0) >= 0:
		return errNUL
	case bytes.IndexByte(line, '\r') >= 0:
		return errCR
	case len(line) > maxLine:
		return errLong
	}
	return nil
}

// Keep drops each line for whose key the filter's answer is not want.
func (b *Batch) Keep(filter *pleat.Filter, want bool) {
	b.bits = resize(b.bits, (len(b.Keys)+7)/8)
	filter.ContainsBits(b.Keys, b.bits)
	var flip byte
	if !want {
		flip = 0xFF
	}
	keys, spans, kept := b.Keys, b.spans, 0
	for at, answers := range b.bits {
		for answers ^= flip; answers != 0; answers &= answers - 1 {
			if i := 8*at + bits.TrailingZeros8(answers); i < len(keys) {
				keys[kept], spans[kept] = keys[i], spans[i]
				kept++
			}
		}
	}
	b.Keys, b.spans = keys[:kept], spans[:kept]
}

// Text gives the lines, each ended by LF. It gathers them in place, so it may be called only once.
func (b *Batch) Text() []byte {
	out := b.text[:0]
	for i := 0; i < len(b.spans); {
		run := b.spans[i]
		for i++; i < len(b.spans) && b.spans[i].Start == run.End+1; i++ {
			run.End = b.spans[i].End
		}
		out = append(append(out, b.text[run.Start:run.End]...), '\n')
	}
	return out
}

// resize gives a slice of a length, with any contents, in the old one's memory if that will do.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
