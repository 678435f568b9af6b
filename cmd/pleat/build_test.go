package main

import (
	"runtime"
	"strings"
	"testing"
)

func TestWorkersStayWithinMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	text := strings.Repeat("a\n", 1<<20) // the shortest lines make the largest batches
	allocated := func(workers string) int64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		succeed(t, "build -o f -m 4MiB --temp-dir . -j "+workers, text)
		runtime.ReadMemStats(&after)
		return int64(after.TotalAlloc - before.TotalAlloc)
	}
	if two, eight := allocated("2"), allocated("8"); eight > two+4<<20 {
		t.Errorf("2 workers allocate %d bytes, and 8 allocate %d", two, eight)
	}
}
