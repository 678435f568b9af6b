package lines

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/pleatfilter/ribbon/internal/keytext"
)

// maxFields is as many as a spreadsheet has columns. It bounds encoding/csv, which takes 40 bytes for each.
const maxFields = 1 << 14

var (
	errUnclosed = errors.New("a quoted field begins in this line, and is not closed before the input ends or the row passes 1 MiB")
	errWide     = fmt.Errorf("the row has more than %d fields", maxFields)
)

// followQuotes reports whether a line of CSV ends within quotes, given whether it begins within them. It also gives
// where the line's comment begins, or -1. This is enough to cut the input into rows, which several cores then parse.
// A quote in the middle of a field opens nothing, and is left for encoding/csv to refuse.
func (l *layout) followQuotes(line []byte, quoted bool) (stillQuoted bool, comment int) {
	for at := 0; ; {
		before, _, found := bytes.Cut(line[at:], []byte(`"`))
		if !quoted && len(l.comment) > 0 {
			if i := bytes.Index(before, l.comment); i >= 0 {
				return false, at + i
			}
		}
		at += len(before) + 1
		switch {
		case !found:
			return quoted, -1
		case !quoted:
			quoted = l.beginsField(line[:at-1])
		case at < len(line) && line[at] == '"': // doubled
			at++
		default:
			quoted = false
		}
	}
}

// beginsField reports whether a field begins after the text before, which then ends in a delimiter or is empty. Spaces may follow.
func (l *layout) beginsField(before []byte) bool {
	for !bytes.HasSuffix(before, l.delimiter) && len(before) > 0 {
		if !isSpace(before[len(before)-1]) {
			return false
		}
		before = before[:len(before)-1]
	}
	return true
}

// rowEnd gives the index of the newline that ends the row of CSV at the start of text, or -1.
func (l *layout) rowEnd(text []byte) int {
	end, quoted := -1, false
	for line := range bytes.Lines(text) {
		if end += len(line); l.endsRow(line, &quoted) {
			return end
		}
	}
	return -1
}

// endsRow reports whether a line is the last of its row, and keeps track of whether the next begins within quotes.
func (l *layout) endsRow(line []byte, quoted *bool) bool {
	if !*quoted {
		line = dropMarks(line)
	}
	*quoted, _ = l.followQuotes(line, *quoted)
	return !*quoted
}

// countUnquoted counts how often some text is in a row of CSV, outside quotes.
func countUnquoted(row, text []byte) (count int) {
	quoted := false
	for part := range bytes.SplitSeq(row, []byte(`"`)) {
		if !quoted {
			count += bytes.Count(part, text)
		}
		quoted = !quoted
	}
	return count
}

// A rowParser gives rows to encoding/csv, one at a time.
type rowParser struct {
	row    bytes.Reader
	reader *csv.Reader
}

// parse gives the fields of a row that is not blank. The slice is valid until the next call.
func (p *rowParser) parse(row []byte, l *layout) ([]string, error) {
	if len(row) >= maxFields && countUnquoted(row, l.delimiter) >= maxFields {
		return nil, errWide
	}
	if p.reader == nil {
		p.reader = csv.NewReader(&p.row)
		p.reader.FieldsPerRecord, p.reader.ReuseRecord = -1, true
	}
	p.reader.Comma, _ = utf8.DecodeRune(l.delimiter)
	p.reader.TrimLeadingSpace = l.Trim && !isSpace(l.delimiter[0]) // which would swallow empty fields
	p.row.Reset(row)
	fields, err := p.reader.Read()
	if err != nil {
		p.reader = nil // it may hold the rest of the row
		return nil, fmt.Errorf("%s is %w: %w", keytext.Excerpt(row), ErrNotCSV, errors.Unwrap(err))
	}
	return fields, nil
}
