package pleat

import (
	"fmt"

	"github.com/pleatfilter/ribbon/internal/build"
)

// Options shape a filter and its build. The zero Options is a good choice.
// A bad field is an [ErrOption] that names it; none is ever adjusted.
type Options struct {
	// FalsePositiveRate is any rate from 2^-32 to 1/2; 0 means 2^-7, about 0.8%.
	// Each filter is checked as it is built, and its true rate is at most 1.25 times this.
	FalsePositiveRate float64
	// MaxBytes, instead of a rate, asks for the best filter whose saved form fits.
	// It is an error if that would pass more than half of all absent keys.
	MaxBytes int
	// Family is by default Homogeneous for rates down to 2^-10, and Standard below that.
	Family Family
	// Seed picks one of many filters for the same keys. Keep it secret if keys come from strangers.
	Seed uint64
	// Slots is 0 to size the filter from its keys. Otherwise it has exactly this many slots, a
	// multiple of 64 (Homogeneous) or 128 (Standard) and at least twice that, or 128 with Smash. The
	// rate is then whatever results, and a filter of no keys passes absent keys like any other.
	Slots int
	// Smash fills the ends of a Standard filter better, which halves the size for up to 123 keys,
	// and saves about 1% up to a few thousand. It implies Standard, and its hashing is slower.
	Smash bool
	// KeyKind is saved, for tools. By default it is Integers or Text, as the keys given are.
	KeyKind KeyKind

	// The fields below never change the filter's bytes.

	// Order is by default whichever is faster.
	Order Order
	// Workers is the most goroutines that a build uses. With 0 or 1 it uses only the caller's.
	Workers int
	// MaxMemory bounds scratch memory in bytes, whatever the number of keys: 0 for no bound, or at
	// least 1 MiB. A build from a slice makes more passes over it, and a [Builder] spills to a file.
	// The filter itself is not scratch.
	MaxMemory int64
	// TempDir is where a [Builder] spills; by default [os.TempDir].
	TempDir string
	// Progress is called on the building goroutine as work is done, counted in keys. Done never falls,
	// so it pauses during a retry, and it reaches total only when the build has succeeded.
	Progress func(done, total int64)
}

// A Family is a kind of ribbon filter.
type Family uint8

const (
	// Homogeneous filters are the faster to build and query. They take 9% more than
	// the least possible space at the default rate, and more at lower rates.
	Homogeneous Family = 1 + iota
	// Standard filters take 3% to 7% more than the least possible space at any rate.
	Standard
)

func (f Family) String() string { return nameOf(uint8(f), "Family", "homogeneous", "standard") }

// A KeyKind says how a tool should turn a line of text into a key. Its zero value is unknown.
type KeyKind uint8

const (
	// Integers are decimal numbers, asked for with Contains.
	Integers KeyKind = 1 + iota
	// Text is the line's own bytes, asked for with ContainsString or ContainsBytes.
	Text
	// Hex is digests in hexadecimal, asked for with ContainsBytes of the decoded bytes.
	Hex
)

func (k KeyKind) String() string { return nameOf(uint8(k), "KeyKind", "integers", "text", "hex") }

// An Order says in which order keys enter the ribbon.
type Order uint8

const (
	// Arrival takes keys as they come. It needs the whole table in memory, 9 bytes a key for
	// Homogeneous and 25 for Standard, uses one worker, and is slower once that outgrows the cache.
	Arrival = Order(build.Arrival)
	// Pleated first groups keys by the part of the table that they fall in.
	Pleated = Order(build.Pleated)
)

func (o Order) String() string { return nameOf(uint8(o), "Order", "arrival", "pleated") }

func nameOf(value uint8, typeName string, names ...string) string {
	switch {
	case value == 0:
		return "unset"
	case int(value) <= len(names):
		return names[value-1]
	}
	return fmt.Sprintf("%s(%d)", typeName, value)
}

// MapOptions shape a map and its build. The fields after CheckBits are as in [Options].
type MapOptions struct {
	// ValueBits is the width of a value, from 1 to 32.
	ValueBits int
	// CheckBits is the number of bits a key spends on telling strangers apart, which then pass
	// at a rate of 2^-CheckBits. With ValueBits it may come to 32.
	CheckBits int

	Seed    uint64
	Slots   int
	Smash   bool
	KeyKind KeyKind

	Order     Order
	Workers   int
	MaxMemory int64
	Progress  func(done, total int64)
}

