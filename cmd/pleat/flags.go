package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pleatfilter/ribbon/pleat"
)

// A parsedFlag is a flag that a function parses into a variable.
type parsedFlag[T any] struct {
	to    *T
	kind  string // stands for the value in the help
	parse func(string) (T, error)
}

func (v parsedFlag[T]) Type() string   { return v.kind }
func (v parsedFlag[T]) String() string { return "" } // each flag's help gives its default, as one would type it

func (v parsedFlag[T]) Set(text string) (err error) {
	*v.to, err = v.parse(text)
	return err
}

// choice makes a flag that takes one of some values by name.
func choice[T any](to *T, among ...T) parsedFlag[T] {
	names := make([]string, len(among))
	for i, option := range among {
		names[i] = fmt.Sprint(option)
	}
	return parsedFlag[T]{to, strings.Join(names, "|"), func(text string) (none T, err error) {
		for i, name := range names {
			if strings.EqualFold(text, name) {
				return among[i], nil
			}
		}
		return none, fmt.Errorf("want one of %s", strings.Join(names, ", "))
	}}
}

func keysFlag(cmd *cobra.Command, to *pleat.KeyKind, usage string) {
	cmd.Flags().VarP(choice(to, pleat.Text, pleat.Integers, pleat.Hex, pleat.Lowercase), "keys", "k", usage)
}

func workersFlag(cmd *cobra.Command, to *int, usage string) {
	cmd.Flags().VarP(parsedFlag[int]{to, "N", parseCount}, "workers", "j", usage)
}

func mmapFlag(cmd *cobra.Command, to *bool) {
	cmd.Flags().BoolVar(to, "mmap", false, "map the saved file into memory instead of reading it; nothing may write to it meanwhile")
}

func outputFlag(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVarP(to, "output", "o", "", "write the filter to `FILE`, or to standard output for - (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
}

// shapeFlags adds the flags that decide a filter's bytes.
func shapeFlags(cmd *cobra.Command, opts *pleat.Options) {
	flags := cmd.Flags()
	flags.VarP(parsedFlag[float64]{&opts.FalsePositiveRate, "RATE", parseRate}, "rate", "r", "false-positive rate, such as 0.01, 1%, 1/1024 or 2^-20 (default 1/128)")
	flags.VarP(parsedFlag[int]{&opts.MaxBytes, "SIZE", parseFileSize}, "size", "s", "instead of a rate: the best filter that fits, such as 500kB or 64MiB")
	flags.Var(choice(&opts.Family, pleat.Homogeneous, pleat.Standard, pleat.Fitted), "family", "homogeneous is the fastest, fitted the smallest (default by the rate)")
	flags.Var(parsedFlag[uint64]{&opts.Seed, "N", parseSeed}, "seed", "picks one of many filters; keep it secret if keys come from strangers")
	cmd.MarkFlagsMutuallyExclusive("rate", "size")
}

// inFlagTerms renames MaxBytes to --size in an error. Only the library can tell that a size is too small.
func inFlagTerms(err error) error {
	if errors.Is(err, pleat.ErrOption) {
		return errors.New(strings.ReplaceAll(err.Error(), "MaxBytes", "--size"))
	}
	return err
}
