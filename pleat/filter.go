package pleat

import (
	"fmt"

	"github.com/pleatfilter/ribbon/internal/keytext"
)

// A Filter is a static set that never misses a member, and takes a small share of other keys for members.
//
// It is immutable, except through UnmarshalBinary and ReadFrom, and any number of goroutines
// may query it at once. No query allocates. The zero Filter is the empty set.
type Filter struct{ ribbon }

func newFilter(r ribbon, err error) (*Filter, error) {
	if err != nil {
		return nil, err
	}
	return &Filter{r}, nil
}

// Contains reports whether key may be in the set. If not, it certainly is not.
func (f *Filter) Contains(key uint64) bool { return f.table.Contains(key) }

// ContainsString is Contains(HashString(key)), of the key in lower case if the KeyKind is [Lowercase].
func (f *Filter) ContainsString(key string) (ok bool) {
	_, ok = f.probeText(keytext.Bytes(key))
	return
}

// ContainsBytes is [Filter.ContainsString] for bytes.
func (f *Filter) ContainsBytes(key []byte) (ok bool) {
	_, ok = f.probeText(key)
	return
}

// ContainsBatch sets each out[i] to Contains(keys[i]), and panics if out is shorter than keys.
// It hashes eight keys at a time and overlaps their cache misses, which pays from about 16 keys up.
func (f *Filter) ContainsBatch(keys []uint64, out []bool) {
	needRoom(len(keys), len(out))
	if len(keys) >= 8 {
		f.table.ProbeAll(keys, nil, out)
		return
	}
	for i, key := range keys {
		out[i] = f.table.Contains(key)
	}
}

// ContainsStringBatch is [Filter.ContainsBatch] for strings.
func (f *Filter) ContainsStringBatch(keys []string, out []bool) {
	f.probeStrings(keys, nil, out)
}

// ContainsBytesBatch is [Filter.ContainsBatch] for byte slices.
func (f *Filter) ContainsBytesBatch(keys [][]byte, out []bool) {
	f.probeBytes(keys, nil, out)
}

// ContainsBits is [Filter.ContainsBatch] with a bit for each answer, as in an Arrow bitmap: key i has
// bit i%8 of bits[i/8], counted from the lowest. It clears the rest of the last byte that it writes,
// and panics if bits is too short.
func (f *Filter) ContainsBits(keys []uint64, bits []byte) {
	needRoom((len(keys)+7)/8, len(bits))
	f.table.ProbeBits(keys, nil, bits)
}

// Select appends to dst the index of each key that may be in the set, in order, and gives the result.
// It allocates only if dst lacks the capacity, and may overwrite any capacity that is left over.
// It panics if there are more than 2^32 keys.
func (f *Filter) Select(dst []uint32, keys []uint64) []uint32 {
	if uint64(len(keys)) > 1<<32 {
		panic("pleat: more keys than a uint32 can index")
	}
	return f.table.Select(dst, keys)
}

// WithKeyKind gives a filter that shares f's memory, and differs only in the KeyKind that it saves.
//
// It is an [ErrOption] to change Lowercase to another kind, or Text or Hex to Lowercase,
// since the filter would then miss members that have capital letters.
func (f *Filter) WithKeyKind(kind KeyKind) (*Filter, error) {
	if err := kind.check(); err != nil {
		return nil, err
	}
	if was := f.keyKind; was == Lowercase && kind != Lowercase || kind == Lowercase && (was == Text || was == Hex) {
		return nil, wrapf(ErrOption, "KeyKind cannot change from %v to %v, which hashes capital letters differently; build the filter again", was, kind)
	}
	labelled := *f
	labelled.keyKind = kind
	return &labelled, nil
}

// String describes the filter in a line.
func (f *Filter) String() string {
	return fmt.Sprintf("%v ribbon filter: %d keys, %d bytes, %.3g%% false positives", f.Family(), f.keys, f.Size(), 100*f.FalsePositiveRate())
}
