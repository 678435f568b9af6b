package pleat

import (
	"encoding/binary"

	"github.com/pleatfilter/ribbon/kernel"
)

// A content says what a loader expects.
type content bool

const (
	aFilter content = false
	aMap    content = true
)

// checkLength compares the length of a saved form with what its header says.
func (s sections) checkLength(length int64) error {
	switch {
	case uint64(length) < s.size:
		return because(ErrCorrupt, "cut short at %d of %d bytes", length, s.size)
	case uint64(length) > s.size:
		return because(ErrCorrupt, "%d bytes, where the header says %d", length, s.size)
	}
	return nil
}

// index gives the index of a saved form that has the right length.
func (s *sections) index(data []byte) kernel.Index {
	return kernel.Index{Directory: s.directory.of(data), Bends: s.bends.of(data)}
}

// view checks a whole saved form, and gives a ribbon that reads it in place.
func view(data []byte, want content) (r ribbon, err error) {
	var s sections
	if r.header, s, err = parseHeader(data); err != nil {
		return r, err
	}
	if err := s.checkLength(int64(len(data))); err != nil {
		return r, err
	}
	body, isPLT1 := data[:len(data)-checksumLen], string(data[:4]) == plt1Magic
	saved := binary.LittleEndian.Uint64(data[len(body):])
	r.table.Reset(r.shape, s.solution.of(data), s.index(data))
	r.labels = labelList(s.labels.of(data)) // a copy, so that a label outlives a Mapping
	switch isMap := r.shape.ValueBits > 0; {
	case isPLT1 && saved != fnv1a(body), !isPLT1 && saved != checksum(body):
		return r, because(ErrCorrupt, "the checksum does not match")
	case !r.table.ValidIndex():
		return r, because(ErrCorrupt, "the directory does not divide the blocks among the shards")
	case !r.labels.valid(r.shape.ValueBits):
		return r, because(ErrCorrupt, "the labels do not fill their %d bytes, or are more than the values", r.labelBytes)
	case isMap && want == aFilter:
		return r, because(ErrType, "it holds a map, not a filter")
	case !isMap && want == aMap && r.header != (header{}): // the zero Map saves as the zero Filter does
		return r, because(ErrType, "it holds a filter, not a map")
	}
	if isPLT1 {
		r.rate = packRate(measureRate(&r.table, r.shape))
	}
	return r, nil
}

// viewNext is view for the first of the saved forms in data.
func viewNext(data []byte, want content) (r ribbon, rest []byte, err error) {
	_, s, err := parseHeader(data)
	if err != nil {
		return r, data, endOfInput(err, len(data))
	}
	size := min(s.size, uint64(len(data)))
	if r, err = view(data[:size], want); err != nil {
		return r, data, err
	}
	return r, data[size:], nil
}

// MayContain is Contains on a filter's saved form, for storage engines that checksum their own blocks.
// It takes constant time, checks no checksum and does not allocate. Bytes that are not a filter
// answer true. Damaged bytes may give a wrong answer, but are never read out of bounds.
func MayContain(saved []byte, key uint64) bool {
	if len(saved) < fieldsLen {
		return true
	}
	// The usual cases come first, and decode only the shape: the whole header would double the time.
	fields, isOurs := (*[fieldsLen]byte)(saved), string(saved[:4]) == magic
	var h header
	version := fields[4]
	switch {
	case isOurs && version == 1 && fields[5]&15 < version1Kinds && len(saved) > overhead:
		decodeShape(&h.shape, fields)
		return h.shape.MayContain(saved[headerLen:len(saved)-checksumLen], &kernel.Index{}, key)
	case isOurs && version == 2 && isKnown(fields) && len(saved) > header2Len+checksumLen:
		decodeShape(&h.shape, fields)
	default: // PLT1, the empty set or nothing
		var verdict verdict
		if version, verdict = h.decode(fields); verdict != readable || h.shape.ValueBits > 0 {
			return true
		}
	}
	s := sectionsOf(&h.shape, version, 0) // a filter has no labels
	if s.size != uint64(len(saved)) {
		return true
	}
	index := s.index(saved)
	return h.shape.Blocks > 0 && h.shape.MayContain(s.solution.of(saved), &index, key)
}
