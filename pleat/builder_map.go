package pleat

import "context"

// A MapBuilder is a [Builder] for a map: it builds the one that [BuildMap] would. It holds or spills 12 bytes
// for each key. It keeps no strings, so a [ConflictError] names a string by its hash. Make one with [NewMapBuilder].
type MapBuilder struct {
	collector
	opts    MapOptions
	largest uint32 // of the values added
}

// NewMapBuilder gives an empty builder. A bad option is reported by Add, Err and Build.
func NewMapBuilder(opts MapOptions) *MapBuilder {
	b := &MapBuilder{opts: opts}
	b.configure(opts.recipe())
	return b
}

// Add adds a key with its value. A value wider than ValueBits, or without a label, is an [ErrValue], and is not added.
func (b *MapBuilder) Add(key uint64, value uint32) error {
	return b.AddBatch([]uint64{key}, []uint32{value})
}

// AddString adds a key's [HashString], in lower case if the KeyKind is [Lowercase].
func (b *MapBuilder) AddString(key string, value uint32) error {
	b.hashed = true
	return b.Add(b.recipe.KeyKind.hashString(key), value)
}

// AddBytes is [MapBuilder.AddString] for bytes. It does not keep the slice.
func (b *MapBuilder) AddBytes(key []byte, value uint32) error {
	b.hashed = true
	return b.Add(b.recipe.KeyKind.hashBytes(key), value)
}

// AddBatch adds each keys[i] with values[i], and keeps neither slice.
// After an [ErrValue], which slices of unequal length also are, it has added none.
func (b *MapBuilder) AddBatch(keys []uint64, values []uint32) error {
	if err := b.usable(); err != nil {
		return err
	}
	if err := checkValues(keys, values, b.recipe.valueBits, b.recipe.labels); err != nil {
		return err
	}
	for _, value := range values {
		b.largest = max(b.largest, value)
	}
	for len(keys) > 0 {
		room, valueRoom := b.keys.Extend(len(keys))
		keys, values = keys[copy(room, keys):], values[copy(valueRoom, values):]
	}
	return b.Err()
}

// SetValues replaces the options ValueBits, CheckBits and Labels, for a caller that knows them only after it has
// seen every pair: begin with 32 ValueBits, add the pairs, and call this before Build. They last beyond Reset.
//
// It is an [ErrValue] if a value that was added would not fit, or would have no label. After an error nothing has changed.
func (b *MapBuilder) SetValues(valueBits, checkBits int, labels []string) error {
	opts := b.opts
	opts.ValueBits, opts.CheckBits, opts.Labels = valueBits, checkBits, labels
	r, err := opts.recipe()
	switch {
	case err != nil:
		return err
	case b.largest > largestValue(r.valueBits, r.labels):
		return because(ErrValue, "the value %d was added, which %s", b.largest, whyTooLarge(r.valueBits, r.labels))
	case b.keys.Len() == 0: // the options may have been unusable until now
		b.configure(r, nil)
	}
	b.recipe = r
	return nil
}

// Reset drops the pairs, their temporary file and any error from it.
func (b *MapBuilder) Reset() {
	b.largest = 0
	b.collector.Reset()
}

func (b *MapBuilder) usable() error {
	if b.err == nil && b.recipe.valueBits == 0 {
		b.configure(MapOptions{}.recipe()) // the zero MapBuilder, which has no ValueBits
	}
	return b.Err()
}

// Build is as [Builder.Build].
func (b *MapBuilder) Build(ctx context.Context) (*Map, error) {
	if err := b.usable(); err != nil {
		return nil, err
	}
	return newMap(b.build(ctx, nil))
}
