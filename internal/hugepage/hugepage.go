// Package hugepage allocates large arrays that are read or written at random.
package hugepage

import (
	"bytes"
	"unsafe"
)

const size = 2 << 20

// Make is make([]T, n), with a request for huge pages where Linux gives them only on request.
// In small pages, a filter of more than a few megabytes misses the TLB on nearly every query.
func Make[T byte | uint64](n int) []T {
	s := make([]T, n)
	if length := n * int(unsafe.Sizeof(T(0))); length >= 2*size {
		whole := unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), length)
		whole = whole[-uintptr(unsafe.Pointer(&whole[0]))%size:]
		advise(whole[:len(whole)/size*size])
	}
	return s
}

// Clone is bytes.Clone into an array from Make. It copies in pieces, since a copy cannot be preempted.
func Clone(b []byte) []byte {
	if len(b) < 2*size {
		return bytes.Clone(b) // which need not clear the array first
	}
	clone := Make[byte](len(b))
	for at := 0; at < len(b); at += size {
		copy(clone[at:min(at+size, len(b))], b[at:])
	}
	return clone
}
