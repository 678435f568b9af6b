package pleat

import (
	"encoding/binary"
	"slices"

	"github.com/pleatfilter/ribbon/kernel"
)

// The saved form of an exact set, which docs/file-format.md specifies. Its two fitted
// ribbons share one header, since a header each would weigh on a small set.
//
//	 0  4  "PLEA"
//	 4  1  version, 2
//	 5  1  exactKind, plus 16 times the number of the KeyKind
//	 6  1  columns of the filter; 0 if there is none
//	 7  1  1 if inverted, or 0
//	 8  8  distinct members
//	16  8  the filter's blocks (4 bytes), shards (3) and buckets in a shard (1)
//	24  8  the same of the marks
//	32  8  seed of the filter
//	40  8  seed of the marks
//	48     the filter's segments, directory and bends, and then those of the marks
//	    8  XXH64 of all before it
const (
	exactKind      = 4 // follows the savedKinds
	exactHeaderLen = 48
)

type exactHeader struct {
	filterShape, marksShape kernel.Shape // each is the zero Shape if that ribbon is absent
	members                 int64
	keyKind                 KeyKind
	inverted                bool // the marked side is the others
}

func (h *exactHeader) hasFilter() bool { return h.filterShape.Columns > 0 }

func (h *exactHeader) savedSize() uint64 {
	size := uint64(exactHeaderLen + checksumLen)
	for _, s := range []*kernel.Shape{&h.filterShape, &h.marksShape} {
		directory, bends := s.IndexSizes()
		size += s.Size() + directory + bends
	}
	return size
}

// encode gives the saved form, for tables of the header's shapes.
func (h *exactHeader) encode(filter, marks *kernel.Table) []byte {
	b := append(make([]byte, 0, h.savedSize()), magic...)
	b = append(b, 2, exactKind|byte(slices.Index(savedKeyKinds[:], h.keyKind))<<4, h.filterShape.Columns, 0)
	if h.inverted {
		b[7] = 1
	}
	layout := func(s kernel.Shape) uint64 { return uint64(s.Blocks) | uint64(s.Shards)<<32 | uint64(s.Buckets)<<56 }
	for _, field := range []uint64{uint64(h.members), layout(h.filterShape), layout(h.marksShape), h.filterShape.Seed, h.marksShape.Seed} {
		b = binary.LittleEndian.AppendUint64(b, field)
	}
	for _, t := range []*kernel.Table{filter, marks} {
		b = append(append(append(b, t.Solution()...), t.Index().Directory...), t.Index().Bends...)
	}
	return binary.LittleEndian.AppendUint64(b, checksum(b))
}

// isExact reports whether data begins as an exact set that this release can read. It needs fieldsLen bytes.
func isExact(data []byte) bool {
	return len(data) >= fieldsLen && string(data[:4]) == magic && data[4] == 2 &&
		data[5]&15 == exactKind && int(data[5]>>4) < len(savedKeyKinds) && data[7] <= 1
}

// parseExactHeader reads the header of data that isExact. It leaves out the seeds, which end beyond fieldsLen.
func parseExactHeader(data []byte) (h exactHeader, err error) {
	h.members, h.keyKind, h.inverted = int64(binary.LittleEndian.Uint64(data[8:])), savedKeyKinds[data[5]>>4], data[7] == 1
	inRange := h.members >= 0
	shapeAt := func(at int, columns, valueBits uint8) (s kernel.Shape) {
		if layout := binary.LittleEndian.Uint64(data[at:]); layout != 0 {
			s = kernel.Shape{Kind: kernel.Fitted, Columns: columns, ValueBits: valueBits}
			s.Blocks, s.Shards, s.Buckets = uint32(layout), uint32(layout>>32)&(1<<24-1), uint8(layout>>56)
			inRange = inRange && s.Valid() && columns > 0 && s.Blocks >= s.Shards
		}
		return s
	}
	h.filterShape, h.marksShape = shapeAt(16, data[6], 0), shapeAt(24, 1, 1)
	if !inRange || h.filterShape.Columns != data[6] {
		return h, errHeaderRange
	}
	return h, nil
}

// viewExact checks a whole saved form, and gives a set that reads it in place.
func viewExact(data []byte) (e Exact, err error) {
	if !isExact(data) {
		r, err := viewRibbon(data)
		if err == nil {
			err = r.content().isNot(anExact)
		}
		return e, err
	}
	if e.exactHeader, err = parseExactHeader(data); err != nil {
		return e, err
	}
	if err := checkLength(int64(len(data)), e.savedSize()); err != nil {
		return e, err
	}
	if body := data[:len(data)-checksumLen]; checksum(body) != binary.LittleEndian.Uint64(data[len(body):]) {
		return e, errChecksum
	}
	e.filterShape.Seed, e.marksShape.Seed = binary.LittleEndian.Uint64(data[32:]), binary.LittleEndian.Uint64(data[40:])
	if e.pointInto(data); !e.filter.ValidIndex() || !e.marks.ValidIndex() {
		return e, errDirectory
	}
	return e, nil
}

// pointInto points the tables into a saved form that has e's header.
func (e *Exact) pointInto(data []byte) {
	e.data, data = data, data[exactHeaderLen:]
	next := func(size uint64) (part []byte) {
		part, data = data[:size], data[size:]
		return part
	}
	point := func(t *kernel.Table, s kernel.Shape) {
		directory, bends := s.IndexSizes()
		t.Reset(s, next(s.Size()), kernel.Index{Directory: next(directory), Bends: next(bends)}) // an absent one stays the zero Table
	}
	point(&e.filter, e.filterShape)
	point(&e.marks, e.marksShape)
}
