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
// A row above the header is called a title.
type head struct {
	layout
	begun, settled bool
	lastComment    []byte // the latest line that was only a comment
	titles         int
	failure        error // why none of the titles is the header
	failureRank    int   // how much the title that failure is about looks like a header
}

func newHead(f Format) *head { return &head{layout: newLayout(f), settled: !f.CSV && !f.HasHeader()} }

// read prepares the input's next batch for parsing. It marks the titles and the header to be skipped, or refuses a row.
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
			b.layout, b.err = h.layout, nil // parse will find any later bad line again
			if h.HasHeader() {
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
	if isBlank(h.withoutComment(row)) {
		h.lastComment = append(h.lastComment[:0], row...)
		return nil
	}
	if h.exhausted() {
		return nil
	}
	row = h.withoutComment(row)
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
	h.settled, h.width = true, len(fields)
	if h.HasHeader() && h.Key.IsSet() && h.width > 1 {
		h.header = string(row)
	}
	return nil
}

// checkHeader refuses a header which shows that the rows under it would be misread.
func (h *head) checkHeader(row []byte, fields []string) error {
	var fault string
	switch key := h.Key.Number - 1; {
	case len(h.delimiter) == 0 && h.hasNames() && bytes.IndexByte(row, '\t') >= 0: // a space in a field would shift the columns
		fault = `is parted by tabs: give -d '\t'`
	case key > 0 && key < len(fields) && !h.Trim && strings.HasPrefix(fields[key], " "):
		fault = "has spaces after its delimiters, which would become part of every key: give --trim"
	case !h.hasNames() && len(fields) > 1 && !slices.ContainsFunc(fields[1:], hasText):
		fault = "looks like a title and not the header: give --field NAME, which skips titles"
	case !h.hasNames() && len(fields) > 1 && h.fieldsInComment() == len(fields):
		fault = fmt.Sprintf("may be data, under a header that is the comment %s: leave out --header if so, or else give --field NAME", keytext.Excerpt(h.lastComment))
	default:
		return nil
	}
	return fmt.Errorf("%s %s", keytext.Excerpt(row), fault)
}

// fieldsInComment counts the delimited fields of the last comment, since many published lists have their header in one.
// It leaves out the empty fields with which a spreadsheet pads a row.
func (h *head) fieldsInComment() int {
	if len(h.delimiter) == 0 {
		return 0
	}
	return 1 + countUnquoted(bytes.TrimRight(h.lastComment, string(h.delimiter)), h.delimiter)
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

// noteTitle counts a row that has no column of some name, and keeps the best reason so far why the header is not found.
// A reason that explains where the name went is the best. Otherwise the row with the most fields is the likeliest header.
func (h *head) noteTitle(row []byte, fields []string, name string, malformed error) {
	const inComment, misquoted, misdelimited = maxFields + 2, maxFields + 3, maxFields + 4
	hasName := func(text []byte) bool { return bytes.Contains(bytes.ToLower(text), []byte(strings.ToLower(name))) }
	h.titles++
	rank, reason := 1+len(fields), fmt.Errorf("the likeliest header is %s", keytext.Excerpt(row))
	switch other := h.otherDelimiter(row); {
	case hasName(row) && other != nil:
		rank, reason = misdelimited, other
	case hasName(row) && !h.CSV && bytes.IndexByte(row, '"') >= 0:
		rank, reason = misquoted, fmt.Errorf("%s has quotes: give --csv", keytext.Excerpt(row))
	case hasName(row) && malformed != nil:
		rank, reason = misquoted, fmt.Errorf("%w (for spaces before quotes, give --trim)", malformed)
	case hasName(h.lastComment) && h.fieldsInComment() == len(fields):
		rank, reason = inComment, fmt.Errorf("only the comment %s has that name: give --field N", keytext.Excerpt(h.lastComment))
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
