package main

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A decompressor opens a compressed stream, or several that are joined end to end. Only zstd needs
// maxWindow, since only there does the file choose how much of the text the decoder must remember.
type decompressor func(from io.Reader, maxWindow int64) (io.ReadCloser, error)

var decompressors = map[string]decompressor{
	".gz":  func(from io.Reader, _ int64) (io.ReadCloser, error) { return gzip.NewReader(from) },
	".bz2": func(from io.Reader, _ int64) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(from)), nil },
	".zst": func(from io.Reader, maxWindow int64) (io.ReadCloser, error) {
		// For a stream, MaxMemory bounds the window, also of a frame that states only its size.
		// Lowmem would halve the memory, but move the whole window for each MiB of text.
		// More goroutines would only take the cores that parse.
		d, err := zstd.NewReader(from, zstd.WithDecoderMaxMemory(uint64(maxWindow)), zstd.WithDecoderLowmem(false), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	},
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// affordWindow gives the largest window of zstd that a bound on memory allows, and what the decoder leaves of the bound.
func affordWindow(memory int64) (window, left int64) {
	const free = 2 << 20 // the window of zstd's default level, which is not counted against the bound
	if memory == 0 {
		return zstd.MaxWindowSize, 0
	}
	if window = min(memory/8, zstd.MaxWindowSize); window < free {
		return free, memory
	}
	return window, memory - 2*window
}

// A decompressed is the text in a compressed file. Its errors name the file and the cause.
type decompressed struct {
	text      io.ReadCloser
	file      io.Closer
	path      string
	maxWindow int64
}

// decompress gives what a file holds, by its name alone. It takes over closing the file.
func decompress(file io.ReadCloser, path string, maxWindow int64) (io.ReadCloser, error) {
	open := decompressors[extension(path)]
	if open == nil {
		return file, nil
	}
	d, buffered := &decompressed{file: file, path: path, maxWindow: maxWindow}, bufio.NewReaderSize(file, 64<<10)
	_, err := buffered.Peek(1) // zstd would read a file of no bytes as empty text, and not as cut off
	if err == nil {
		d.text, err = open(buffered, maxWindow)
	}
	if err != nil {
		file.Close()
		return nil, d.explain(err)
	}
	return d, nil
}

// Read fills p, since gzip gives only 32 KiB at a time, and each read becomes a batch.
func (d *decompressed) Read(p []byte) (n int, err error) {
	for got := 0; n < len(p) && err == nil; n += got {
		got, err = d.text.Read(p[n:])
	}
	if err != nil && err != io.EOF {
		err = d.explain(err)
	}
	return n, err
}

func (d *decompressed) Close() error { return errors.Join(d.text.Close(), d.file.Close()) }

func (d *decompressed) explain(err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is cut off: it ends in the middle of its compressed data", d.path)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		advice := "raise --memory to 8 times the window that zstd -lv shows"
		if d.maxWindow == zstd.MaxWindowSize {
			advice = "pipe it through zstd -dc --long=31"
		}
		return fmt.Errorf("%s is damaged, or needs a window of more than %s: %s", d.path, humanize.IBytes(uint64(d.maxWindow)), advice)
	}
	return fmt.Errorf("%s is damaged, or is not the %s file that its name says: %w", d.path, extension(d.path), err)
}
