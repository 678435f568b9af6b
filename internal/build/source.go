package build

import (
	"context"

	"github.com/pleatfilter/ribbon/kernel"
)

// A Source is a list of keys that can be read many times, in pieces, by several goroutines at once.
type Source interface {
	// Len counts the keys, repeats included.
	Len() int64

	// scratchPerKey is the memory that a build from this source may take by default.
	scratchPerKey() int64
	// prepare comes before the reads of each attempt.
	prepare(ctx context.Context, rule kernel.Rule) error
	pieces() int
	// read gives a piece to the worker's take. It may leave out keys that the worker does not want.
	read(piece int, to *worker) error
}

// A Slice is a source of the keys in a slice, and of their values unless those are nil.
type Slice[K any] struct {
	Keys   []K
	Values []uint32
	// Hash reduces keys to integers, in dst if it likes, which is as long.
	Hash func(dst []uint64, keys []K) []uint64
}

// Integers is the Hash of keys that are integers already.
func Integers(_, keys []uint64) []uint64 { return keys }

const (
	pieceLen  = 1 << 15
	bufferLen = 4 * kernel.PageLen
)

// Len implements [Source].
func (s *Slice[K]) Len() int64 { return int64(len(s.Keys)) }

func (s *Slice[K]) scratchPerKey() int64 {
	if s.Values != nil {
		return 14
	}
	return 10
}

func (s *Slice[K]) prepare(context.Context, kernel.Rule) error { return nil }

func (s *Slice[K]) pieces() int { return (len(s.Keys) + pieceLen - 1) / pieceLen }

func (s *Slice[K]) read(piece int, to *worker) error {
	to.buffer = resize(to.buffer, bufferLen)
	for at, end := piece*pieceLen, min((piece+1)*pieceLen, len(s.Keys)); at < end; at += bufferLen {
		n := min(bufferLen, end-at)
		var values []uint32
		if s.Values != nil {
			values = s.Values[at : at+n]
		}
		if err := to.take(s.Hash(to.buffer[:n], s.Keys[at:at+n]), values); err != nil {
			return err
		}
	}
	return nil
}
