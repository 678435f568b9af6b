package pleat_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pleatfilter/ribbon/internal/testkit"
	"github.com/pleatfilter/ribbon/pleat"
)

func TestEveryFormHashesAlike(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		for _, n := range []int{0, 1, 1000} {
			c, fixed := newColumn(randomKeys(n, 0, 40)), newColumn(randomKeys(n, 20, 20))
			wide := make([]int64, len(c.offsets))
			for i, offset := range c.offsets {
				wide[i] = int64(offset)
			}
			for _, form := range []struct {
				name string
				keys []string
				hash func(dst []uint64) []uint64
			}{
				{"HashStrings", c.strings, func(dst []uint64) []uint64 { return pleat.HashStrings(dst, c.strings) }},
				{"HashByteSlices", c.strings, func(dst []uint64) []uint64 { return pleat.HashByteSlices(dst, c.bytes) }},
				{"HashOffsets of int32", c.strings, func(dst []uint64) []uint64 { return pleat.HashOffsets(dst, c.data, c.offsets) }},
				{"HashOffsets of int64", c.strings, func(dst []uint64) []uint64 { return pleat.HashOffsets(dst, c.data, wide) }},
				{"HashOffsets of a slice", c.strings[n/2:], func(dst []uint64) []uint64 { return pleat.HashOffsets(dst, c.data, wide[n/2:]) }},
				{"HashOffsets of none", nil, func(dst []uint64) []uint64 { return pleat.HashOffsets[int32](dst, c.data, nil) }},
				{"HashFixed", fixed.strings, func(dst []uint64) []uint64 { return pleat.HashFixed(dst, fixed.data, 20) }},
			} {
				want, room := make([]uint64, len(form.keys)), make([]uint64, n+1)
				hashEach(want, form.keys)
				if !slices.Equal(form.hash(nil), want) || !slices.Equal(form.hash(room[:1]), want) {
					t.Errorf("%s differs from HashString for %d keys", form.name, n)
				}
				if !slices.Equal(room[:len(want)], want) || room[len(want)] != 0 {
					t.Errorf("%s did not put just its %d keys in dst", form.name, n)
				}
			}
		}
	})
}

func TestBadColumnsPanic(t *testing.T) {
	data := make([]byte, 10, 100)
	for want, hash := range map[string]func(){
		"the width of a key is 0":                              func() { pleat.HashFixed(nil, data, 0) },
		"the width of a key is -5":                             func() { pleat.HashFixed(nil, data, -5) },
		"10 bytes of data are not a whole number of keys":      func() { pleat.HashFixed(nil, data, 4) },
		"offsets[0] is -1, which is negative":                  func() { pleat.HashOffsets(nil, data, []int32{-1}) },
		"offsets[2] is 3, which is less than the 4 before it":  func() { pleat.HashOffsets(nil, data, []int32{0, 4, 3}) },
		"offsets[1] is 11, which is past the 10 bytes of data": func() { pleat.HashOffsets(nil, data, []int64{0, 11}) },
	} {
		if got := testkit.PanicOf(hash); !strings.Contains(got, want) {
			t.Errorf("the panic is %q, want %q", got, want)
		}
	}
}

func TestIntegerKeys(t *testing.T) {
	type id int16
	want := []uint64{0, 7, math.MaxUint64}
	for _, got := range [][]uint64{
		pleat.IntegerKeys(nil, []int8{0, 7, -1}),
		pleat.IntegerKeys(nil, []id{0, 7, -1}),
		pleat.IntegerKeys(make([]uint64, 9), []int{0, 7, -1}),
		pleat.IntegerKeys(nil, want),
	} {
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if got := pleat.IntegerKeys(nil, []uint32{math.MaxUint32}); got[0] != math.MaxUint32 {
		t.Errorf("an unsigned key became %#x", got[0])
	}
}

// Keys of one width, such as UUIDs or Arrow's FixedSizeBinary, need no offsets.
func ExampleHashFixed() {
	airports, err := pleat.Build(pleat.HashFixed(nil, []byte("OSLUIOLIMRIX"), 3), pleat.Options{FalsePositiveRate: 1e-6})
	if err != nil {
		panic(err)
	}
	fmt.Println(airports.ContainsString("LIM"), airports.ContainsString("CDG"))
	// Output: true false
}
