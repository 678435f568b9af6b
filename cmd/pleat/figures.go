package main

import (
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/pleatfilter/ribbon/pleat"
)

// A ribbon is what filters and maps have in common.
type ribbon interface {
	Len() int
	Size() int
	KeyKind() pleat.KeyKind
	FalsePositiveRate() float64
}

func bitsPerKey[N int | int64](size, keys N) float64 {
	return 8 * float64(size) / float64(max(keys, 1))
}

// percent gives a rate to three digits.
func percent(rate float64) string { return strconv.FormatFloat(100*rate, 'g', 3, 64) + "%" }

func plural(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
