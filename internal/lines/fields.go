package lines

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"

	"github.com/pleatfilter/ribbon/internal/keytext"
)

// pickFields finds each row's key and value, and drops the rows that have no key.
func (b *Batch) pickFields(trim bool) {
	l, rows := &b.layout, b.rows
	b.rows, b.fields, b.values = rows[:0], b.fields[:0], b.values[:0]
	hasValues := l.Value.IsSet()
	for _, row := range rows {
		text := l.withoutComment(b.at(row))
		if isBlank(text) || string(text) == l.header { // the header comes again where files were joined
			continue
		}
		key, value, err := b.pick(span{Start: row.Start, End: row.Start + uint32(len(text))})
		if err != nil {
			b.refuse(row, err)
			return
		}
		if trim {
			key = b.trim(key)
		}
		if key.Start == key.End {
			b.Empty++
			continue
		}
		b.rows, b.fields = append(b.rows, row), append(b.fields, key)
		if hasValues {
			b.values = append(b.values, b.trim(value))
		}
	}
}

// trim drops the white space around a field. That is all of Unicode's, since encoding/csv drops
// the same before a field, and a key must not depend on whether its row went through that.
func (b *Batch) trim(s span) span {
	text := b.at(s)
	if len(text) > 0 && isVisibleASCII(text[0]) && isVisibleASCII(text[len(text)-1]) {
		return s
	}
	text = bytes.TrimLeftFunc(text, unicode.IsSpace)
	start := s.End - uint32(len(text))
	return span{Start: start, End: start + uint32(len(bytes.TrimSpace(text)))}
}

func isVisibleASCII(c byte) bool { return '!' <= c && c <= '~' }

// pick finds the key and the value in a row that has no comment.
func (b *Batch) pick(row span) (key, value span, err error) {
	l, text := &b.layout, b.at(row)
	switch {
	case l.Key.Number == 0:
		return row, value, nil
	case l.CSV && (bytes.IndexByte(text, '"') >= 0 || bytes.Count(text, l.delimiter) >= l.width):
		return b.pickCSV(text) // any other row of CSV is only text between delimiters
	}
	for n, at, last := 1, 0, max(l.Key.Number, l.Value.Number); n <= last; n++ {
		var start, end int
		if start, end, at = l.nextField(text, at); start < 0 {
			return key, value, l.lacks(text, n-1)
		}
		field := span{Start: row.Start + uint32(start), End: row.Start + uint32(end)}
		if n == l.Key.Number {
			key = field
		}
		if n == l.Value.Number {
			value = field
		}
	}
	return key, value, nil
}

// nextField finds the first field at or after an index, in a row that has no quotes.
// It also gives the index from which to look for the next. If no field is left, start is -1.
func (l *layout) nextField(row []byte, at int) (start, end, next int) {
	if len(l.delimiter) == 0 {
		for at < len(row) && isSpace(row[at]) {
			at++
		}
		for end = at; end < len(row) && !isSpace(row[end]); {
			end++
		}
		if at == end {
			return -1, 0, 0
		}
		return at, end, end
	}
	if at > len(row) {
		return -1, 0, 0
	}
	length := bytes.Index(row[at:], l.delimiter)
	if length < 0 {
		length = len(row) - at
	}
	return at, at + length, at + length + len(l.delimiter)
}

// pickCSV is pick for a row that needs encoding/csv. It appends the unquoted key and value to the batch's text.
func (b *Batch) pickCSV(row []byte) (key, value span, err error) {
	l := &b.layout
	fields, err := b.csv.parse(row, l)
	switch {
	case err != nil:
		return key, value, err
	case len(fields) < max(l.Key.Number, l.Value.Number):
		return key, value, l.lacks(row, len(fields))
	case len(fields) > l.width && slices.ContainsFunc(fields[l.width:], hasText):
		return key, value, l.tooWide(row, len(fields))
	}
	if key = b.store(fields[l.Key.Number-1]); l.Value.IsSet() {
		value = b.store(fields[l.Value.Number-1])
	}
	return key, value, nil
}

func (b *Batch) store(field string) span {
	start := len(b.text)
	b.text = append(b.text, field...)
	return span{Start: uint32(start), End: uint32(len(b.text))}
}

func hasText(field string) bool { return !isBlank(keytext.Bytes(field)) }

// lacks gives the error of a row that has too few fields.
func (l *layout) lacks(row []byte, has int) error {
	missing := l.Key
	if missing.Number <= has {
		missing = l.Value
	}
	return fmt.Errorf("%s has %w %v, but only %d", keytext.Excerpt(row), ErrNoField, missing, has)
}

// tooWide gives the error of a row whose fields cannot be trusted to be in their columns.
func (l *layout) tooWide(row []byte, has int) error {
	first, advice := "the header", "a field that holds the delimiter must be in quotes"
	if !l.hasNames() {
		first, advice = "the first row", advice+"; if that row is a title, give --field NAME"
	}
	return fmt.Errorf("%s has %d fields, and %s has %d (%s)", keytext.Excerpt(row), has, first, l.width, advice)
}
