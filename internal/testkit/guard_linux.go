package testkit

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Guarded gives n zero elements between unreadable pages, flush against the first or the second.
func Guarded[T any](t testing.TB, n int, atEnd bool) []T {
	t.Helper()
	page, size := os.Getpagesize(), n*int(unsafe.Sizeof(*new(T)))
	inside := (size + page - 1) / page * page
	memory := Sparse(t, inside+2*page)
	for _, guard := range [][]byte{memory[:page], memory[page+inside:]} {
		if err := unix.Mprotect(guard, unix.PROT_NONE); err != nil {
			t.Fatal(err)
		}
	}
	first := page
	if atEnd {
		first += inside - size
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[first])), n)
}

// Sparse gives zero bytes that take memory only where they are written.
func Sparse(t testing.TB, size int) []byte {
	t.Helper()
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		t.Skipf("cannot map %d bytes: %v", size, err)
	}
	unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // or each write may take 2 MiB
	t.Cleanup(func() { unix.Munmap(memory) })
	return memory
}
