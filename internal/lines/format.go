package lines

import (
	"bytes"
	"strconv"
)

// A Format says where in a line the key is. In the zero Format it is the whole line.
// Each option stands for a flag of the command, which is why this package's errors can name flags.
type Format struct {
	Key, Value Field
	Delimiter  string // "" for runs of spaces and tabs, or in CSV for a comma
	Comment    string // begins the part of a line to ignore, except within the quotes of CSV
	CSV        bool   // fields may be quoted as in RFC 4180, so a row may have several lines
	Header     bool   // the first row is no data; a Field with a name implies a header too
	Trim       bool   // white space around a text key is no part of it
}

// A Field is one of a row's, by its number from 1 or else by its name in the header. The zero Field is none.
type Field struct {
	Number int
	Name   string
}

// IsSet reports whether f is not the zero Field.
func (f Field) IsSet() bool { return f != Field{} }

func (f Field) String() string {
	if f.Name != "" {
		return strconv.Quote(f.Name)
	}
	return strconv.Itoa(f.Number)
}

// HasHeader reports whether each input begins with a header, which may follow titles if it is found by a name.
func (f *Format) HasHeader() bool { return f.Header || f.hasNames() }

func (f *Format) hasNames() bool { return f.Key.Name != "" || f.Value.Name != "" }

// A layout is a Format as it applies to one input, once its first rows are known.
type layout struct {
	Format
	delimiter, comment []byte

	header string // the header row, to skip if it comes again; "" if it has one field, since a key could equal that
	width  int    // the fields in the header, or in the first row of CSV
}

func newLayout(f Format) layout {
	l := layout{Format: f, delimiter: []byte(f.Delimiter), comment: []byte(f.Comment)}
	if f.CSV && f.Delimiter == "" {
		l.delimiter = []byte(",")
	}
	return l
}

// isWholeLine reports whether each row is its own key.
func (l *layout) isWholeLine() bool { return !l.Key.IsSet() && l.Comment == "" && !l.Trim }

// withoutComment drops a row's comment, and the spaces before it.
func (l *layout) withoutComment(row []byte) []byte {
	if len(l.comment) == 0 {
		return row
	}
	at := bytes.Index(row, l.comment)
	if at > 0 && l.CSV {
		_, at = l.followQuotes(row, false)
	}
	if at < 0 {
		return row
	}
	// A space or a tab that is the delimiter stays, since an empty field follows it.
	for at > 0 && isSpace(row[at-1]) && (len(l.delimiter) == 0 || !bytes.HasSuffix(row[:at], l.delimiter)) {
		at--
	}
	return row[:at]
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

func isBlank(text []byte) bool {
	return len(text) == 0 || isSpace(text[0]) && len(bytes.TrimLeft(text, " \t")) == 0
}

// mark is a byte-order mark, which begins a line wherever files were joined.
const mark = "\ufeff"

func dropMarks(line []byte) []byte {
	for len(line) >= len(mark) && string(line[:len(mark)]) == mark {
		line = line[len(mark):]
	}
	return line
}
