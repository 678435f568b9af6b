package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/pleatfilter/ribbon/internal/atomicfile"
	"github.com/pleatfilter/ribbon/pleat"
)

// An output is where a filter goes: a file, or standard output for "-".
type output struct {
	path   string
	stdout io.Writer
}

func (o output) String() string {
	if o.path == "-" {
		return "(standard output)"
	}
	return o.path
}

// spares gives an error if the output is one of the files being read.
func (o output) spares(read []fs.FileInfo) error {
	info := statStream(o.stdout)
	if o.path != "-" {
		info, _ = os.Stat(o.path)
	}
	if slices.ContainsFunc(read, func(r fs.FileInfo) bool { return os.SameFile(r, info) }) {
		return fmt.Errorf("%v is both an input and the output", o)
	}
	return nil
}

// check finds, before the work is done, what would stop a filter from being saved.
func (o output) check(read []fs.FileInfo) error {
	switch err := o.spares(read); {
	case err != nil:
		return err
	case o.path == "":
		return errors.New("--output is empty")
	case o.path != "-":
		return tryWriting(o.path)
	case isTerminal(o.stdout):
		return errors.New("a filter is binary, and standard output is a terminal")
	}
	return nil
}

// holdsKeys reports whether the output is already a filter, and not the empty one.
func (o output) holdsKeys() bool {
	old, err := pleat.Open(o.path)
	return o.path != "-" && err == nil && old.FalsePositiveRate() > 0
}

// tryWriting begins to replace a file, and backs out.
func tryWriting(path string) error {
	backOut := errors.New("only a trial")
	if err := atomicfile.Write(path, func(io.Writer) error { return backOut }); err != backOut {
		return err
	}
	return nil
}

// save replaces the file with content, unless that fails or ctx is done first.
func (o output) save(ctx context.Context, content io.WriterTo) error {
	write := func(w io.Writer) error {
		_, err := content.WriteTo(cancellable{ctx, w})
		return err
	}
	if o.path != "-" {
		return atomicfile.Write(o.path, write)
	}
	// A pipe can block for ever, and there is nothing to clean up.
	done := make(chan error, 1)
	go func() { done <- write(o.stdout) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A cancellable writes in pieces, and stops between two once its context is done.
type cancellable struct {
	ctx context.Context
	to  io.Writer
}

func (c cancellable) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, 4<<20) {
		n, err := c.to.Write(piece)
		if written += n; err != nil {
			return written, err
		}
		if err := c.ctx.Err(); err != nil {
			return written, err
		}
	}
	return written, nil
}
