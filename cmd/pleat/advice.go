package main

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
)

// Nothing here changes how a line is read. It only guesses, for messages, which flag was meant.

var (
	commentStart  = regexp.MustCompile(`^\s*(#|//|;|!)`)
	spelledNumber = regexp.MustCompile(`^\s*[-+]?(\d{1,3}([,']\d{3})+|\d+\.\d+([eE][-+]?\d+)?)\s*$`) // 1,000 or 1.5E+10
	numberLike    = regexp.MustCompile(`^[-+]?\pN[\pN,. eE+-]*$`)
	digest        = regexp.MustCompile(`^(0[xX])?([[:xdigit:]]{2}){16,}$`)
)

// separators are what usually parts fields, with the flags that read them.
var separators = []struct{ text, name, flags string }{
	{",", "a comma", "--csv "}, {"\t", "a tab", `-d '\t' `}, {";", "a semicolon", "-d ';' "},
	{"|", "a bar", "-d '|' "}, {" ", "a space", ""}, {":", "a colon", "-d : "},
}

// withAdvice adds to the error of a refused line the flag that would read it.
func withAdvice(err error, format lines.Format, kind pleat.KeyKind) error {
	var refused *lines.Error
	if errors.As(err, &refused) {
		if advice := adviceFor(refused, format, kind); advice != "" {
			return fmt.Errorf("%w (%s)", err, advice)
		}
		if decompressors[extension(refused.Input)] != nil && refused.Line > 1 { // a checksum tells only at the end
			return fmt.Errorf("%w (or the compressed file is damaged)", err)
		}
	}
	return err
}

func adviceFor(e *lines.Error, format lines.Format, kind pleat.KeyKind) string {
	var packed lines.PackedError
	switch comment := commentStart.FindStringSubmatch(e.Row); {
	case errors.As(e, &packed):
		if suffix := map[string]string{"gzip": ".gz", "zstd": ".zst", "bzip2": ".bz2"}[packed.Program]; suffix != "" {
			return fmt.Sprintf("give a file whose name ends in %s, or pipe it through %s -dc", suffix, packed.Program)
		}
		return "unpack it first"
	case isWebPage(e.Row):
		return "this looks like a web page, and not a list"
	case comment != nil && format.Comment == "":
		return fmt.Sprintf("if this is a comment, give --comment '%s'", comment[1])
	case errors.Is(e, lines.ErrNotCSV):
		if !format.Trim && strings.Contains(e.Row, ` "`) {
			return "for spaces before quotes, give --trim"
		}
		return "if quotes mean nothing in this file, give --delimiter without --csv"
	case errors.Is(e, lines.ErrNoField):
		for _, s := range separators {
			if !format.CSV && s.text != format.Delimiter && s.text != " " && strings.Contains(e.Row, s.text) {
				return fmt.Sprintf("if %s parts its fields, give %s", s.name, strings.TrimSpace(s.flags))
			}
		}
	case e.Key != "":
		return adviceForKey(e, format, kind)
	}
	return ""
}

func adviceForKey(e *lines.Error, format lines.Format, kind pleat.KeyKind) string {
	reads := func(kind pleat.KeyKind, text string) bool {
		_, err := kind.Key(text)
		return err == nil
	}
	if kind == pleat.Integers && spelledNumber.MatchString(e.Key) {
		return "write whole numbers in plain digits; if it is several fields, give -d and -f"
	}
	if before, _, found := strings.Cut(e.Key, "#"); found && reads(kind, before) {
		return "to ignore comments, give --comment '#'"
	}
	for _, s := range separators {
		fields := strings.Split(e.Row, s.text)
		if s.text == " " {
			fields = strings.Fields(e.Row)
		}
		for i, field := range fields {
			unquoted, flags := strings.Trim(field, `"`), s.flags
			if unquoted != field && s.text != "," {
				flags = "--csv " + flags
			}
			if (!format.Key.IsSet() || unquoted != field && !format.CSV) && reads(kind, unquoted) {
				return fmt.Sprintf("if field %d is the key, give %s-f %[1]d", i+1, flags)
			}
		}
	}
	switch {
	case kind == pleat.Integers && reads(pleat.Hex, e.Key):
		return "digests need a filter that is built with --keys hex"
	case kind == pleat.Hex && reads(pleat.Integers, e.Key):
		return "decimal numbers need a filter that is built with --keys integers"
	case e.Line == 1 && !format.Key.IsSet() && strings.Contains(e.Row, ","):
		return "if this is the header of CSV, give --csv -f NAME"
	case e.Line == 1 && !format.HasHeader():
		return "if this is a header, give --header"
	}
	return ""
}

func isWebPage(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	return strings.HasPrefix(line, "<!doctype html") || strings.HasPrefix(line, "<html")
}

// A sample counts what is odd about the first text keys of a build, any of which is a good key to the parser.
type sample struct {
	keys, digests, quoted, comments, quotedFields int
	separated                                     [6]int // by each of separators
	webPage                                       bool
}

func (s *sample) add(batch *lines.Batch) {
	const size = 2000
	for i := 0; i < len(batch.Keys) && s.keys < size; i++ {
		key := batch.Key(i)
		key = key[:min(len(key), 256)]
		s.webPage = s.webPage || s.keys == 0 && isWebPage(string(key))
		s.keys++
		count(&s.digests, digest.Match(key))
		count(&s.quoted, bytes.ContainsRune(key, '"'))
		count(&s.comments, bytes.HasPrefix(batch.Row(i), []byte("#")))
		count(&s.quotedFields, bytes.ContainsRune(batch.Row(i), '"'))
		for j, separator := range separators {
			// A colon is at home in a URL, and in an IPv6 or MAC address.
			atHome := separator.text == ":" && (bytes.Contains(key, []byte("://")) || bytes.Count(key, []byte(":")) > 1)
			count(&s.separated[j], !atHome && bytes.Contains(key, []byte(separator.text)))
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
