package pleat

import (
	"fmt"

	"github.com/pleatfilter/ribbon/internal/pipeline"
)

// Options shape a filter and its build. The zero Options is a good choice.
// A bad field is an [ErrOption] that names it; none is ever adjusted.
type Options struct {
	// FalsePositiveRate is any rate from 2^-32 to 1/2; 0 means 2^-7, about 0.8%.
	// A Fitted filter's true rate is never above this. The others are checked
	// as they are built, and their true rate is at most 1.25 times this.
	FalsePositiveRate float64
	// MaxBytes, instead of a rate, asks for the best filter whose saved form fits.
	// It is an error if that would pass more than half of all absent keys.
	MaxBytes int
	// Family is by default Homogeneous for rates down to 2^-10, and Fitted below that.
	// With Slots or Smash, which Fitted does not have, Standard takes its place.
	Family Family
	// Seed picks one of many filters for the same keys. Keep it secret if keys come from strangers.
	Seed uint64
	// Slots is 0 to size the filter from its keys. Otherwise it has exactly this many slots, a
	// multiple of 64 (Homogeneous) or 128 (Standard) and at least twice that, or 128 with Smash. The
	// rate is then whatever results, and a filter of no keys passes absent keys like any other.
	// The bytes are exactly the reference ribbon's, so a few keys, such as -Seed, pass more often than the rest.
	Slots int
	// Smash fills the ends of a Standard filter better, which halves the size for up to 123 keys,
	// and saves about 1% up to a few thousand. It implies Standard, and its hashing is slower.
	Smash bool
	// KeyKind is saved, for tools. By default it is Integers or Text, as the keys given are.
	// Lowercase also makes the build and every query ignore the letter case of strings and bytes.
	KeyKind KeyKind

	// The fields below never change the filter's bytes.

	// Order is by default whichever is faster. It has no effect on a Fitted filter.
	Order Order
	// Workers is the most goroutines that a build uses. With 0 or 1 it uses only the caller's.
	Workers int
	// MaxMemory bounds scratch memory in bytes, whatever the number of keys: 0 for no bound, or at
	// least 1 MiB. A build from a slice makes more passes over it, and a [Builder] spills to a file.
	// The filter itself is not scratch, but [Builder.BuildTo] never holds a Fitted one.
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
	// Fitted filters take under 1% more than the least possible space, from 100,000 keys up and at rates of 2^-7,
	// 2^-8 and so on; a rate between two of those costs up to 0.09 bits a key more. Their bytes follow
	// from the set of keys alone. They are saved in format version 2.
	Fitted
)

func (f Family) String() string {
	return nameOf(uint8(f), "Family", "homogeneous", "standard", "fitted")
}

// An Order says in which order keys enter the ribbon.
type Order uint8

const (
	// Arrival takes keys as they come. It needs the whole ribbon unsolved in memory, 9 bytes a key for
	// Homogeneous and 25 for Standard, uses one worker, and is slower once that outgrows the cache.
	// A [Builder] pleats after all if that would fit MaxMemory only without the keys that it holds.
	Arrival = Order(pipeline.Arrival)
	// Pleated first groups keys by the part of the ribbon that they fall in.
	Pleated = Order(pipeline.Pleated)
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

// MapOptions shape a map and its build. The fields after Labels are as in [Options].
type MapOptions struct {
	// ValueBits is the width of a value, from 1 to 32. With Labels it is by default the fewest bits that number them.
	ValueBits int
	// CheckBits is the number of bits a key spends on telling strangers apart, which then pass
	// at a rate of 2^-CheckBits. With ValueBits it may come to 32.
	CheckBits int
	// Labels name the values, and are saved with the map: value i is Labels[i]. If there are any,
	// a value without a label is an [ErrValue]. A map with labels is saved in format version 2.
	Labels []string

	// Family is by default Fitted, or Standard with Slots or Smash. It cannot be Homogeneous.
	Family  Family
	Seed    uint64
	Slots   int
	Smash   bool
	KeyKind KeyKind

	Order     Order
	Workers   int
	MaxMemory int64
	TempDir   string
	Progress  func(done, total int64)
}
