package main

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"

	"github.com/pleatfilter/ribbon/internal/keytext"
	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
)

var digest = regexp.MustCompile(`^(0[xX])?([[:xdigit:]]{2}){16,}$`)

// A tally counts what a build's input had that its user may not expect.
type tally struct {
	titles, empty, padded int64
	header                string // the first input's
	sample                sample
}

func (t *tally) add(batch *lines.Batch, kind pleat.KeyKind) {
	t.header = cmp.Or(t.header, batch.Header)
	t.titles += int64(batch.Titles)
	t.empty += int64(batch.Empty)
	t.padded += int64(batch.Padded)
	if kind == pleat.Text || kind == pleat.Lowercase {
		t.sample.add(batch)
	}
}

func (t *tally) remarks(format lines.Format) (remarks []string) {
	if t.header != "" && format.Key.Name == "" && format.Value.Name == "" { // no name shows that it is one
		remarks = append(remarks, "took "+keytext.Excerpt([]byte(t.header))+" for a header")
	}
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

// A sample counts what is odd about the first text keys of a build. Any text is a valid key, so a missing flag causes no error.
type sample struct {
	keys, digests, quoted, comments, quotedFields int
	separated                                     [len(separators)]int
	webPage                                       bool
}

func (s *sample) add(batch *lines.Batch) {
	const size = 2000
	for i := 0; i < len(batch.Keys) && s.keys < size; i++ {
		key := batch.Key(i)
		key = key[:min(len(key), 256)]
		s.webPage = s.webPage || s.keys == 0 && isWebPage(string(batch.Row(i)))
		s.keys++
		count(&s.digests, digest.Match(key))
		count(&s.quoted, bytes.ContainsRune(key, '"'))
		count(&s.comments, bytes.HasPrefix(batch.Row(i), []byte("#")))
		count(&s.quotedFields, bytes.ContainsRune(batch.Row(i), '"'))
		for j, separator := range separators {
			// A colon parts no fields in a URL, or in an IPv6 or MAC address.
			inAddress := separator.text == ":" && (bytes.Contains(key, []byte("://")) || bytes.Count(key, []byte(":")) > 1)
			count(&s.separated[j], !inAddress && bytes.Contains(key, []byte(separator.text)))
		}
	}
}

func count(counter *int, is bool) {
	if is {
		*counter++
	}
}

// remarks says which flags the sample suggests.
func (s *sample) remarks(format lines.Format) (remarks []string) {
	most := func(n int) bool { return 2*n > s.keys }
	if s.webPage {
		return []string{"the input looks like a web page (--min-keys refuses one that is short)"}
	}
	switch {
	case most(s.digests):
		remarks = append(remarks, "most keys look like hex digests (--keys hex reads those in either case)")
	case most(s.quoted) && !format.CSV:
		remarks = append(remarks, "most keys hold a quote (--csv -f N reads quoted fields)")
	case s.quotedFields > 0 && format.Delimiter != "" && !format.CSV:
		remarks = append(remarks, "some lines hold a quote (--csv reads quoted fields)")
	default:
		for i, separator := range separators {
			if most(s.separated[i]) && !format.CSV && (separator.text != " " || !format.Key.IsSet()) {
				remarks = append(remarks, fmt.Sprintf("most keys hold %s (%s-f N picks one field)", separator.name, separator.flags))
				break
			}
		}
	}
	if s.comments > 0 && format.Comment == "" {
		remarks = append(remarks, "lines that begin with # gave keys too (--comment '#' ignores them)")
	}
	return remarks
}
