package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
)

// A lookup is what query and get share. Both load a saved file, and read keys of the kind that it records.
type lookup struct {
	std     streams
	loader  loader // never closed, since after an error workers may query until the process ends
	reading reading
	workers int
}

func (l *lookup) addFlags(cmd *cobra.Command) {
	l.workers = runtime.GOMAXPROCS(0)
	l.reading.addFlags(cmd, "what a key is, if the file does not say (PLT1)", "not needed, since the file records it; an error if the file was built without it")
	workersFlag(cmd, &l.workers, "cores to use (default all)")
	mmapFlag(cmd, &l.loader.mmap)
}

// prepare settles the kind of key, given the one that is saved in a file, and finds the inputs.
func (l *lookup) prepare(savedPath string, saved pleat.KeyKind, paths []string) (*inputs, error) {
	r := &l.reading
	if saved == pleat.Lowercase && r.kind == pleat.Text || r.kind == 0 {
		r.kind = saved
	}
	if err := cmp.Or(r.settle(), checkKind(savedPath, saved, r.kind)); err != nil {
		return nil, err
	}
	if r.kind == 0 {
		return nil, fmt.Errorf("%s does not record what its keys are: give --keys text, integers or hex "+
			"(of the Rust crate's filters, those from from_keys take --keys integers, and those from from_hashable cannot be queried here)", savedPath)
	}
	in, err := findInputs(paths, l.std.in)
	if err != nil {
		return nil, err
	}
	return in, output{"-", l.std.out}.checkNotAnInput(in.regular)
}

func (l *lookup) scan(in *inputs, prepare func(*lines.Batch), consume func(*lines.Batch) error) error {
	// By default the runtime lets garbage, such as encoding/csv's, grow as large as the filter that is held.
	if garbage := int64(64 << 20); l.loader.held > garbage {
		defer debug.SetGCPercent(debug.SetGCPercent(int(max(100*garbage/l.loader.held, 1))))
	}
	return in.scan(context.Background(), lines.Scanner{Kind: l.reading.kind, Format: l.reading.Format, Workers: l.workers, Prepare: prepare, Consume: consume})
}

// ifWrongType adds advice to the error of a file that is for another command.
func ifWrongType(err error, advice string) error {
	if errors.Is(err, pleat.ErrType) {
		return fmt.Errorf("%w (%s)", err, advice)
	}
	return err
}
