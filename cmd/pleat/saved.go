package main

import (
	"fmt"
	"io"
	"os"

	"github.com/pleatfilter/ribbon/pleat"
)

// A format is a way to save a filter.
type format string

const (
	native format = "pleat"
	plt1   format = "plt1" // the Rust crate's
)

// formatOf tells which format a file is in, provided that it loads. Loading opens it again, so a pipe will not do.
func formatOf(path string) (format, error) {
	info, err := stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var magic [4]byte
	if _, err := io.ReadFull(file, magic[:]); err == nil && string(magic[:]) == "PLT1" {
		return plt1, nil
	}
	return native, nil
}

// A loader reads saved files, or with --mmap maps them until it is closed or the process ends.
type loader struct {
	mmap     bool
	mappings []*pleat.Mapping
}

// load gives what a file holds, by open or, if the loader maps files, by view.
func load[T any](l *loader, path string, open func(string) (*T, error), view func([]byte) (*T, error)) (*T, error) {
	if !l.mmap {
		return open(path)
	}
	mapping, err := pleat.Mmap(path)
	if err != nil {
		return nil, err
	}
	l.mappings = append(l.mappings, mapping)
	loaded, err := view(mapping.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, nil
}

func (l *loader) close() {
	for _, mapping := range l.mappings {
		mapping.Close()
	}
}

// filter loads a filter and labels it with a kind of key, if one is given and the file does not contradict it.
func (l *loader) filter(path string, kind pleat.KeyKind) (*pleat.Filter, error) {
	filter, err := load(l, path, pleat.Open, pleat.View)
	if err != nil || kind == 0 {
		return filter, err
	}
	if has := filter.KeyKind(); has != 0 && has != kind {
		return nil, fmt.Errorf("%s was built with --keys %v, not --keys %v", path, has, kind)
	}
	return filter.WithKeyKind(kind)
}
