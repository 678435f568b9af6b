package main

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
)

// A reading is the flags that say how build, query and get find a key in a line.
type reading struct {
	lines.Format
	kind       pleat.KeyKind // 0 if no flag gives it
	ignoreCase bool
}

func (r *reading) addFlags(cmd *cobra.Command, keysUsage, caseUsage string) {
	flags := cmd.Flags()
	keysFlag(cmd, &r.kind, keysUsage)
	flags.BoolVarP(&r.ignoreCase, "ignore-case", "i", false, caseUsage)
	flags.VarP(parsedFlag[lines.Field]{&r.Key, "N|NAME", parseField}, "field", "f", "the field that holds the key, from 1 or by its name in the header (default the whole line)")
	flags.VarP(parsedFlag[string]{&r.Delimiter, "TEXT", parseDelimiter}, "delimiter", "d", `what parts fields, such as : or \t (default runs of spaces and tabs, or a comma with --csv)`)
	flags.BoolVar(&r.CSV, "csv", false, "read CSV, in which fields may be quoted")
	flags.BoolVar(&r.Header, "header", false, "the first row of each file is a header")
	flags.Var(parsedFlag[string]{&r.Comment, "TEXT", parseMarker}, "comment", "ignore this and the rest of its line")
	flags.BoolVar(&r.Trim, "trim", false, "drop white space around text keys")
}

// settle checks the flags against each other, and folds --ignore-case into the kind of key.
func (r *reading) settle() error {
	if r.ignoreCase && (r.kind == 0 || r.kind == pleat.Text) { // numbers and digests have no case to ignore
		r.kind = pleat.Lowercase
	}
	delimiter := r.Delimiter
	if r.CSV && delimiter == "" {
		delimiter = ","
	}
	switch {
	case !r.Key.IsSet() && (delimiter != "" || r.Value.IsSet()):
		return errors.New("--csv, --delimiter and --value-field need --field, to say where the key is")
	case r.CSV && (utf8.RuneCountInString(delimiter) != 1 || strings.ContainsAny(delimiter, "\"\ufffd")):
		return errors.New("with --csv, --delimiter is one character, and not a quote")
	case r.Comment != "" && strings.Contains(delimiter, r.Comment), r.CSV && strings.Contains(r.Comment, `"`):
		return errors.New("--comment would cut every row short at a delimiter or a quote")
	}
	return nil
}

func parseField(text string) (lines.Field, error) {
	text = strings.TrimSpace(text)
	if strings.Trim(text, "0123456789+-,") != "" {
		return lines.Field{Name: text}, nil
	}
	if n, err := strconv.ParseInt(text, 10, 32); err == nil && n > 0 {
		return lines.Field{Number: int(n)}, nil
	}
	return lines.Field{}, errors.New("want one field: its number from 1, or its name in the header")
}

func parseDelimiter(text string) (string, error) {
	if text == `\t` || text == "tab" { // which is hard to type
		return "\t", nil
	}
	return parseMarker(text)
}

func parseMarker(text string) (string, error) {
	if text == "" || strings.ContainsAny(text, "\r\n") {
		return "", errors.New("want some text with no line end in it")
	}
	return text, nil
}
