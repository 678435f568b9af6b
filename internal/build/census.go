package build

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/pleatfilter/ribbon/kernel"
)

// maxCrowd is the most distinct keys that may share a start of a standard ribbon. Its coefficients
// and fingerprint are affine in one 64-bit word, so k keys on a start let any other key on that
// start pass with probability 2^(k-65), whatever the number of columns.
const maxCrowd = 32

// A ConflictError says that a key has two values.
type ConflictError struct {
	Values [2]uint32
	rule   kernel.Rule
	hash   uint64
}

// IsKey reports whether key is the one with two values.
func (e *ConflictError) IsKey(key uint64) bool { return e.rule.Hash(key) == e.hash }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("a key has two values, %d and %d", e.Values[0], e.Values[1])
}

// A census lists the distinct keys of a run of starts. It is taken only in a window that gives
// cause: a map's that fails, or one with a crowd, which is most often one key repeated.
type census struct {
	rule    kernel.Rule
	first   uint64
	counts  []uint8 // of the distinct keys on each start from first on
	entries []entry // an open-addressed set
	room    int     // entries that may yet be used
	factor  uint64  // random, so that no keys can be made to collide
}

type entry struct {
	hash  uint64
	value uint32
	used  bool
}

// censusEntries is enough for any one start, whose count stops at 255.
func censusEntries(slots int64) int64 { return slots*3/2 + 512 }

func censusMemory(slots int64) int64 {
	return 16*censusEntries(slots) + slots + slots/kernel.CrowdStarts
}

// takeCensus finds whether a table is crowded, or finds a key with two values.
func (k *worker) takeCensus(t *table) error {
	c, starts := &k.census, k.windowSlots()
	c.rule, c.factor = k.rule, rand.Uint64()|1
	c.entries, c.counts = resize(c.entries, int(censusEntries(int64(starts)))), resize(c.counts, starts)
	for c.first = t.base; c.first < t.end; {
		c.counts, c.room = c.counts[:min(starts, int(t.end-c.first))], len(c.entries)*7/8
		clear(c.counts)
		clear(c.entries)
		switch err := k.scan(t, c); err {
		case nil:
		case errFull:
			starts = (starts + 1) / 2
			continue
		default:
			return err
		}
		t.crowded = t.crowded || slices.Max(c.counts) > maxCrowd
		c.first += uint64(len(c.counts))
	}
	return nil
}

func (c *census) visit(hashes []uint64, values []uint32, _ []uint64) error {
	for i, h := range hashes {
		start := c.rule.Start(h) - c.first
		if start >= uint64(len(c.counts)) || c.counts[start] == math.MaxUint8 {
			continue
		}
		key := entry{hash: h, used: true}
		if values != nil {
			key.value = values[i]
		}
		at, _ := bits.Mul64(h*c.factor, uint64(len(c.entries)))
		for c.entries[at].used && c.entries[at].hash != h {
			if at++; at == uint64(len(c.entries)) {
				at = 0
			}
		}
		switch found := &c.entries[at]; {
		case *found == key:
		case found.used:
			return &ConflictError{[2]uint32{min(found.value, key.value), max(found.value, key.value)}, c.rule, h}
		case c.room == 0:
			return errFull
		default:
			*found = key
			c.counts[start]++
			c.room--
		}
	}
	return nil
}
