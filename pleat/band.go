package pleat

import (
	"math"

	"github.com/pleatfilter/ribbon/kernel"
)

// A Band is a standard filter of fixed size that is filled step by step, for fitting as many keys as
// a page will hold. A key or a batch is taken whole, or refused with no change. Refusals begin
// when 95% to 99% of the slots are occupied, the sooner the larger the band.
//
// It takes 24 bytes a slot, and twice that once it has had a large batch. It has no retries to
// fall back on, so give it a secret Seed if keys come from strangers. It is for one goroutine at a time.
type Band struct{ band }

// A MapBand is a [Band] that is solved into a [Map].
type MapBand struct{ band }

type band struct {
	shape    kernel.Shape
	rule     kernel.Rule
	keyKind  KeyKind
	rows     []uint64
	occupied int

	// A row, once placed, never changes, so a small batch is undone by emptying the slots that it filled.
	filled []uint64
	// The kernels are faster but keep no such list, so a large batch goes into a copy of the rows.
	wave  kernel.Band
	draft []uint64
}

// NewBand gives an empty band. It needs Slots or MaxBytes; with MaxBytes alone or with a rate,
// it has as many slots as fit in that saved size at that rate. Family must not be Homogeneous.
// For string keys, add their [HashString] and set KeyKind to Text.
func NewBand(opts Options) (*Band, error) {
	if opts.Family == Homogeneous {
		return nil, because(ErrOption, "Family is Homogeneous, but a Band is always Standard")
	}
	if opts.Family == 0 {
		opts.Family = Standard
	}
	pageSize := 0
	if opts.Slots == 0 && opts.MaxBytes > 0 {
		pageSize, opts.MaxBytes = opts.MaxBytes, 0
	}
	r, err := opts.recipe()
	if err == nil && pageSize > 0 {
		err = r.fillPage(pageSize)
	}
	b := new(Band)
	if err == nil {
		err = b.init(&r)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// NewMapBand gives an empty band for a map. It needs Slots.
func NewMapBand(opts MapOptions) (*MapBand, error) {
	r, err := opts.recipe()
	b := new(MapBand)
	if err == nil {
		err = b.init(&r)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// fillPage sets Slots to the most whose saved form fits in size bytes.
func (r *recipe) fillPage(size int) error {
	const width = 128
	least := minBlocks(r.kind(r.columns))
	// The estimate is high by a few blocks at most.
	estimate := float64(max(size-overhead, 0)/(width/8))/(float64(r.columns)-r.shortShare) + 1
	for blocks := int(min(estimate, kernel.MaxBandSlots/width)); blocks >= least; blocks-- {
		r.Slots = blocks * width
		if shape, err := r.shape(0, 0); err != nil || overhead+shape.Size() <= uint64(size) {
			return err
		}
	}
	return because(ErrOption, "MaxBytes is %d, too few for the smallest band at this FalsePositiveRate", size)
}

func (b *band) init(r *recipe) (err error) {
	if r.Slots == 0 {
		return because(ErrOption, "Slots is 0, but a band has a fixed size")
	}
	if r.Slots > min(kernel.MaxBandSlots, math.MaxInt/24) {
		return because(ErrTooLarge, "Slots is %d, and a band has fewer than 2^31", r.Slots)
	}
	if b.shape, err = r.shape(0, 0); err == nil && b.shape.Columns == 0 {
		err = r.tooFewBytes(b.shape)
	}
	if err == nil {
		err = r.keyedBy(false)
	}
	if err == nil {
		b.rule, b.keyKind, b.rows = b.shape.Rule(), r.KeyKind, make([]uint64, r.Slots*b.shape.Kind.RowWords())
	}
	return err
}

// Add adds a key, and reports whether it fits. Adding a key again always does.
func (b *Band) Add(key uint64) bool { return b.add([]uint64{key}, nil) }

// AddBatch adds all of keys and reports true, or none of them and reports false.
func (b *Band) AddBatch(keys []uint64) bool { return b.add(keys, nil) }

// Filter gives the filter of the keys taken so far. The band can go on taking keys.
func (b *Band) Filter() *Filter { return &Filter{b.solve()} }

// Add adds a key with its value, and reports whether it fits. A key that the band holds with
// another value does not. A value wider than ValueBits is an [ErrValue].
func (b *MapBand) Add(key uint64, value uint32) (bool, error) {
	return b.AddBatch([]uint64{key}, []uint32{value})
}

// AddBatch is as [Band.AddBatch]. Slices of unequal length are an [ErrValue].
func (b *MapBand) AddBatch(keys []uint64, values []uint32) (bool, error) {
	if err := checkValues(keys, values, b.shape.ValueBits); err != nil {
		return false, err
	}
	return b.add(keys, values), nil
}

// Map gives the map of the keys taken so far. The band can go on taking keys.
func (b *MapBand) Map() *Map { return &Map{b.solve()} }

// Slots is the band's size, and a bound on the keys that it can hold.
func (b *band) Slots() int { return int(b.shape.Slots()) }

// Occupied counts the slots that keys have filled: one for each key that did not follow from the others.
func (b *band) Occupied() int { return b.occupied }

// Reset empties the band and gives it a seed, without allocating.
func (b *band) Reset(seed uint64) {
	b.shape.Seed = seed
	b.rule, b.occupied = b.shape.Rule(), 0
	clear(b.rows)
}

func (b *band) add(keys []uint64, values []uint32) bool {
	if len(keys) >= max(64, b.Slots()/16) {
		return b.addToDraft(keys, values)
	}
	kind := b.shape.Kind
	b.filled = b.filled[:0]
	for i, key := range keys {
		var value uint32
		if values != nil {
			value = values[i]
		}
		switch slot, outcome := kernel.Insert(kind, b.rows, 0, b.rule.Equation(b.rule.Hash(key), value), false); outcome {
		case kernel.Placed:
			b.filled = append(b.filled, slot)
		case kernel.Inconsistent:
			for _, slot := range b.filled {
				clear(b.rows[int(slot)*kind.RowWords():][:kind.RowWords()])
			}
			return false
		}
	}
	b.occupied += len(b.filled)
	return true
}

func (b *band) addToDraft(keys []uint64, values []uint32) bool {
	b.draft = append(b.draft[:0], b.rows...)
	b.wave.Reset(b.rule, b.draft, 0, nil)
	var hashes [kernel.PageLen]uint64
	for rest := keys; len(rest) > 0 && !b.wave.Failed(); {
		n := min(len(rest), len(hashes))
		b.rule.HashAll(hashes[:], rest[:n])
		b.wave.Add(hashes[:n], values, nil)
		if rest = rest[n:]; values != nil {
			values = values[n:]
		}
	}
	if b.wave.Flush(); b.wave.Failed() {
		return false
	}
	b.rows, b.draft = b.draft, b.rows
	b.occupied += len(keys) - int(b.wave.Redundant())
	return true
}

func (b *band) solve() ribbon {
	var solver kernel.Solver
	solution := make([]byte, b.shape.Size())
	solver.Reset(b.shape, 0)
	solver.Solve(solution, b.rows)
	r := newRibbon(b.shape, solution, int64(b.occupied), nominalRate(b.shape))
	r.keyKind = b.keyKind
	return r
}
