package lines

import (
	"bytes"
	"iter"
	"slices"

	"github.com/pleatfilter/ribbon/kernel"
	"github.com/pleatfilter/ribbon/pleat"
)

const maxLine = 1 << 20 // and the longest row of CSV

// A Batch is consecutive rows of one input that have a key. A row is a line, except that in CSV it may be several.
type Batch struct {
	Input  int      // the input's index
	Keys   []uint64 // one for each row: its number, or the hash of its text or digest
	Padded int      // text keys with a space or tab at either end
	Empty  int      // rows that are left out because their key field is empty
	Titles int      // rows that are left out because they are above the header
	Header string   // the input's header row, in the batch that begins its data

	layout layout
	text   []byte // the lines, and then the fields that had to be unquoted
	skip   uint32 // bytes at the start that are titles or the header
	rows   []span // without byte-order marks and line ends
	fields []span // the key of each row, unless keys are whole lines
	spans  []span // the key of each row: the same slice as either rows or fields
	values []span

	linesBefore int64  // in the input
	lines       int    // in the text, or before its first bad line; blank ones count
	err         *Error // about that bad line

	csv      rowParser
	decoded  []byte  // digests, or the text in lower case
	ends     []int32 // of the digests
	found    []bool
	selected []uint32
	parsed   chan struct{}
}

// A span is a part of a batch's text.
type span = kernel.Span

func (b *Batch) at(s span) []byte { return b.text[s.Start:s.End] }

// parse finds the keys of the text, up to its first bad line. Splitting first lets
// each key's work overlap the next's, without waiting for the search for its line end.
func (b *Batch) parse(kind pleat.KeyKind) {
	b.Padded, b.Empty = 0, 0
	if b.err != nil { // in the header, so there is no data
		b.rows, b.spans, b.Keys = b.rows[:0], nil, b.Keys[:0]
		return
	}
	isText, isWholeLine := kind != pleat.Integers && kind != pleat.Hex, b.layout.isWholeLine()
	b.split(isText && isWholeLine)
	if b.spans = b.rows; !isWholeLine {
		b.pickFields(b.layout.Trim || !isText)
		b.spans = b.fields
	}
	b.Keys = resize(b.Keys, len(b.rows))
	switch kind {
	case pleat.Integers:
		b.parseIntegers()
	case pleat.Hex:
		b.parseDigests()
	default:
		b.parseText(kind == pleat.Lowercase)
	}
	b.Keys = b.Keys[:len(b.rows)]
}

// split finds the rows that are not empty. It drops those of only spaces and tabs too, unless keepSpaces is set.
func (b *Batch) split(keepSpaces bool) {
	text := b.text
	b.lines = bytes.Count(text, []byte("\n"))
	has := func(c byte) bool { return bytes.IndexByte(text, c) >= 0 }
	// Most text needs no second look at each line.
	quoted, plain := b.layout.CSV && has('"'), len(text) <= maxLine && !has(0) && !has('\r')
	if plain && !quoted && !has(mark[0]) {
		b.splitPlain(keepSpaces)
		return
	}
	rows := b.rows[:0]
	for start, next := int(b.skip), 0; start < len(text); start = next {
		var length int
		if !quoted {
			length = bytes.IndexByte(text[start:], '\n')
		} else if length = b.layout.rowEnd(text[start:]); length < 0 {
			b.refuse(span{Start: uint32(start), End: uint32(start)}, errUnclosed)
			break
		}
		row := text[start : start+length]
		if next = start + length + 1; !plain {
			if length > 0 && row[length-1] == '\r' {
				row = row[:length-1]
			}
			if err := b.layout.check(row); err != nil {
				b.refuse(span{Start: uint32(start), End: uint32(start)}, err)
				break
			}
		}
		end := start + len(row)
		if row = dropMarks(row); len(row) > 0 && (keepSpaces || !isBlank(row)) {
			rows = append(rows, span{Start: uint32(end - len(row)), End: uint32(end)})
		}
	}
	b.rows = rows
}

// splitPlain is split for text in which each line is a row as it stands.
func (b *Batch) splitPlain(keepSpaces bool) {
	text, rows := b.text, b.rows[:0]
	for start, end := int(b.skip), 0; start < len(text); start = end + 1 {
		end = start + bytes.IndexByte(text[start:], '\n')
		if text[start] > ' ' || end > start && (keepSpaces || !isBlank(text[start:end])) {
			rows = append(rows, span{Start: uint32(start), End: uint32(end)})
		}
	}
	b.rows = rows
}

// refuse records the error of a bad row. The caller drops it and those after it.
func (b *Batch) refuse(row span, cause error) {
	b.lines = bytes.Count(b.text[:row.Start], []byte("\n"))
	b.err = &Error{Row: string(b.layout.withoutComment(b.at(row))), Err: cause}
}

// Row gives the whole row of key i.
func (b *Batch) Row(i int) []byte { return b.at(b.rows[i]) }

// Key gives the text of key i.
func (b *Batch) Key(i int) []byte { return b.at(b.spans[i]) }

// Value gives the text of key i's value field, without the white space around it.
func (b *Batch) Value(i int) []byte { return b.at(b.values[i]) }

// Lines gives, during Consume, each key's index and the number of the line that its row begins in.
func (b *Batch) Lines() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		line, counted := b.linesBefore+1, uint32(0)
		for i, row := range b.rows {
			line, counted = line+int64(bytes.Count(b.text[counted:row.Start], []byte("\n"))), row.Start
			if !yield(i, line) {
				return
			}
		}
	}
}

// A Set is a filter or an exact set.
type Set interface {
	ContainsBatch(keys []uint64, out []bool)
}

// Keep drops each row for whose key the set's answer is not want. Only Keys and Text are of use afterwards.
func (b *Batch) Keep(set Set, want bool) {
	keys, rows, kept := b.Keys, b.rows, 0
	if filter, ok := set.(*pleat.Filter); ok && want { // Select spends no time on the rows that are dropped
		b.selected = filter.Select(b.selected[:0], keys)
		for _, i := range b.selected {
			keys[kept], rows[kept] = keys[i], rows[i]
			kept++
		}
	} else {
		b.found = resize(b.found, len(keys))
		set.ContainsBatch(keys, b.found)
		for i, found := range b.found {
			keys[kept], rows[kept] = keys[i], rows[i]
			if found == want { // compiles to no branch, which a mix of answers would mispredict
				kept++
			}
		}
	}
	b.Keys, b.rows = keys[:kept], rows[:kept]
}

// Text gives the rows, each ended by LF. It gathers them in place, so it must be the last call on the batch.
func (b *Batch) Text() []byte {
	out := b.text[:0]
	for i := 0; i < len(b.rows); {
		run := b.rows[i]
		for i++; i < len(b.rows) && b.rows[i].Start == run.End+1; i++ {
			run.End = b.rows[i].End
		}
		out = append(append(out, b.at(run)...), '\n')
	}
	return out
}

// resize gives a slice of a length, with any contents, in the old one's memory if that will do.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
