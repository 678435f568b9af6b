package pleat

import "context"

// A MapBuilder is a [Builder] for a map: it builds the one that [BuildMap] would. It holds or spills 12 bytes
// for each key. It keeps no strings, so a [ConflictError] names a string by its hash. Make one with [NewMapBuilder].
type MapBuilder struct{ collector }

// NewMapBuilder gives an empty builder. A bad option is reported by Add, Err and Build.
func NewMapBuilder(opts MapOptions) *MapBuilder {
	b := new(MapBuilder)
	b.configure(opts.recipe())
	return b
}

// Add adds a key with its value. A value wider than ValueBits is an [ErrValue], and is not added.
func (b *MapBuilder) Add(key uint64, value uint32) error {
	return b.AddBatch([]uint64{key}, []uint32{value})
}

// AddString adds a key's [HashString].
func (b *MapBuilder) AddString(key string, value uint32) error {
	b.hashed = true
	return b.Add(HashString(key), value)
}

// AddBytes adds a key's [HashBytes]. It does not keep the slice.
func (b *MapBuilder) AddBytes(key []byte, value uint32) error {
	b.hashed = true
	return b.Add(HashBytes(key), value)
}

// AddBatch adds each keys[i] with values[i], and keeps neither slice.
// After an [ErrValue], which slices of unequal length also are, it has added none.
func (b *MapBuilder) AddBatch(keys []uint64, values []uint32) error {
	if err := b.usable(); err != nil {
		return err
	}
	if err := checkValues(keys, values, b.recipe.valueBits); err != nil {
		return err
	}
	for len(keys) > 0 {
		room, valueRoom := b.keys.Extend(len(keys))
		keys, values = keys[copy(room, keys):], values[copy(valueRoom, values):]
	}
	return b.Err()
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
