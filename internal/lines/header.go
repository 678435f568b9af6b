package lines

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pleatfilter/ribbon/internal/keytext"
)

// maxTitles is the most rows above a header. Searching further might take a row of data for it.
const maxTitles = 30

// A head reads the first rows of an input, in order, until it has settled the layout of the rest.
type head struct {
	layout
	begun, settled bool
	titles         int
	failure        error // why none of the titles is the header
	failureRank    int   // the row that looks most like a header gives the best reason
}

func newHead(f Format) *head { return &head{layout: newLayout(f), settled: !f.CSV && !f.HasHeader()} }

// read prepares the input's next batch for parsing: it says how much of it is no data, or refuses a row.
func (h *head) read(b *Batch) {
	b.layout, b.skip, b.Header, b.Titles, b.err = h.layout, 0, "", 0, nil
	if !h.begun {
		h.begun = true
		if err := checkUnpacked(b.text); err != nil {
			b.refuse(span{}, err)
			return
		}
	}
	if h.settled {
		return
	}
	b.split(false)
	for _, row := range b.rows {
		if err := h.readRow(b, b.at(row)); err != nil {
			b.refuse(row, err)
			return
		}
		next := row.End + uint32(bytes.IndexByte(b.text[row.End:], '\n')) + 1
		if h.settled {
			if b.layout, b.err = h.layout, nil; h.HasHeader() { // a later bad line will be found again
				b.Header, b.Titles, b.skip = string(b.at(row)), h.titles, next
			}
			return
		}
		b.skip = next
	}
}

// end gives an error if the input has ended, or has gone on too long, with no header among its rows.
func (h *head) end() error {
	if h.settled || h.titles == 0 {
		return nil
	}
	return h.failure
}

func (h *head) exhausted() bool { return h.titles > maxTitles }

// readRow settles the layout, unless the row is blank or a title.
func (h *head) readRow(b *Batch, row []byte) error {
	if row = h.withoutComment(row); isBlank(row) || h.exhausted() {
		return nil
	}
	fields, err := h.fieldsOf(row, &b.csv)
	switch {
	case h.hasNames():
		if found, err := h.findColumns(row, fields, err); !found {
			return err
		}
	case h.CSV && h.Delimiter == "" && h.otherDelimiter(row) != nil:
		return h.otherDelimiter(row)
	case err != nil:
		return err
	case !slices.ContainsFunc(fields, hasText): // a spreadsheet's empty row
		return nil
	}
	if h.HasHeader() && h.Key.IsSet() {
		if err := h.checkHeader(row, fields); err != nil {
			return err
		}
	}
	if h.settled, h.width = true, len(fields); h.HasHeader() && h.Key.IsSet() && h.width > 1 {
		h.header = string(row)
	}
	return nil
}

// checkHeader refuses a header which shows that the rows under it would be misread.
func (l *layout) checkHeader(row []byte, fields []string) error {
	var fault string
	switch key := l.Key.Number - 1; {
	case len(l.delimiter) == 0 && l.hasNames() && bytes.IndexByte(row, '\t') >= 0: // a space in a field would shift the columns
		fault = `is parted by tabs: give -d '\t'`
	case key > 0 && key < len(fields) && !l.Trim && strings.HasPrefix(fields[key], " "):
		fault = "has spaces after its delimiters, which would become part of every key: give --trim"
	case !l.hasNames() && len(fields) > 1 && !slices.ContainsFunc(fields[1:], hasText):
		fault = "looks like a title and not the header: give --field NAME, which skips titles"
	default:
		return nil
	}
	return fmt.Errorf("%s %s", keytext.Excerpt(row), fault)
}

// fieldsOf gives the fields of a row that has no comment.
func (l *layout) fieldsOf(row []byte, csv *rowParser) (fields []string, err error) {
	if l.CSV {
		return csv.parse(row, l)
	}
	for start, end, next := l.nextField(row, 0); start >= 0 && len(fields) < maxFields; start, end, next = l.nextField(row, next) {
		fields = append(fields, string(row[start:end]))
	}
	return fields, nil
}

// findColumns numbers the named fields if a row has them all, and otherwise counts it as a title.
func (h *head) findColumns(row []byte, fields []string, malformed error) (found bool, _ error) {
	numbered := h.Format
	for _, field := range []*Field{&numbered.Key, &numbered.Value} {
		if field.Name == "" {
			continue
		}
		at := columnOf(fields, field.Name)
		if at < 0 {
			h.noteTitle(row, fields, field.Name, malformed)
			return false, nil
		}
		if again := columnOf(fields[at+1:], field.Name); again >= 0 {
			return false, fmt.Errorf("columns %d and %d are both named %v: give a number instead, and --header", at+1, at+again+2, field)
		}
		field.Number = at + 1
	}
	h.Format = numbered
	return true, nil
}

func columnOf(fields []string, name string) int {
	return slices.IndexFunc(fields, func(field string) bool { return strings.EqualFold(strings.TrimSpace(field), name) })
}

// noteTitle keeps the best reason so far why there is no column of some name.
func (h *head) noteTitle(row []byte, fields []string, name string, malformed error) {
	h.titles++
	rank, reason := 1+len(fields), fmt.Errorf("the likeliest header is %s", keytext.Excerpt(row))
	if bytes.Contains(bytes.ToLower(row), []byte(strings.ToLower(name))) {
		if other := h.otherDelimiter(row); other != nil {
			rank, reason = maxFields+3, other
		} else if !h.CSV && bytes.IndexByte(row, '"') >= 0 {
			rank, reason = maxFields+2, fmt.Errorf("%s has quotes: give --csv", keytext.Excerpt(row))
		} else if malformed != nil {
			rank, reason = maxFields+2, fmt.Errorf("%w (for spaces before quotes, give --trim)", malformed)
		}
	}
	if rank > h.failureRank {
		h.failureRank, h.failure = rank, fmt.Errorf("no column is named %q: %w", name, reason)
	}
}

// otherDelimiter gives an error if a row has at least as many of some usual delimiter as of the layout's.
func (l *layout) otherDelimiter(row []byte) error {
	own := 0
	if len(l.delimiter) > 0 {
		own = countUnquoted(row, l.delimiter)
	}
	for _, d := range []struct{ text, name, flags string }{
		{";", "semicolons", "-d ';'"}, {"\t", "tabs", `-d '\t'`}, {"|", "bars", "-d '|'"}, {",", "commas", "--csv -d ,"},
	} {
		if d.text != string(l.delimiter) && countUnquoted(row, []byte(d.text)) >= max(own, 1) {
			if l.CSV && !l.hasNames() {
				d.flags += ", or -d , if it is not"
			}
			return fmt.Errorf("%s seems to be parted by %s: give %s", keytext.Excerpt(row), d.name, d.flags)
		}
	}
	return nil
}
