package lines

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// An Error is about a line that cannot be read.
type Error struct {
	Input string
	Line  int64  // from 1; of a row that has several, the first
	Row   string // without its comment
	Key   string // the part of Row that is no key of the kind, if that is the cause
	Err   error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.Input, e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// An [Error] may wrap one of these causes, to which another Format may be the answer.
var (
	ErrNoField = errors.New("no field")
	ErrNotCSV  = errors.New("not CSV")
)

var (
	errNUL  = errors.New("a NUL byte: the file is compressed, binary, or UTF-16 with no byte-order mark")
	errCR   = errors.New(`a carriage return inside the line: lines must end in LF or CRLF (if this is text, try tr '\r' '\n')`)
	errLong = errors.New("the line is longer than 1 MiB")
)

// A PackedError says that an input is compressed, or is an archive.
type PackedError struct{ Program string }

func (e PackedError) Error() string {
	return "this is no text, but a file that " + e.Program + " has packed"
}

var bzip2Start = regexp.MustCompile(`^BZh[1-9]1AY&SY`)

// checkUnpacked refuses the start of a compressed file, whose first lines might pass for keys.
func checkUnpacked(text []byte) error {
	for program, magic := range map[string]string{"gzip": "\x1f\x8b\x08", "zstd": "\x28\xb5\x2f\xfd", "xz": "\xfd7zXZ\x00", "zip": "PK\x03\x04"} {
		if bytes.HasPrefix(text, []byte(magic)) {
			return PackedError{program}
		}
	}
	if bzip2Start.Match(text[:min(len(text), 10)]) {
		return PackedError{"bzip2"}
	}
	return nil
}

// check refuses what is no row of text, whatever the kind of key.
func (l *layout) check(row []byte) error {
	switch {
	case bytes.IndexByte(row, 0) >= 0:
		return errNUL
	case bytes.IndexByte(row, '\r') >= 0 && (!l.CSV || countUnquoted(row, []byte("\r")) > 0):
		return errCR
	case len(row) > maxLine:
		return errLong
	}
	return nil
}
