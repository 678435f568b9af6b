package testkit

import (
	"fmt"
	"runtime"
	"testing"
)

// GuardedCopy gives a copy of a slice that lies against an unreadable page; see [Guarded].
func GuardedCopy[T any](t testing.TB, from []T, atEnd bool) []T {
	t.Helper()
	to := Guarded[T](t, len(from), atEnd)
	copy(to, from)
	return to
}

// PanicOf gives the text of the value with which work panics, or "" if it returns.
func PanicOf(work func()) (message string) {
	defer func() {
		if value := recover(); value != nil {
			message = fmt.Sprint(value)
		}
	}()
	work()
	return ""
}

// ManyProcs lets a test have more workers than the machine has cores.
func ManyProcs(t *testing.T) {
	was := runtime.GOMAXPROCS(8)
	t.Cleanup(func() { runtime.GOMAXPROCS(was) })
}

// RunPerKey runs a benchmark of work that takes some keys, and reports the time for each key.
func RunPerKey(b *testing.B, name string, keys int, work func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			work()
		}
		ReportPerKey(b, keys)
	})
}

// ReportPerKey reports the time for each key, after a benchmark's loop whose body takes some keys.
func ReportPerKey(b *testing.B, keys int) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(keys), "ns/key")
}
