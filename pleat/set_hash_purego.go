//go:build purego

package pleat

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"reflect"
)

// hashComparable stands in for maphash.Comparable, which under purego panics at a nil interface.
func hashComparable[K comparable](key K) uint64 {
	var h maphash.Hash
	h.SetSeed(setSeed)
	word := func(w uint64) { h.Write(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), w)) }
	text := func(s string) { word(uint64(len(s))); h.WriteString(s) }
	eachPart(reflect.ValueOf(&key).Elem(), func(part reflect.Value) {
		switch kind := part.Kind(); {
		case part.CanInt():
			word(uint64(part.Int()))
		case part.CanUint():
			word(part.Uint())
		case part.CanFloat():
			word(floatWord(part.Float()))
		case part.CanComplex():
			word(floatWord(real(part.Complex())))
			word(floatWord(imag(part.Complex())))
		case isAddress(kind):
			word(uint64(part.Pointer()))
		case kind == reflect.String:
			text(part.String())
		case kind == reflect.Bool && part.Bool():
			word(1)
		case kind == reflect.Bool, kind == reflect.Interface && part.IsNil():
			word(0)
		case kind == reflect.Interface && part.Elem().Type().Comparable():
			word(1) // hashTypes tells the types apart
		default:
			panic("pleat: hash of unhashable type " + part.Elem().Type().String())
		}
	})
	return h.Sum64()
}

// floatWord follows ==, by which -0 equals 0 and a NaN equals nothing.
func floatWord(f float64) uint64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return rand.Uint64()
	}
	return math.Float64bits(f)
}
