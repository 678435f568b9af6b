package pleat

import (
	"encoding/binary"

	"github.com/pleatfilter/ribbon/kernel"
)

// A content is what a saved form holds.
type content string

const (
	aFilter content = "a filter"
	aMap    content = "a map"
	anExact content = "an exact set"
)

func (c content) isNot(want content) error { return wrapf(ErrType, "it holds %s, not %s", c, want) }

func (h *header) content() content {
	if h.shape.ValueBits > 0 {
		return aMap
	}
	return aFilter
}

// A viewer checks a whole saved form, and gives what reads it in place.
type viewer[T any] func(data []byte) (T, error)

var (
	errHeaderRange = wrapf(ErrCorrupt, "the header's fields are out of range")
	errChecksum    = wrapf(ErrCorrupt, "the checksum does not match")
	errDirectory   = wrapf(ErrCorrupt, "the directory does not divide the blocks among the shards")
)

// claimedSize gives the length of any saved form, from its first fieldsLen bytes.
func claimedSize(data []byte) (uint64, error) {
	if isExact(data) {
		h, err := parseExactHeader(data)
		return h.savedSize(), err
	}
	_, s, err := parseHeader(data)
	return s.size, err
}

// checkLength compares the length of a saved form with what its header claims.
func checkLength(length int64, claimed uint64) error {
	switch {
	case uint64(length) < claimed:
		return wrapf(ErrCorrupt, "cut short at %d of %d bytes", length, claimed)
	case uint64(length) > claimed:
		return wrapf(ErrCorrupt, "%d bytes, where the header says %d", length, claimed)
	}
	return nil
}

// index gives the index of a saved form that has the right length.
func (s *sections) index(data []byte) kernel.Index {
	return kernel.Index{Directory: s.directory.of(data), Bends: s.bends.of(data)}
}

// view is the viewer of a filter, or of a map.
func (want content) view(data []byte) (r ribbon, err error) {
	if isExact(data) {
		if _, err = viewExact(data); err == nil {
			err = anExact.isNot(want)
		}
		return r, err
	}
	r, err = viewRibbon(data)
	if err == nil && r.content() != want && r.header != (header{}) { // the zero Map saves as the zero Filter does
		err = r.content().isNot(want)
	}
	return r, err
}

// viewRibbon is the viewer of filters and maps alike.
func viewRibbon(data []byte) (r ribbon, err error) {
	var s sections
	if r.header, s, err = parseHeader(data); err != nil {
		return r, err
	}
	if err := checkLength(int64(len(data)), s.size); err != nil {
		return r, err
	}
	body, isPLT1 := data[:len(data)-checksumLen], string(data[:4]) == plt1Magic
	saved := binary.LittleEndian.Uint64(data[len(body):])
	r.table.Reset(r.shape, s.solution.of(data), s.index(data))
	r.labels = labelList(s.labels.of(data)) // a copy, so that a label outlives a Mapping
	switch {
	case isPLT1 && saved != fnv1a(body), !isPLT1 && saved != checksum(body):
		return r, errChecksum
	case !r.table.ValidIndex():
		return r, errDirectory
	case !r.labels.valid(r.shape.ValueBits):
		return r, wrapf(ErrCorrupt, "the labels do not fill their %d bytes, or are more than the values", r.labelBytes)
	}
	if isPLT1 {
		r.rate = packRate(measureRate(&r.table, r.shape))
	}
	return r, nil
}

// viewNext views the first of the saved forms in data.
func viewNext[T any](data []byte, view viewer[T]) (r T, rest []byte, err error) {
	size, err := claimedSize(data)
	if err != nil {
		return r, data, endOfInput(err, len(data))
	}
	size = min(size, uint64(len(data)))
	if r, err = view(data[:size]); err != nil {
		return r, data, err
	}
	return r, data[size:], nil
}
