package kernel

import (
	"fmt"
	"iter"
	"math/bits"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/pleatfilter/ribbon/internal/tier"
)

// The functions here set each dst[i] to the XXH64 of key i, with seed 0, and panic if dst is too short.
//
// XXH64 branches on a key's length, and for words and names those branches are mispredicted, which
// costs more than the arithmetic. So kernels hash short keys many at a time, without such branches.
// They leave the other keys to package xxhash, and read no byte that is not part of a key.

const (
	stripeLen     = 32  // XXH64 takes this many bytes at a time. A key of fewer is short.
	sumKeys       = 64  // in one call of a kernel, which has a bit of its result for each
	minSumKeys    = 16  // fewer do not repay the call
	sampledKeys   = 6   // that are looked at to guess whether a kernel would pay
	plainKeys     = 512 // that go to package xxhash when it would not, before the next guess
	maxFixedWidth = 128 // beyond this, package xxhash is as fast as the vector kernels
	fixedKeys     = 128 // in one call of a kernel for keys of one width
)

// SumStrings hashes strings.
func SumStrings(dst []uint64, keys []string) {
	dst = dst[:len(keys):len(dst)]
	for from, to := range sumShortKeys(dst, listOf(headers, keys, nil)) {
		sumEachString(dst[from:to], keys[from:to])
	}
}

func sumEachString(dst []uint64, keys []string) {
	dst = dst[:len(keys)]
	for i, key := range keys {
		dst[i] = xxhash.Sum64String(key)
	}
}

// SumByteSlices hashes byte slices.
func SumByteSlices(dst []uint64, keys [][]byte) {
	dst = dst[:len(keys):len(dst)]
	for from, to := range sumShortKeys(dst, listOf(headers, keys, nil)) {
		sumEachSlice(dst[from:to], keys[from:to])
	}
}

func sumEachSlice(dst []uint64, keys [][]byte) {
	dst = dst[:len(keys)]
	for i, key := range keys {
		dst[i] = xxhash.Sum64(key)
	}
}

// A Span is the key data[Start:End].
type Span struct{ Start, End uint32 }

// SumSpans hashes keys that lie anywhere in one buffer, such as the lines of a file without their
// line ends. It panics if a span ends before it starts, or past the data.
func SumSpans(dst []uint64, data []byte, keys []Span) {
	dst, data = dst[:len(keys):len(dst)], data[:len(data):len(data)]
	for from, to := range sumShortKeys(dst, listOf(spans, keys, data)) {
		for i, key := range keys[from:to] {
			dst[from+i] = xxhash.Sum64(data[key.Start:key.End])
		}
	}
}

// SumOffsets hashes the keys data[offsets[i]:offsets[i+1]].
// It panics if an offset is negative, past the data, or below the one before.
func SumOffsets[O int32 | int64](dst []uint64, data []byte, offsets []O) {
	if len(offsets) == 0 {
		return
	}
	form := offsets32
	if unsafe.Sizeof(offsets[0]) == 8 {
		form = offsets64
	}
	if first := int64(offsets[0]); first < 0 || first > int64(len(data)) {
		panic(badOffset(0, 0, first, len(data)))
	}
	dst = dst[: len(offsets)-1 : len(dst)]
	for from, to := range sumShortKeys(dst, listOf(form, offsets, data)) {
		for i := from; i < to; i++ {
			start, end := int64(offsets[i]), int64(offsets[i+1])
			if end < start || end > int64(len(data)) {
				panic(badOffset(i+1, start, end, len(data)))
			}
			dst[i] = xxhash.Sum64(data[start:end])
		}
	}
}

func badOffset(i int, before, offset int64, size int) string {
	switch {
	case offset < 0:
		return fmt.Sprintf("pleat: offsets[%d] is %d, which is negative", i, offset)
	case offset < before:
		return fmt.Sprintf("pleat: offsets[%d] is %d, which is less than the %d before it", i, offset, before)
	}
	return fmt.Sprintf("pleat: offsets[%d] is %d, which is past the %d bytes of data", i, offset, size)
}

// SumFixed hashes the whole keys of a positive width that lie end to end in data.
func SumFixed(dst []uint64, data []byte, width int) {
	dst = dst[: len(data)/width : len(dst)]
	for len(dst) >= minSumKeys && width <= maxFixedWidth {
		n := min(len(dst), fixedKeys) &^ (lanes - 1)
		sumFixed(dst[:n], data, width)
		dst, data = dst[n:], data[n*width:]
	}
	sumFixedGeneric(dst, data, width)
}

// sumShortKeys hashes those keys that a kernel can take, and yields the bounds of runs of the others, in
// rising order. A key that does not lie within the data is among those, so the caller can refuse it.
func sumShortKeys(dst []uint64, keys keyList) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for at, n := 0, 0; at < len(dst); at += n {
			left, run := uint64(1), min(len(dst)-at, plainKeys) // a run starts at each bit
			if n = run; n >= minSumKeys {
				if rest := keys.from(at); !rest.looksLong() && (tier.Active >= tier.AVX2 || !rest.looksUniform()) {
					n, run = min(n, sumKeys), 1
					left = sumShort(dst[at:at+n], &rest)
				}
			}
			for ; left != 0; left &= left - 1 {
				if from := at + bits.TrailingZeros64(left); !yield(from, from+run) {
					return
				}
			}
		}
	}
}

// A keyList says where keys are. It has an entry for each, and its user knows how many.
type keyList struct {
	entries unsafe.Pointer
	stride  int // from one entry to the next, in bytes
	layout  layout
	data    []byte // that offsets and spans refer to
}

// A layout is the type of a keyList's entries.
type layout uint8

const (
	headers   layout = iota // strings or byte slices, which both begin with a pointer and a length
	spans                   // Span
	offsets32               // int32, with one more for the last key's end
	offsets64               // int64, likewise
)

func listOf[E any](layout layout, entries []E, data []byte) keyList {
	return keyList{unsafe.Pointer(unsafe.SliceData(entries)), int(unsafe.Sizeof(entries[0])), layout, data}
}

func (l keyList) from(i int) keyList {
	l.entries = unsafe.Add(l.entries, i*l.stride)
	return l
}

// bounds gives where a key starts and ends in the data, unchecked. A header's key starts at 0.
func (l *keyList) bounds(i int) (start, end int64) {
	entry := unsafe.Add(l.entries, i*l.stride)
	switch l.layout {
	case headers:
		return 0, int64(len(*(*string)(entry)))
	case spans:
		return int64((*Span)(entry).Start), int64((*Span)(entry).End)
	case offsets32:
		return int64((*[2]int32)(entry)[0]), int64((*[2]int32)(entry)[1])
	}
	return (*[2]int64)(entry)[0], (*[2]int64)(entry)[1]
}

// looksLong guesses from the first few keys that a kernel would have to leave nearly all.
func (l *keyList) looksLong() bool {
	for i := range sampledKeys {
		if start, end := l.bounds(i); end-start < stripeLen {
			return false
		}
	}
	return true
}

// looksUniform guesses from the first few keys that all have one length.
// Package xxhash is then faster than a scalar kernel, because its branches are predicted.
func (l *keyList) looksUniform() bool {
	first, second := l.bounds(0)
	for i := 1; i < sampledKeys; i++ {
		if start, end := l.bounds(i); end-start != second-first {
			return false
		}
	}
	return true
}
