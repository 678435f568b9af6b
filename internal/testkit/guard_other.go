//go:build !linux

package testkit

import "testing"

// Guarded gives n zero elements. Only on Linux do they lie against unreadable pages.
func Guarded[T any](t testing.TB, n int, atEnd bool) []T { return make([]T, n) }

// Sparse skips the test, which needs Linux's sparse mappings.
func Sparse(t testing.TB, size int) []byte {
	t.Skip("no sparse mappings here")
	return nil
}
