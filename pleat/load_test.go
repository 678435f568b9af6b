package pleat

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func savedFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "saved.pleat")
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOpenOutlivesItsFile(t *testing.T) {
	data := saved(mustBuild(t, strangers[:10_000], Options{}))
	path := savedFile(t, data)
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, over := range [][]byte{make([]byte, len(data)), nil} {
		if err := os.WriteFile(path, over, 0o666); err != nil || !bytes.Equal(saved(f), data) {
			t.Fatalf("%v, or the filter changed with its file", err)
		}
	}
}

func TestOpenRefusesBeforeItAllocates(t *testing.T) {
	for _, start := range [][]byte{[]byte("words"), saved(new(Filter))} {
		path := savedFile(t, start)
		err := os.Truncate(path, 16<<20)
		if err != nil {
			t.Fatal(err)
		}
		if size := allocated(func() { _, err = Open(path) }); size > 1<<20 || !errors.Is(err, ErrCorrupt) {
			t.Errorf("%q: %d bytes allocated; error %v", start, size, err)
		}
	}
}

func TestMmap(t *testing.T) {
	keys := strangers[:10_000]
	path := savedFile(t, saved(mustBuild(t, keys, Options{})))
	isMapped := func() bool {
		maps, _ := os.ReadFile("/proc/self/maps")
		return strings.Contains(string(maps), path)
	}
	m, err := Mmap(path)
	if err != nil {
		t.Fatal(err)
	}
	f, err := View(m.Bytes())
	if err != nil || runtime.GOOS == "linux" && !isMapped() {
		t.Fatalf("%v, or the file is not mapped", err)
	}
	if err := new(Filter).WriteFile(path); err != nil {
		t.Fatal(err)
	}
	checkPromise(t, f, keys, 0x1p-7, strangers[10_000:30_000])
	if err := errors.Join(m.Close(), m.Close()); err != nil || m.Bytes() != nil || isMapped() {
		t.Errorf("%v, or the file is still mapped", err)
	}

	if m, err := Mmap(savedFile(t, nil)); err != nil || len(m.Bytes()) > 0 || m.Close() != nil {
		t.Errorf("an empty file: %v", err)
	}
	if _, err := Mmap(path + ".missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	if _, err := Mmap(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a directory: %v", err)
	}
}
