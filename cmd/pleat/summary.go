package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
)

// An outcome is what was built.
type outcome struct {
	pleat.Summary
	values string // of a map
	mixed  string // why a map's values are labels, if some look like numbers
	others int64  // of an exact set, as read
}

// A tally counts what a build's input had that its user may not expect.
type tally struct {
	titles, empty, padded int64
	sample                sample
}

func (t *tally) add(batch *lines.Batch, kind pleat.KeyKind) {
	t.titles += int64(batch.Titles)
	t.empty += int64(batch.Empty)
	t.padded += int64(batch.Padded)
	if kind == pleat.Text || kind == pleat.Lowercase {
		t.sample.add(batch)
	}
}

func (t *tally) remarks(format lines.Format) (remarks []string) {
	if t.titles > 0 {
		remarks = append(remarks, "skipped "+plural(t.titles, "row")+" above the header")
	}
	if t.empty > 0 {
		remarks = append(remarks, "skipped "+plural(t.empty, "row")+" with an empty key")
	}
	remarks = append(remarks, t.sample.remarks(format)...)
	if t.padded > 0 { // invisible, and the usual reason why a key seems to be missing
		remarks = append(remarks, "kept the spaces or tabs at the ends of "+plural(t.padded, "key")+" (--trim drops them)")
	}
	return remarks
}

// summary describes a finished build in a line.
func (b *build) summary(built outcome, took time.Duration) string {
	text := plural(b.keys, "key")
	if built.Family == pleat.Fitted && built.Keys < b.keys {
		text += fmt.Sprintf(" (%s distinct)", humanize.Comma(built.Keys))
	} else if built.Keys < b.keys-b.keys/500 { // further off than the count's own error
		text += fmt.Sprintf(" (about %s distinct)", humanize.Comma(built.Keys))
	}
	if built.values != "" {
		text += " with " + built.values
	}
	wrong := showRate(built.FalsePositiveRate) + " false positives"
	if b.others != nil {
		wrong = "exact against " + plural(built.others, "other")
	}
	text += fmt.Sprintf(", %s, %.2f bits a key, %s, in %.2f s", humanize.IBytes(uint64(built.Size)), bitsPerKey(built.Size, built.Keys), wrong, took.Seconds())
	if b.keys == 0 {
		text = "no keys, so the filter is empty"
	}
	if built.mixed != "" {
		text += "; the values are labels and not numbers, since " + built.mixed
	}
	return strings.Join(append([]string{text}, b.tally.remarks(b.reading.Format)...), "; ")
}
