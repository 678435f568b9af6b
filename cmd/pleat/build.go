package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
)

type build struct {
	std      streams
	opts     pleat.Options
	output   output
	quiet    bool
	progress progress

	keys, padded int // as read, repeats included
}

func buildCommand(std streams) *cobra.Command {
	b := build{
		std:    std,
		opts:   pleat.Options{KeyKind: pleat.Text, Workers: runtime.GOMAXPROCS(0), MaxMemory: 1 << 30},
		output: output{stdout: std.out},
	}
	cmd := &cobra.Command{
		Use:   "build -o FILTER [FILE...]",
		Short: "Build a filter from one key a line",
		Long: `Build a filter from one key a line. With no FILE, or for -, read standard input.
The output is replaced whole or not at all.`,
		Example: `  pleat build -o words.pleat words.txt
  zcat sha1.txt.gz | pleat build -o sha1.pleat --keys hex --rate 0.1%`,
		RunE: func(_ *cobra.Command, paths []string) error {
			return interruptibly(func(ctx context.Context) error { return inFlagTerms(b.run(ctx, paths)) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	outputFlag(cmd, &b.output.path)
	keysFlag(cmd, &b.opts.KeyKind, "what a line holds (default text)")
	shapeFlags(cmd, &b.opts)
	workersFlag(cmd, &b.opts.Workers, "cores to use (default all)")
	flags.VarP(value[int64]{&b.opts.MaxMemory, "SIZE", parseMemory}, "memory", "m", "memory to use, beside the filter itself unless that is fitted; 0 for no bound (default 1GiB)")
	flags.StringVar(&b.opts.TempDir, "temp-dir", "", "`DIR` for keys that do not fit in memory (default the system's)")
	flags.BoolVarP(&b.quiet, "quiet", "q", false, "show no progress and no summary")
	return cmd
}

func (b *build) run(ctx context.Context, paths []string) error {
	began := time.Now()
	in, err := findInputs(paths, b.std.in)
	if err != nil {
		return err
	}
	if err := b.output.check(in.regular); err != nil {
		return err
	}
	if dir := b.opts.TempDir; dir != "" {
		if err := tryWriting(dir + "/pleat-spill"); err != nil { // filepath.Join would misread link/..
			return fmt.Errorf("--temp-dir: %w", err)
		}
	}
	switch {
	case b.quiet:
	case in.typed:
		fmt.Fprintln(b.std.err, "Type one key a line, and end with Ctrl-D.")
	case isTerminal(b.std.err):
		b.progress.terminal = b.std.err
	}

	built, err := b.writeFilter(ctx, in)
	if err != nil {
		return err
	}
	if !b.quiet {
		fmt.Fprintf(b.std.err, "%v: %s\n", b.output, b.summary(built, time.Since(began)))
	}
	return nil
}

// writeFilter saves the filter of the inputs' keys, and counts them.
func (b *build) writeFilter(ctx context.Context, in inputs) (built pleat.Summary, err error) {
	defer b.progress.end()
	b.opts.Progress = func(done, _ int64) { b.progress.set(done) }
	var parsers int
	parsers, b.opts.MaxMemory = lines.Afford(b.opts.Workers, b.opts.MaxMemory)
	builder := pleat.NewBuilder(b.opts)
	defer builder.Reset()
	if err := builder.Err(); err != nil {
		return built, err
	}

	b.progress.beginReading(in.size())
	var done int64
	scanner := lines.Scanner{Kind: b.opts.KeyKind, Decoder: newDecoder(), Workers: parsers, Consume: func(batch *lines.Batch) error {
		builder.AddBatch(batch.Keys)
		b.keys, b.padded = builder.Len(), b.padded+batch.Padded
		done += int64(batch.Bytes)
		b.progress.set(done)
		if err := builder.Err(); err != nil {
			return fmt.Errorf("%w (raise --memory, or choose another --temp-dir)", err)
		}
		return nil
	}}
	if err := scanner.Scan(ctx, in.list); err != nil {
		return built, err
	}
	// No keys at all is more often a failed export than a wish to empty a filter.
	if b.keys == 0 && b.output.holdsKeys() {
		return built, fmt.Errorf("no keys were read, so %v is left as it is; remove it first to make an empty filter", b.output)
	}

	b.progress.begin("building", int64(b.keys))
	err = b.output.save(ctx, func(w io.Writer) (err error) {
		built, err = builder.BuildTo(ctx, w)
		return err
	})
	return built, err
}

// summary describes a finished build in a line.
func (b *build) summary(f pleat.Summary, took time.Duration) string {
	if b.keys == 0 {
		return "no keys, so the filter is empty"
	}
	text := plural(b.keys, "key")
	if f.Keys < int64(b.keys-b.keys/500) { // further off than Len's own error
		text += fmt.Sprintf(" (about %s distinct)", humanize.Comma(f.Keys))
	}
	text += fmt.Sprintf(", %s, %.2f bits a key, %s false positives, in %.2f s",
		humanize.IBytes(uint64(f.Size)), bitsPerKey(f.Size, f.Keys), percent(f.FalsePositiveRate), took.Seconds())
	if b.padded > 0 { // invisible, and the usual reason why a key seems to be missing
		text += "; kept the spaces or tabs at the ends of " + plural(b.padded, "key")
	}
	return text
}
