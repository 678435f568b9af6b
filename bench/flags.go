package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pleatfilter/ribbon/internal/tier"
	"github.com/pleatfilter/ribbon/kernel"
)

const maxKeys = 1e9

func (b *bench) parse(args []string) error {
	names := append([]string{"peers", "fitted", "queries", "axes"}, mapped(b.axes(), func(a axis) string { return a.name })...)
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	tables := flags.String("run", "peers", "`tables` to print, where axes means all after it: "+strings.Join(names, ","))
	sizes := flags.String("sizes", "", fmt.Sprintf("`numbers` of keys, such as 333,50K,1.5M (default %v for peers, %v for fitted, %v for queries, %v for axes)",
		peerSizes, fittedSizes, querySizes, axisSizes))
	rates := flags.String("rates", "256,65536", "`rates` to compare the peers at, each as the n of 1/n: 128, 256 or 65536")
	skip := flags.String("skip", "", "`peers` to leave out: "+strings.Join(peerNames, ","))
	kernelName := flags.String("kernel", kernel.Name(), "`name` of our kernel; the peers keep their own")
	flags.IntVar(&b.rounds, "rounds", 5, "rounds to take the median of")
	flags.IntVar(&b.work, "work", 1<<20, "`keys` in each timed run of queries, or of small builds")
	flags.StringVar(&b.svg, "svg", "", "`file` for a chart of the peers at the first rate and the largest size")
	flags.StringVar(&b.wordList, "words", "", "`file` of words (default the first there is of "+strings.Join(systemWordLists, ", ")+")")
	flags.Parse(args)

	b.tables = strings.Split(*tables, ",")
	for _, name := range b.tables {
		if !slices.Contains(names, name) {
			return fmt.Errorf("-run: %q is none of %s", name, strings.Join(names, ", "))
		}
	}
	b.skip = commaList(*skip)
	for _, name := range b.skip {
		if !slices.Contains(peerNames, name) {
			return fmt.Errorf("-skip: %q is none of %s", name, strings.Join(peerNames, ", "))
		}
	}
	for rate := range strings.SplitSeq(*rates, ",") {
		oneIn, err := strconv.Atoi(rate)
		if err != nil || peersAt(oneIn) == nil {
			return fmt.Errorf("-rates: %q is none of 128, 256, 65536", rate)
		}
		b.rates = append(b.rates, oneIn)
	}
	for _, size := range commaList(*sizes) {
		n, err := strconv.ParseFloat(strings.NewReplacer("K", "e3", "M", "e6").Replace(strings.ToUpper(size)), 64)
		if err != nil || !(1 <= n && n <= maxKeys) {
			return fmt.Errorf("-sizes: %q is not a number from 1 to %s", size, commas(maxKeys))
		}
		b.sizes = append(b.sizes, int(math.Round(n)))
	}
	chosen := slices.IndexFunc(tier.All[:], func(t tier.Tier) bool { return t.String() == *kernelName && t.Supported() })
	switch {
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected %q; name tables with -run", flags.Arg(0))
	case b.rounds < 1 || b.work < 1:
		return errors.New("-rounds and -work must be at least 1")
	case b.svg != "" && !slices.Contains(b.tables, "peers"):
		return errors.New("-svg needs peers in -run")
	case chosen < 0:
		return fmt.Errorf("-kernel: %q is not one that this CPU can run", *kernelName)
	}
	tier.Active = tier.All[chosen]
	return nil
}

func commaList(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' })
}
