package pleat

import (
	"encoding/binary"
	"math"

	"github.com/pleatfilter/ribbon/internal/keytext"
)

// A labelList is the labels of a map as they are saved. First comes their count, then the offset at which
// each label ends, and then the text of them all. Each number takes four bytes. With no labels the list is empty.
type labelList string

func newLabelList(labels []string, valueBits int) (labelList, error) {
	size := 4 + 4*uint64(len(labels))
	for _, label := range labels {
		size += uint64(len(label))
	}
	switch {
	case len(labels) == 0:
		return "", nil
	case uint64(len(labels)) > 1<<valueBits:
		return "", wrapf(ErrOption, "there are %d Labels, and %d ValueBits can tell only %d apart", len(labels), valueBits, uint64(1)<<valueBits)
	case size > math.MaxInt32:
		return "", wrapf(ErrTooLarge, "Labels take %d bytes, and must take under 2 GiB", size)
	}
	list, end := binary.LittleEndian.AppendUint32(make([]byte, 0, size), uint32(len(labels))), 0
	for _, label := range labels {
		end += len(label)
		list = binary.LittleEndian.AppendUint32(list, uint32(end))
	}
	for _, label := range labels {
		list = append(list, label...)
	}
	return labelList(list), nil
}

func (l labelList) bytes() []byte { return keytext.Bytes(string(l)) }

func (l labelList) number(i uint32) uint32 { return binary.LittleEndian.Uint32(l.bytes()[4*i:]) }

func (l labelList) count() uint32 {
	if l == "" {
		return 0
	}
	return l.number(0)
}

// bounds gives where a label starts and ends in the text.
func (l labelList) bounds(i uint32) (start, end uint32) {
	if i > 0 {
		start = l.number(i)
	}
	return start, l.number(i + 1)
}

func (l labelList) text() string { return string(l[4+4*l.count():]) }

// valid reports whether a list that was loaded is one that newLabelList could have made.
func (l labelList) valid(valueBits uint8) bool {
	if len(l) < 8 {
		return l == ""
	}
	if count := uint64(l.count()); count == 0 || count > 1<<valueBits || 4+4*count > uint64(len(l)) {
		return false
	}
	var start, end uint32
	for i := range l.count() {
		if start, end = l.bounds(i); end < start {
			return false
		}
	}
	return uint64(end) == uint64(len(l.text()))
}

// Label gives the label of a value, and false if it has none. It does not allocate.
//
// In a map with labels, every key's value has one. So if Get gives a value that has none,
// the key is certainly a stranger, which passed the check bits by chance: treat it as not found.
func (m *Map) Label(value uint32) (string, bool) {
	if value >= m.labels.count() {
		return "", false
	}
	start, end := m.labels.bounds(value)
	return m.labels.text()[start:end], true
}

// Labels gives a copy of [MapOptions.Labels], or nil if there were none. To look up what
// Get gives, use [Map.Label], since a stranger's value may lie beyond the last label.
func (m *Map) Labels() []string {
	if m.labels == "" {
		return nil
	}
	labels := make([]string, m.labels.count())
	for i := range labels {
		labels[i], _ = m.Label(uint32(i))
	}
	return labels
}

// setLabels gives r some labels, and its header their length.
func (r *ribbon) setLabels(labels labelList) { r.labels, r.labelBytes = labels, uint32(len(labels)) }
