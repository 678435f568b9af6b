package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pleatfilter/ribbon/internal/lines"
)

const stdinName = "(standard input)"

// newDecoder reads UTF-16 that has a byte-order mark as UTF-8, and leaves other bytes as they are.
func newDecoder() lines.Decoder { return unicode.BOMOverride(transform.Nop) }

// inputs are files of keys, with what is known of them before they are read.
type inputs struct {
	list      []lines.Input
	regular   []fs.FileInfo // of those that are regular files
	maxWindow int64         // for zstd
	read      atomic.Int64  // bytes so far, before they are decompressed

	hasStdin, hasTerminal, hasCompressed, hasZstd bool
}

// findInputs checks every path, so that a mistake in the last shows before the first is read.
func findInputs(paths []string, stdin io.Reader) (_ *inputs, err error) {
	in := new(inputs)
	in.maxWindow, _ = affordWindow(0)
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	for _, path := range paths {
		var info fs.FileInfo
		input := lines.Input{Name: path, Open: func() (io.ReadCloser, error) { return in.open(path) }}
		if path == "-" {
			input = lines.Input{Name: stdinName, Open: func() (io.ReadCloser, error) { return counted{io.NopCloser(stdin), &in.read}, nil }}
			info, in.hasStdin, in.hasTerminal = statStream(stdin), true, isTerminal(stdin)
		} else if info, err = stat(path); err != nil {
			return nil, err
		}
		in.hasCompressed = in.hasCompressed || decompressors[extension(path)] != nil
		in.hasZstd = in.hasZstd || extension(path) == ".zst"
		in.list = append(in.list, input)
		if info != nil && info.Mode().IsRegular() {
			in.regular = append(in.regular, info)
		}
	}
	return in, nil
}

func (in *inputs) open(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return decompress(counted{file, &in.read}, path, in.maxWindow)
}

// A counted is a file that adds up the bytes read from it.
type counted struct {
	io.ReadCloser
	total *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.total.Add(int64(n))
	return n, err
}

// afford keeps decompression within a bound on memory, and gives what is left of that.
func (in *inputs) afford(memory int64) (left int64) {
	if left = memory; in.hasZstd {
		in.maxWindow, left = affordWindow(memory)
	}
	return left
}

// scan reads the inputs in any of the encodings that the command takes.
func (in *inputs) scan(ctx context.Context, s lines.Scanner) error {
	s.Decoder = newDecoder()
	return withAdvice(s.Scan(ctx, in.list), s.Format, s.Kind)
}

// place names a line of an input, for a message.
func (in *inputs) place(input int, line int64) string {
	return fmt.Sprintf("%s:%d", in.list[input].Name, line)
}

// placeInBatch is place for the key at an index of a batch.
func (in *inputs) placeInBatch(batch *lines.Batch, index int) string {
	for i, line := range batch.Lines() {
		if i == index {
			return in.place(batch.Input, line)
		}
	}
	return in.list[batch.Input].Name
}

// size is the number of bytes to read, or -1 if that is not known.
func (in *inputs) size() (total int64) {
	if len(in.regular) < len(in.list) {
		return -1
	}
	for _, info := range in.regular {
		total += info.Size()
	}
	return total
}

// stat describes a file that is to be read.
func stat(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch pathErr, _ := err.(*fs.PathError); {
	case pathErr != nil:
		pathErr.Op = "open"
	case err == nil && info.IsDir():
		err = fmt.Errorf("%s is a directory", path)
	}
	return info, err
}

// statStream describes the file behind a standard stream, or gives nil.
func statStream(stream any) (info fs.FileInfo) {
	if file, ok := stream.(*os.File); ok {
		info, _ = file.Stat()
	}
	return info
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
