package build

import (
	"context"
	"fmt"
	"math/bits"
	"os"
	"runtime"
	"unsafe"

	"github.com/pleatfilter/ribbon/kernel"
)

// A spill keeps keys in a temporary file, in parts by the top bits of their hashes, so that a pass
// over a few windows reads only a few parts. A part is a chain of extents from the newest back,
// and the newest is in memory, so the memory does not grow with the file.
type spill struct {
	dir       string
	partBits  int
	extentLen int // in words, header included

	keys    int64
	rule    kernel.Rule // the one whose hashes chose the parts
	file    *tempFile
	extents []uint64 // the newest of each part
	hashes  [kernel.PageLen]uint64
}

// An extent is a header followed by keys, as words in the machine's order.
const (
	previousAt = iota // the number of the part's extent before this one, counted from 1; or 0
	countAt           // the keys in this one
	headerLen
)

// configure sizes the extents to fit in memory bytes: 4 KiB at least, and 256 KiB at most.
func (s *spill) configure(memory int64, dir string, rule kernel.Rule) {
	s.dir, s.rule = dir, rule
	s.partBits = min(bits.Len64(uint64(memory>>13)), 10)
	s.extentLen = int(min(memory>>s.partBits, 256<<10) / 8)
}

func (s *spill) pieces() int {
	if s.keys == 0 {
		return 0
	}
	return 1 << s.partBits
}

func (s *spill) newest(part int) []uint64 { return s.extents[part*s.extentLen:][:s.extentLen] }

func (s *spill) add(keys []uint64) error {
	if s.extents == nil {
		s.extents = make([]uint64, s.extentLen<<s.partBits)
	}
	s.keys += int64(len(keys))
	for len(keys) > 0 {
		page := keys[:min(len(keys), kernel.PageLen)]
		s.rule.HashAll(s.hashes[:], page)
		for i, key := range page {
			extent := s.newest(int(s.hashes[i] >> (64 - s.partBits)))
			extent[headerLen+extent[countAt]] = key
			if extent[countAt]++; extent[countAt] == uint64(len(extent)-headerLen) {
				if err := s.flush(extent); err != nil {
					return err
				}
			}
		}
		keys = keys[len(page):]
	}
	return nil
}

// flush writes a part's newest extent to the file, and begins the next.
func (s *spill) flush(extent []uint64) (err error) {
	if s.file == nil {
		if s.file, err = newTempFile(s.dir); err != nil {
			return fmt.Errorf("spilling keys: %w", err)
		}
	}
	if _, err := s.file.WriteAt(asBytes(extent), s.file.extents*int64(8*len(extent))); err != nil {
		return fmt.Errorf("spilling keys: %w", err)
	}
	s.file.extents++
	extent[previousAt], extent[countAt] = uint64(s.file.extents), 0
	return nil
}

// load reads the extent with a number into buffer.
func (f *tempFile) load(number uint64, buffer []uint64) error {
	if _, err := f.ReadAt(asBytes(buffer), int64(number-1)*int64(8*len(buffer))); err != nil {
		return fmt.Errorf("reading spilled keys: %w", err)
	}
	return nil
}

func keysOf(extent []uint64) []uint64 { return extent[headerLen:][:extent[countAt]] }

func (s *spill) read(part int, to *worker) error {
	if shift := 64 - s.partBits; uint64(part) < to.lo>>shift || uint64(part) > to.hi>>shift {
		return nil
	}
	to.buffer = resize(to.buffer, s.extentLen)
	for extent := s.newest(part); ; extent = to.buffer {
		if err := to.take(keysOf(extent), nil); err != nil || extent[previousAt] == 0 {
			return err
		}
		if err := s.file.load(extent[previousAt], to.buffer); err != nil {
			return err
		}
	}
}

// rehash sorts the keys into the parts of another rule, in a new file. If that fails, the old one stays.
func (s *spill) rehash(ctx context.Context, rule kernel.Rule) error {
	if s.keys == 0 || rule.Hash(0) == s.rule.Hash(0) {
		return nil
	}
	chains := make([]uint64, s.pieces())
	for part := range chains {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.flush(s.newest(part)); err != nil {
			return err
		}
		chains[part] = s.newest(part)[previousAt]
	}
	old, oldRule, keys := s.file, s.rule, s.keys
	s.file, s.rule = nil, rule
	s.reset()

	var err error
	buffer := make([]uint64, s.extentLen)
	for number := int64(1); number <= old.extents && err == nil; number++ {
		if err = ctx.Err(); err == nil {
			err = old.load(uint64(number), buffer)
		}
		if err == nil {
			err = s.add(keysOf(buffer))
		}
	}
	if err == nil {
		old.discard()
		return nil
	}
	s.reset()
	s.file, s.rule, s.keys = old, oldRule, keys
	for part, chain := range chains {
		s.newest(part)[previousAt] = chain
	}
	return err
}

func (s *spill) reset() {
	if s.file != nil {
		s.file.discard()
	}
	for at := 0; at < len(s.extents); at += s.extentLen {
		clear(s.extents[at:][:headerLen])
	}
	s.file, s.keys = nil, 0
}

func asBytes(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// A tempFile has no name where the system allows that, so not even a crash leaves it behind.
// On Windows it is removed when it is discarded or collected.
type tempFile struct {
	*os.File
	extents int64
	named   bool
}

func newTempFile(dir string) (*tempFile, error) {
	file, err := os.CreateTemp(dir, "pleat-spill-*")
	if err != nil {
		return nil, err
	}
	f := &tempFile{File: file, named: os.Remove(file.Name()) != nil}
	if f.named {
		runtime.SetFinalizer(f, (*tempFile).discard)
	}
	return f, nil
}

func (f *tempFile) discard() {
	f.Close()
	if f.named {
		os.Remove(f.Name())
		f.named = false
	}
}
