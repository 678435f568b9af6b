// Package hugepage allocates large arrays that are read or written at random.
package hugepage

import "unsafe"

const size = 2 << 20

// Make is make([]T, n), with a request for huge pages where Linux gives them only on request.
// In small pages, a filter of more than a few megabytes misses the TLB on nearly every query.
func Make[T byte | uint64](n int) []T {
	s := make([]T, n)
	if length := n * int(unsafe.Sizeof(T(0))); length >= 2*size {
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), length)
		bytes = bytes[-uintptr(unsafe.Pointer(&bytes[0]))%size:]
		advise(bytes[:len(bytes)/size*size])
	}
	return s
}
