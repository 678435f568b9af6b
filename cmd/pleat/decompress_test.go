package main

import (
	"bytes"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func packed(text string, writer func(io.Writer) io.WriteCloser) string {
	var data bytes.Buffer
	w := writer(&data)
	io.WriteString(w, text)
	w.Close()
	return data.String()
}

func gzipped(text string) string {
	return packed(text, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func TestCompressedFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	want := succeed(t, "build -o -", "a\n").out
	succeed(t, "build -o f", "old\n")
	for name, member := range map[string]string{
		"a.gz":  gzipped("a\n"),
		"A.ZST": packed("a\n", func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }),
		"a.bz2": "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x63\x3e\xd6\xe2\x00\x00\x00\xc1\x00\x00\x10\x20\x00\x20\x00\x21\x00\x82\xb1\x77\x24\x53\x85\x09\x06\x33\xed\x6e\x20",
	} {
		joined := member + member
		write(t, name, joined)
		if succeed(t, "build -o - "+name, "").out != want || succeed(t, "query -v f "+name, "").out != "a\na\n" {
			t.Errorf("%s is misread", name)
		}
		damaged := []byte(joined)
		damaged[len(damaged)-3] ^= 1
		forms := map[string]string{string(damaged): " is damaged", "plain text, under a false name\n": " is damaged"}
		for cut := range len(joined) {
			if cut != len(member) {
				forms[joined[:cut]] = " is cut off"
			}
		}
		for form, cause := range forms {
			write(t, name, form)
			before := files()
			if r := call("build -o f "+name, ""); r.status != 2 || !strings.Contains(r.err, name+cause) || !maps.Equal(files(), before) {
				t.Errorf("%s, %d bytes of %d: %+v", name, len(form), len(joined), r)
			}
		}
	}
}

func TestZstdWindowStaysWithinMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	const frame, block = "\x28\xb5\x2f\xfd", "\x11\x00\x00a\n"
	// One states a window of 4 MiB, and one only a size of 4 MiB.
	write(t, "window.zst", frame+"\x00\x60"+block)
	write(t, "size.zst", frame+"\xa0\x00\x00\x40\x00"+block)
	for _, name := range []string{"window.zst", "size.zst"} {
		if r := call("build -o f -m 16MiB "+name, ""); r.status != 2 || !strings.Contains(r.err, "raise --memory") {
			t.Errorf("%s: %+v", name, r)
		}
	}
	succeed(t, "build -o f -m 32MiB window.zst", "")
}
