package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pleatfilter/ribbon/pleat"
)

// viewed queries a saved form in place, at an odd address.
func viewed(family pleat.Family) entrant {
	s := ribbon(family.String()+", View, unaligned", pleat.Options{Family: family})
	s.reload = func(f *pleat.Filter) (*pleat.Filter, error) {
		saved, _ := f.AppendBinary([]byte{0}) // never fails
		return pleat.View(saved[1:])
	}
	return s
}

// opened queries a filter that was read from a file.
func opened(family pleat.Family, dir string) entrant {
	path := filepath.Join(dir, "opened.pleat")
	s := ribbon(family.String()+", Open", pleat.Options{Family: family})
	s.reload = func(f *pleat.Filter) (*pleat.Filter, error) {
		if err := f.WriteFile(path); err != nil {
			return nil, err
		}
		return pleat.Open(path)
	}
	return s
}

// unparsed queries a saved form with no Filter at all. Its build includes the saving.
func unparsed(family pleat.Family) entrant {
	return subject[uint64, []byte]{
		name: family.String() + ", MayContain", keys: integers, rate: defaultRate,
		builder: stateless(func(keys []uint64) ([]byte, error) {
			f, err := pleat.Build(keys, pleat.Options{Family: family})
			if err != nil {
				return nil, err
			}
			return f.MarshalBinary()
		}),
		size: blockSize,
		single: func(saved []byte, keys []uint64, found []bool) {
			for i, key := range keys {
				found[i] = pleat.MayContain(saved, key)
			}
		},
	}
}

func (b *bench) timeLoading(w workload[uint64]) error {
	return errors.Join(mapped(families, func(family pleat.Family) error { return b.timeLoadingOf(family, w) })...)
}

// timeLoadingOf prints the speed of each way to save and load a filter.
func (b *bench) timeLoadingOf(family pleat.Family, w workload[uint64]) error {
	original, err := pleat.Build(w.sets[0], pleat.Options{Family: family})
	if err != nil {
		return err
	}
	path := filepath.Join(b.dir, "loaded.pleat")
	if err := original.WriteFile(path); err != nil {
		return err
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}

	two := bytes.Repeat(saved, 2)

	// A call leaves its result in one of these.
	var (
		loaded  = new(pleat.Filter)
		written []byte
	)
	sameWritten := func() error {
		defer func() { written = nil }()
		if !bytes.Equal(written, saved) {
			return errors.New("the bytes differ from the saved file")
		}
		return nil
	}
	sameLoaded := func() error {
		written, _ = loaded.MarshalBinary()
		loaded = new(pleat.Filter)
		return sameWritten()
	}
	calls := min(len(w.sets), 1000)
	repeat := func(name string, check, call func() error) *job {
		return &job{name: name, units: calls, check: check, run: func() (err error) {
			for i := 0; i < calls && err == nil; i++ {
				err = call()
			}
			return err
		}}
	}
	jobs := []*job{
		repeat("copy to a new slice", sameWritten, func() error { written = bytes.Clone(saved); return nil }),
		repeat("MarshalBinary", sameWritten, func() (err error) { written, err = original.MarshalBinary(); return }),
		repeat("UnmarshalBinary", sameLoaded, func() error { return loaded.UnmarshalBinary(saved) }),
		repeat("ReadFrom", sameLoaded, func() (err error) { _, err = loaded.ReadFrom(bytes.NewReader(saved)); return }),
		repeat("View", sameLoaded, func() (err error) { loaded, err = pleat.View(saved); return }),
		repeat("ViewNext", sameLoaded, func() (err error) { loaded, _, err = pleat.ViewNext(two); return }),
		repeat("Open", sameLoaded, func() (err error) { loaded, err = pleat.Open(path); return }),
		repeat("Mmap, View and Close", nil, func() error {
			mapping, err := pleat.Mmap(path)
			if err != nil {
				return err
			}
			_, err = pleat.View(mapping.Bytes()) // which verifies the checksum
			return errors.Join(err, mapping.Close())
		}),
	}
	if err := interleave(b.rounds, jobs); err != nil {
		return err
	}
	printTable(b.out, []string{fmt.Sprintf("%v, %s bytes", family, commas(len(saved))), "µs a call", "GB/s"}, mapped(jobs, func(j *job) []string {
		return []string{j.name, figure(j.median() / 1000), figure(float64(len(saved)) / j.median())}
	}))
	return nil
}
