package main

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pleatfilter/ribbon/pleat"
)

// A value is a flag that a function parses into a variable.
type value[T any] struct {
	to    *T
	kind  string // stands for the value in the help
	parse func(string) (T, error)
}

func (v value[T]) Type() string   { return v.kind }
func (v value[T]) String() string { return "" } // each flag's help gives its default, as one would type it

func (v value[T]) Set(text string) (err error) {
	*v.to, err = v.parse(text)
	return err
}

// choice makes a flag that takes one of some values by name.
func choice[T any](to *T, among ...T) value[T] {
	names := make([]string, len(among))
	for i, option := range among {
		names[i] = fmt.Sprint(option)
	}
	return value[T]{to, strings.Join(names, "|"), func(text string) (none T, err error) {
		for i, name := range names {
			if strings.EqualFold(text, name) {
				return among[i], nil
			}
		}
		return none, fmt.Errorf("want one of %s", strings.Join(names, ", "))
	}}
}

func keysFlag(cmd *cobra.Command, to *pleat.KeyKind, usage string) {
	cmd.Flags().VarP(choice(to, pleat.Text, pleat.Integers, pleat.Hex), "keys", "k", usage)
}

func workersFlag(cmd *cobra.Command, to *int, usage string) {
	cmd.Flags().VarP(value[int]{to, "N", parseCount}, "workers", "j", usage)
}

func mmapFlag(cmd *cobra.Command, to *bool) {
	cmd.Flags().BoolVar(to, "mmap", false, "map the saved file and do not read it, for one larger than memory; it must not change meanwhile")
}

func outputFlag(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVarP(to, "output", "o", "", "write the filter to `FILE`, or to standard output for - (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
}

// shapeFlags adds the flags that decide a filter's bytes.
func shapeFlags(cmd *cobra.Command, opts *pleat.Options) {
	flags := cmd.Flags()
	flags.VarP(value[float64]{&opts.FalsePositiveRate, "RATE", parseRate}, "rate", "r", "false-positive rate, such as 0.01, 1% or 1/1024 (default 1/128)")
	flags.VarP(value[int]{&opts.MaxBytes, "SIZE", parseFileSize}, "size", "s", "instead of a rate: the best filter that fits, such as 500kB or 64MiB")
	flags.Var(choice(&opts.Family, pleat.Homogeneous, pleat.Standard), "family", "homogeneous is faster, standard smaller (default by the rate)")
	flags.Uint64Var(&opts.Seed, "seed", 0, "`N` picks one of many filters; keep it secret if keys come from strangers")
	cmd.MarkFlagsMutuallyExclusive("rate", "size")
}

// inFlagTerms rewords the library's complaint about the one option that only it can check.
func inFlagTerms(err error) error {
	if errors.Is(err, pleat.ErrOption) {
		return errors.New(strings.ReplaceAll(err.Error(), "MaxBytes", "--size"))
	}
	return err
}

func parseRate(text string) (float64, error) {
	number, percent := strings.CutSuffix(text, "%")
	if exact, ok := new(big.Rat).SetString(strings.TrimSpace(number)); ok {
		if percent {
			exact.Quo(exact, big.NewRat(100, 1))
		}
		if rate, _ := exact.Float64(); rate >= 0x1p-32 && rate <= 0.5 {
			return rate, nil
		}
	}
	return 0, errors.New("want a rate from 1/4294967296 to 1/2, such as 0.01, 1% or 1/1024")
}

func parseBytes(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 || strings.Contains(text, ",") { // it would read 1,5G as 15G
		return 0, errors.New("want a size such as 500kB, 64MiB or 1.5G")
	}
	return int64(size), nil
}

func parseFileSize(text string) (int, error) {
	size, err := parseBytes(text)
	if err == nil && size == 0 {
		err = errors.New("want more than 0 bytes")
	}
	return int(min(size, math.MaxInt)), err
}

func parseMemory(text string) (int64, error) {
	size, err := parseBytes(text)
	if size > 0 && size < 1<<20 {
		err = errors.New("want at least 1MiB, or 0 for no bound")
	}
	return size, err
}

func parseCount(text string) (int, error) {
	n, err := strconv.ParseFloat(strings.NewReplacer("k", "e3", "K", "e3", "M", "e6", "G", "e9").Replace(text), 64)
	if err != nil || n < 1 || n > math.MaxInt32 || n != math.Trunc(n) {
		return 0, errors.New("want a whole number from 1 to 2147483647")
	}
	return int(n), nil
}
