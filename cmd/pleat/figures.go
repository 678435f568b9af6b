package main

import (
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

func bitsPerKey[N int | int64](size, keys N) float64 {
	return 8 * float64(size) / float64(max(keys, 1))
}

// showRate gives a rate to three digits, or exactly if it is a tiny power of two.
func showRate(rate float64) string {
	if rate == 0 || rate >= 1e-4 {
		return strconv.FormatFloat(100*rate, 'g', 3, 64) + "%"
	}
	oneIn := 1 / rate
	if fraction, _ := math.Frexp(rate); fraction != 0.5 {
		unit := math.Pow10(int(math.Log10(oneIn)) - 2)
		oneIn = math.Round(oneIn/unit) * unit
	}
	return "1 in " + humanize.Comma(int64(oneIn))
}

func plural[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}
