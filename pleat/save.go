package pleat

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/pleatfilter/ribbon/internal/atomicfile"
)

// body gives the parts of the saved form between the header and the checksum. Any may be empty.
func (r *ribbon) body() (parts [4][]byte) {
	s, index := r.sections(r.version()), r.table.Index()
	if parts[0] = r.table.Solution(); !s.directory.leads() {
		parts[1] = index.Directory
	}
	if !s.bends.leads() {
		parts[2] = index.Bends
	}
	parts[3] = r.labels.bytes()
	return parts
}

// parts gives the saved form in pieces.
func (r *ribbon) parts() [][]byte {
	head, body := r.appendTo(make([]byte, 0, header2Len+checksumLen), r.table.Index()), r.body()
	parts := append(append(make([][]byte, 0, len(body)+2), head), body[:]...)
	return append(parts, binary.LittleEndian.AppendUint64(head[len(head):], checksum(parts...)))
}

// MarshalBinary gives the saved form, of Size bytes. It never fails.
func (r ribbon) MarshalBinary() ([]byte, error) {
	return bytes.Join(r.parts(), nil), nil // which, unlike make, need not clear the memory first
}

// AppendBinary appends the saved form to b. It never fails.
func (r *ribbon) AppendBinary(b []byte) ([]byte, error) {
	first := len(b)
	b = r.appendTo(slices.Grow(b, r.Size()), r.table.Index())
	for _, part := range r.body() {
		b = append(b, part...)
	}
	return binary.LittleEndian.AppendUint64(b, checksum(b[first:])), nil
}

// WriteTo writes the saved form to w, without making a copy of it.
func (r *ribbon) WriteTo(w io.Writer) (written int64, err error) {
	for _, part := range r.parts() {
		if len(part) == 0 {
			continue
		}
		n, err := w.Write(part)
		if written += int64(n); err != nil {
			return written, err
		}
		if n < len(part) {
			return written, io.ErrShortWrite
		}
	}
	return written, nil
}

// WriteFile saves to a temporary file beside path, syncs it and renames it over path. Readers
// that have the old file open keep it, and after a failure the old file is whole. A symbolic
// link stays, and its target is replaced or made.
//
// On Unix the file keeps its owner, group and mode, and on Linux its access list. For a caller other
// than root it may become the caller's, which is an error if that would lock out the old owner or group.
// On Windows it gets the access list of a new file, and the rename is not promised to be atomic, and
// fails while a program holds the old file open.
func (r *ribbon) WriteFile(path string) error { return writeFile(path, r) }

func writeFile(path string, saved io.WriterTo) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := saved.WriteTo(w)
		return err
	})
}
