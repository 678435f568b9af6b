package pleat

import (
	"context"
	"io"
)

// A MapBuilder is a [Builder] for a map: it builds the one that [BuildMap] would. It holds or spills 12 bytes
// for each key. It keeps no strings, so a [ConflictError] names a string by its hash.
// Make one with [NewMapBuilder]: the zero MapBuilder has no ValueBits, which is an [ErrOption].
type MapBuilder struct{ collector }

// NewMapBuilder gives an empty builder. A bad option is reported by every call that returns an error.
func NewMapBuilder(opts MapOptions) *MapBuilder {
	b := new(MapBuilder)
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
	if err := b.Err(); err != nil {
		return err
	}
	if err := checkValues(keys, values, b.recipe.valueBits, b.recipe.labels); err != nil {
		return err
	}
	b.keys.AddAll(keys, values)
	return b.Err()
}

// Err is as [Builder.Err].
func (b *MapBuilder) Err() error {
	b.refuseZero()
	return b.collector.Err()
}

// Build is as [Builder.Build].
func (b *MapBuilder) Build(ctx context.Context) (*Map, error) {
	b.refuseZero()
	return newMap(b.build(ctx, nil))
}

// BuildTo is as [Builder.BuildTo].
func (b *MapBuilder) BuildTo(ctx context.Context, w io.Writer) (Summary, error) {
	b.refuseZero()
	return b.collector.BuildTo(ctx, w)
}

// BuildFile is as [Builder.BuildFile].
func (b *MapBuilder) BuildFile(ctx context.Context, path string) (Summary, error) {
	b.refuseZero()
	return b.collector.BuildFile(ctx, path)
}

// refuseZero gives the zero MapBuilder the error of the zero MapOptions. Its collector would otherwise build a filter.
func (b *MapBuilder) refuseZero() {
	if b.err == nil && b.recipe.valueBits == 0 {
		b.configure(MapOptions{}.recipe())
	}
}
