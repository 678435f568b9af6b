package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
)

type query struct {
	std           streams
	loader        loader
	kind          pleat.KeyKind
	workers       int
	invert, count bool
}

func queryCommand(std streams) *cobra.Command {
	q := query{std: std, workers: runtime.GOMAXPROCS(0)}
	cmd := &cobra.Command{
		Use:   "query FILTER [FILE...]",
		Short: "Print the lines that may be in a filter's set",
		Long: `Print the lines that may be in a filter's set, in order. With no FILE, or for -, read standard input.
The exit status is 0 if a line was selected, 1 if none was, and 2 after an error.`,
		Example: `  pleat query words.pleat candidates.txt
  echo colour | pleat query -v words.pleat`,
		Args: withUsage(cobra.MinimumNArgs(1)),
		RunE: func(_ *cobra.Command, args []string) error { return q.run(args[0], args[1:]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&q.invert, "invert-match", "v", false, "select the lines that are certainly not in the set")
	flags.BoolVarP(&q.count, "count", "c", false, "print only the number of selected lines, for each FILE")
	keysFlag(cmd, &q.kind, "what a line holds, if the filter does not say (PLT1)")
	workersFlag(cmd, &q.workers, "cores to use (default all)")
	mmapFlag(cmd, &q.loader.mmap)
	return cmd
}

func (q *query) run(filterPath string, paths []string) error {
	// The loader is never closed, since after an error workers may query until the process ends.
	filter, err := load(&q.loader, filterPath, pleat.View)
	if err == nil {
		filter, err = withKind(filter, filterPath, q.kind)
	}
	if err != nil {
		return err
	}
	if filter.KeyKind() == 0 {
		return fmt.Errorf("%s does not record what its keys are: give --keys text, integers or hex "+
			"(of the Rust crate's filters, those from from_keys take --keys integers, and those from from_hashable cannot be queried here)", filterPath)
	}
	in, err := findInputs(paths, q.std.in)
	if err != nil {
		return err
	}
	if err := (output{"-", q.std.out}).spares(in.regular); err != nil {
		return err
	}

	selected := make([]int64, len(in.list))
	scanner := lines.Scanner{
		Kind:    filter.KeyKind(),
		Decoder: newDecoder(),
		Workers: q.workers,
		Prepare: func(batch *lines.Batch) { batch.Keep(filter, !q.invert) },
		Consume: func(batch *lines.Batch) (err error) {
			selected[batch.Input] += int64(len(batch.Keys))
			if !q.count && len(batch.Keys) > 0 {
				_, err = q.std.out.Write(batch.Text())
			}
			return err
		},
	}
	if err := scanner.Scan(context.Background(), in.list); err != nil {
		return err
	}
	if q.count {
		if err := q.printCounts(in.list, selected); err != nil {
			return err
		}
	}
	if slices.Max(selected) == 0 {
		return exitNo
	}
	return nil
}

func (q *query) printCounts(inputs []lines.Input, counts []int64) error {
	for i, input := range inputs {
		var label string
		if len(inputs) > 1 {
			label = input.Name + ":"
		}
		if _, err := fmt.Fprintf(q.std.out, "%s%d\n", label, counts[i]); err != nil {
			return err
		}
	}
	return nil
}
