package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pleatfilter/ribbon/pleat"
)

// A report is what info finds out about a file.
type report struct {
	File   string `json:"file"`
	Intact bool   `json:"intact"`
	Error  string `json:"error,omitempty"`
	*contents
}

// contents describe an intact file. What it does not record is left out.
type contents struct {
	Format     format  `json:"format"`
	Type       string  `json:"type"`
	Family     string  `json:"family,omitempty"`
	ValueBits  int     `json:"value_bits,omitempty"`
	CheckBits  *int    `json:"check_bits,omitempty"`
	KeyKind    string  `json:"key_kind,omitempty"`
	Keys       *int    `json:"keys,omitempty"`
	Bytes      int     `json:"bytes"`
	BitsPerKey float64 `json:"bits_per_key,omitempty"`
	Rate       float64 `json:"false_positive_rate"`
}

func infoCommand(std streams) *cobra.Command {
	var asJSON, mmap bool
	cmd := &cobra.Command{
		Use:   "info FILE...",
		Short: "Say what a file holds, and whether it is intact",
		Long: `Say what a filter or map file holds, and whether it is intact.
The exit status is 0 if every file is, 1 if one is damaged, and 2 if one cannot be checked.`,
		Args: withUsage(cobra.MinimumNArgs(1)),
		RunE: func(_ *cobra.Command, paths []string) error { return info(std, paths, asJSON, mmap) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each file")
	mmapFlag(cmd, &mmap)
	return cmd
}

func info(std streams, paths []string, asJSON, mmap bool) error {
	var worst exitStatus
	for i, path := range paths {
		r, status := inspect(path, mmap)
		worst = max(worst, status)
		var err error
		switch {
		case asJSON:
			err = json.NewEncoder(std.out).Encode(r)
		case status == exitTrouble:
			_, err = fmt.Fprintln(std.err, "pleat:", r.Error)
		case i > 0:
			_, err = fmt.Fprint(std.out, "\n", r)
		default:
			_, err = fmt.Fprint(std.out, r)
		}
		if err != nil {
			return err
		}
	}
	return worst
}

func inspect(path string, mmap bool) (report, exitStatus) {
	c, err := contentsOf(path, mmap)
	switch {
	case err == nil:
		return report{File: path, Intact: true, contents: c}, 0
	case errors.Is(err, pleat.ErrCorrupt):
		return report{File: path, Error: strings.TrimPrefix(message(err), path+": ")}, exitNo
	}
	return report{File: path, Error: message(err)}, exitTrouble
}

func contentsOf(path string, mmap bool) (*contents, error) {
	format, err := formatOf(path)
	if err != nil {
		return nil, err
	}
	c := &contents{Format: format}
	l := &loader{mmap: mmap}
	defer l.close()
	var r ribbon
	switch filter, err := l.filter(path, 0); {
	case err == nil:
		r, c.Type, c.Family = filter, "filter", filter.Family().String()
	case errors.Is(err, pleat.ErrType):
		m, err := load(l, path, pleat.OpenMap, pleat.ViewMap)
		if err != nil {
			return nil, err
		}
		checkBits := m.CheckBits()
		r, c.Type, c.ValueBits, c.CheckBits = m, "map", m.ValueBits(), &checkBits
	default:
		return nil, err
	}

	c.Bytes, c.Rate = r.Size(), r.FalsePositiveRate()
	if r.KeyKind() != 0 {
		c.KeyKind = r.KeyKind().String()
	}
	// A count of 0 is also what PLT1, and a file converted from it, has in place of one. Only the empty set passes nothing.
	if keys := r.Len(); keys > 0 {
		c.Keys, c.BitsPerKey = &keys, math.Round(100*bitsPerKey(r))/100
	} else if c.Rate == 0 {
		c.Keys = &keys
	}
	return c, nil
}

// String lays the report out for people.
func (r report) String() string {
	var text strings.Builder
	row := func(name, layout string, args ...any) {
		fmt.Fprintf(&text, "%-17s%s\n", name+":", fmt.Sprintf(layout, args...))
	}
	row("file", "%s", r.File)
	if !r.Intact {
		row("intact", "no: %s", r.Error)
		return text.String()
	}
	row("intact", "yes")
	row("format", "%s", r.Format)
	if r.CheckBits != nil {
		row("holds", "a map, with %d value bits and %d check bits", r.ValueBits, *r.CheckBits)
	} else {
		row("holds", "a %s filter", r.Family)
	}
	const unknown = "not recorded"
	keys := unknown
	if r.Keys != nil {
		keys = humanize.Comma(int64(*r.Keys))
	}
	row("kind of key", "%s", cmp.Or(r.KeyKind, unknown))
	row("distinct keys", "%s", keys)
	row("size", "%s (%s bytes)", humanize.IBytes(uint64(r.Bytes)), humanize.Comma(int64(r.Bytes)))
	if r.BitsPerKey > 0 {
		row("bits a key", "%.2f", r.BitsPerKey)
	}
	row("false positives", "%s", percent(r.Rate))
	return text.String()
}