// A recipe is options that have been checked, for a filter or a map.
type recipe struct {
	Options
	valueBits uint8 // 0 for a filter

	// A block keeps columns, except for shortShare of the starts, where it keeps one fewer.
	// With MaxBytes, columns is 0.
	columns    uint8
	shortShare float64
}

func (o Options) recipe() (recipe, error) {
	r := recipe{Options: o}
	rate := o.FalsePositiveRate
	switch {
	case rate != 0 && !(rate >= 0x1p-32 && rate <= 0.5):
		return r, because(ErrOption, "FalsePositiveRate is %v, not from 2^-32 to 1/2", rate)
	case o.MaxBytes < 0 || o.MaxBytes > 0 && o.MaxBytes < overhead:
		return r, because(ErrOption, "MaxBytes is %d, and even an empty filter takes %d", o.MaxBytes, overhead)
	case o.MaxBytes > 0 && rate != 0:
		return r, because(ErrOption, "MaxBytes and FalsePositiveRate are both set")
	case o.Family > Standard:
		return r, because(ErrOption, "Family is %d, not Homogeneous or Standard", o.Family)
	case o.Smash && o.Family == Homogeneous:
		return r, because(ErrOption, "Smash is set, but Family is Homogeneous")
	case o.Smash:
		r.Family = Standard
	}
	if o.MaxBytes == 0 {
		r.columns, r.shortShare = columnsFor(rate)
	}
	return r, r.checkShared()
}

func (o MapOptions) recipe() (recipe, error) {
	r := recipe{Options: Options{
		Family: Standard, Seed: o.Seed, Slots: o.Slots, Smash: o.Smash, KeyKind: o.KeyKind,
		Order: o.Order, Workers: o.Workers, MaxMemory: o.MaxMemory, Progress: o.Progress,
	}}
	switch {
	case o.ValueBits < 1 || o.ValueBits > 32:
		return r, because(ErrOption, "ValueBits is %d, not from 1 to 32", o.ValueBits)
	case o.CheckBits < 0 || o.CheckBits > 32-o.ValueBits:
		return r, because(ErrOption, "CheckBits is %d, and with %d ValueBits can be 0 to %d", o.CheckBits, o.ValueBits, 32-o.ValueBits)
	}
	r.valueBits, r.columns = uint8(o.ValueBits), uint8(o.ValueBits+o.CheckBits)
	return r, r.checkShared()
}

// checkShared checks the fields that filters and maps have in common.
func (r *recipe) checkShared() error {
	kind := r.kind(r.columns)
	switch least := minBlocks(kind) * kind.Width(); {
	case r.Slots != 0 && (r.Slots < least || r.Slots%kind.Width() != 0):
		return because(ErrOption, "Slots is %d, not a multiple of %d from %d up", r.Slots, kind.Width(), least)
	case int64(r.Slots) > maxSlots:
		return fmt.Errorf("%w: %w", ErrOption, because(ErrTooLarge, "Slots is %d, and the limit is 2^37", r.Slots))
	case r.KeyKind > Hex:
		return badKeyKind(r.KeyKind)
	case r.Order > Pleated:
		return because(ErrOption, "Order is %d, not Arrival or Pleated", r.Order)
	case r.Workers < 0:
		return because(ErrOption, "Workers is %d", r.Workers)
	case r.MaxMemory != 0 && r.MaxMemory < build.MinMemory:
		return because(ErrOption, "MaxMemory is %d, not 0 or at least %d (1 MiB)", r.MaxMemory, build.MinMemory)
	}
	return nil
}

func badKeyKind(kind KeyKind) error {
	return because(ErrOption, "KeyKind is %d, not Integers, Text or Hex", kind)
}

// keyedBy settles KeyKind, given whether the keys are hashed from strings or bytes.
// Integers may be the caller's own hashes of such keys, so they go with any kind.
func (r *recipe) keyedBy(hashed bool) error {
	switch {
	case hashed && r.KeyKind == Integers:
		return because(ErrOption, "KeyKind is Integers, but the keys are strings or bytes")
	case r.KeyKind != 0:
	case hashed:
		r.KeyKind = Text
	default:
		r.KeyKind = Integers
	}
	return nil
}
