package build

import (
	"context"

	"github.com/pleatfilter/ribbon/kernel"
)

// A Store is a source that collects its keys. Under a memory bound it moves them to a temporary file.
//
// It keeps up to half of the bound for keys and an eighth for the file's buffers, and leaves
// nearly all the rest for building.
type Store struct {
	tail   []uint64   // the block being filled
	blocks [][]uint64 // all that were ever allocated
	full   int        // blocks before tail
	held   int64      // keys in those

	maxMemory int64
	spill     spill
	err       error
}

// Configure sets up an empty store, given a memory bound or 0, a directory for temporary files,
// and the rule of the first attempt, of which only the seed and the kind's mixing matter.
func (s *Store) Configure(maxMemory int64, dir string, rule kernel.Rule) {
	s.maxMemory = maxMemory
	s.spill.configure(maxMemory/8, dir, rule)
}

// BuildMemory is the bound on a build's scratch that keeps the store and the build within the store's.
func (s *Store) BuildMemory() int64 { return s.maxMemory / 64 * 23 }

// Add appends a key.
func (s *Store) Add(key uint64) {
	if len(s.tail) == cap(s.tail) {
		s.grow()
	}
	s.tail = append(s.tail, key)
}

// Extend appends between 1 and n keys, for the caller to set.
func (s *Store) Extend(n int) []uint64 {
	if len(s.tail) == cap(s.tail) {
		s.grow()
	}
	was := len(s.tail)
	s.tail = s.tail[:was+min(n, cap(s.tail)-was)]
	return s.tail[was:]
}

// grow gives the store an empty tail. Blocks are never copied, and begin small for small sets.
func (s *Store) grow() {
	if s.tail != nil {
		s.full++
		s.held += int64(len(s.tail))
	}
	size := kernel.PageLen << min(s.full, 7)
	if s.maxMemory > 0 && 8*(s.held+int64(size)) > s.maxMemory/2 {
		for _, block := range s.blocks[:s.full] {
			if s.err == nil {
				s.err = s.spill.add(block)
			}
		}
		if s.full, s.held = 0, 0; s.err != nil {
			s.spill.reset()
		}
	}
	if s.full == len(s.blocks) {
		s.blocks = append(s.blocks, make([]uint64, size))
	}
	s.tail = s.blocks[s.full][:0]
}

// Err gives the error that lost keys since the last Reset, if any did.
func (s *Store) Err() error { return s.err }

// Reset drops the keys, their file and any error, and keeps the memory.
func (s *Store) Reset() {
	s.tail, s.full, s.held, s.err = nil, 0, 0, nil
	s.spill.reset()
}

// Len implements [Source].
func (s *Store) Len() int64 { return s.spill.keys + s.held + int64(len(s.tail)) }

// scratchPerKey leaves room for the keys themselves, unless they are bounded anyway.
func (s *Store) scratchPerKey() int64 {
	if s.spill.keys > 0 {
		return 10
	}
	return 2
}

func (s *Store) prepare(ctx context.Context, rule kernel.Rule) error {
	return s.spill.rehash(ctx, rule)
}

func (s *Store) pieces() int { return s.spill.pieces() + s.full + 1 }

func (s *Store) read(piece int, to *worker) error {
	switch block := piece - s.spill.pieces(); {
	case block < 0:
		return s.spill.read(piece, to)
	case block < s.full:
		return to.take(s.blocks[block], nil)
	}
	return to.take(s.tail, nil)
}
