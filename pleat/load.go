package pleat

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
)

// View gives a filter that queries its saved form in place, at any alignment; data must not change
// while the filter is in use. Like every loader, it verifies the checksum, reads PLT1 too,
// and gives [ErrCorrupt], [ErrVersion] or [ErrType] for what it cannot read.
func View(data []byte) (*Filter, error) { return newFilter(aFilter.view(data)) }

// ViewMap is [View] for a map.
func ViewMap(data []byte) (*Map, error) { return newMap(aMap.view(data)) }

// ViewNext is [View] for the first of some filters that are saved one after another. It also gives the
// bytes after that one, or after an error all of data. With no bytes at all, the error is [io.EOF] as well as [ErrCorrupt].
func ViewNext(data []byte) (f *Filter, rest []byte, err error) {
	r, rest, err := viewNext(data, aFilter.view)
	f, err = newFilter(r, err)
	return f, rest, err
}

// ViewNextMap is [ViewNext] for a map.
func ViewNextMap(data []byte) (m *Map, rest []byte, err error) {
	r, rest, err := viewNext(data, aMap.view)
	m, err = newMap(r, err)
	return m, rest, err
}

// Open reads a file into memory and verifies it, so nothing that is done to the file later matters.
// To swap filters under live queries, open the new one and store it in a [sync/atomic.Pointer].
// For a file that is too large for memory, or that many processes share, see [Mmap].
func Open(path string) (*Filter, error) { return newFilter(open(path, aFilter.view)) }

// OpenMap is [Open] for a map.
func OpenMap(path string) (*Map, error) { return newMap(open(path, aMap.view)) }

// UnmarshalBinary replaces f with a copy of the filter in data. After an error f is as it was.
func (f *Filter) UnmarshalBinary(data []byte) error { return f.unmarshal(data, aFilter) }

// UnmarshalBinary is as [Filter.UnmarshalBinary].
func (m *Map) UnmarshalBinary(data []byte) error { return m.unmarshal(data, aMap) }

// ReadFrom replaces f with the next filter in r, and reads no byte beyond it. After an error f is
// as it was. If r has no bytes at all, the error is [io.EOF] as well as [ErrCorrupt], for [errors.Is].
func (f *Filter) ReadFrom(r io.Reader) (int64, error) { return readFrom(&f.ribbon, r, aFilter.view) }

// ReadFrom is as [Filter.ReadFrom].
func (m *Map) ReadFrom(r io.Reader) (int64, error) { return readFrom(&m.ribbon, r, aMap.view) }

func (r *ribbon) unmarshal(data []byte, want content) error {
	loaded, err := want.view(data)
	if err == nil {
		index := loaded.table.Index()
		index.Directory, index.Bends = bytes.Clone(index.Directory), bytes.Clone(index.Bends)
		loaded.table.Reset(loaded.shape, bytes.Clone(loaded.table.Solution()), index)
		*r = loaded
	}
	return err
}

// readFrom replaces *r with the next saved form, unless there is an error.
func readFrom[T any](r *T, from io.Reader, view viewer[T]) (int64, error) {
	data, err := readOne(from)
	if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF {
		return int64(len(data)), err
	}
	loaded, viewErr := view(data)
	switch {
	case viewErr == nil:
		*r = loaded
	case err != nil && len(data) > 0:
		viewErr = fmt.Errorf("%w: %w", viewErr, io.ErrUnexpectedEOF)
	}
	return int64(len(data)), endOfInput(viewErr, len(data))
}

// endOfInput makes the error about some bytes an io.EOF as well, if there were none.
func endOfInput(err error, length int) error {
	if length == 0 {
		return fmt.Errorf("%w: %w", err, io.EOF)
	}
	return err
}

// readOne reads a header and as many bytes as it claims, and gives all that it read. The buffer grows
// fourfold, from a size chosen to end exactly, so a false claim costs at most four times the bytes sent.
func readOne(from io.Reader) ([]byte, error) {
	data := make([]byte, fieldsLen)
	if n, err := io.ReadFull(from, data); err != nil {
		return data[:n], err
	}
	size, err := claimedSize(data)
	if err != nil {
		return data, err
	}
	shift := 0
	for size>>shift > 64<<10 {
		shift += 2
	}
	for ; shift >= 0; shift -= 2 {
		if size>>shift > math.MaxInt {
			return data, wrapf(ErrTooLarge, "%d bytes", size)
		}
		grown := make([]byte, size>>shift)
		had := copy(grown, data)
		n, err := io.ReadFull(from, grown[had:])
		if data = grown[:had+n]; err != nil {
			return data, err
		}
	}
	return data, nil
}

func open[T any](path string, view viewer[T]) (r T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return r, err
	}
	defer file.Close()
	if r, err = load(file, view); err != nil {
		if _, named := err.(*os.PathError); !named {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}
	return r, err
}

func load[T any](file *os.File, view viewer[T]) (r T, err error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return r, err
	case !info.Mode().IsRegular(): // a pipe, say
		_, err = readFrom(&r, file, view)
		return r, err
	}

	// The header comes first, so that a large file of another kind costs no memory.
	head := make([]byte, fieldsLen)
	n, err := file.ReadAt(head, 0)
	if err != nil && err != io.EOF {
		return r, err
	}
	size, err := claimedSize(head[:n])
	if err == nil {
		err = checkLength(info.Size(), size)
	}
	if err != nil {
		return r, err
	}
	if info.Size() > math.MaxInt {
		return r, wrapf(ErrTooLarge, "%d bytes", info.Size())
	}
	data := make([]byte, info.Size())
	if n, err = file.ReadAt(data, 0); err != nil && err != io.EOF {
		return r, err
	}
	return view(data[:n])
}
