package main

import (
	"os"
	"strings"
	"testing"

	"github.com/pleatfilter/ribbon/pleat"
)

const (
	sha1A = "B6589FC6AB0DC82CF12099D1C2D40AB994E8410C"
	sha1B = "356A192B7913B04C54574D18C28D46E6395428AB"
	hosts = "# my list\n127.0.0.1 Ads.example\n0.0.0.0 track.example # note\n"
)

func TestListsAsPublished(t *testing.T) {
	for _, c := range []struct {
		kind        pleat.KeyKind
		flags, text string
		keys        []string
	}{
		{pleat.Hex, "-k hex -d : -f 1", sha1A + ":1\r\n" + sha1B + ":2\r\n", []string{sha1A, sha1B}},
		{pleat.Hex, "-k hex -i", "0xC0ffee\n", []string{"c0ffee"}},
		{pleat.Hex, "-k hex --csv -f sha-1", "\"Name\",\"SHA-1\"\n\"a,b\",\"" + sha1A + "\"\n", []string{sha1A}},
		{pleat.Integers, "-k integers", "42\n-1\n", []string{"42", "18446744073709551615"}},
		{pleat.Lowercase, "-i -f 2 --comment #", hosts, []string{"ads.example", "TRACK.example"}},
		{pleat.Text, `-d \t -f 2 --header`, "id\tname\n1\ta b\n", []string{"a b"}},
	} {
		var keys []uint64
		for _, key := range c.keys {
			keys = append(keys, must(c.kind.Key(key)))
		}
		want := must(must(pleat.Build(keys, pleat.Options{KeyKind: c.kind, FalsePositiveRate: 0x1p-20})).MarshalBinary())
		if succeed(t, "build -o - -r 2^-20 "+c.flags, c.text).out != string(want) {
			t.Errorf("%s gives another filter", c.flags)
		}
	}
}

func TestQueryPrintsWholeRows(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "build -o f -r 2^-20 -i -f 2 --comment #", hosts)
	const table = "Title\r\nnote,site\r\n\"two\r\nlines\",ADS.example\r\nnone,\r\nother,b.example\r\n"
	write(t, "t.csv", table)
	for _, c := range []struct {
		command, text string
		want          result
	}{
		{"query f", "ads.EXAMPLE\nb.example\n", result{0, "ads.EXAMPLE\n", ""}},
		{"query f -f 2 --comment #", hosts, result{0, hosts[10:], ""}},
		{"query f --csv -f site", table, result{0, "note,site\n\"two\r\nlines\",ADS.example\n", ""}},
		{"query f --csv -f site -v - t.csv", table, result{0, "note,site\nother,b.example\nother,b.example\n", ""}},
		{"query f --csv -f site -c", table, result{0, "1\n", ""}},
		{"query f --header", "ads.example\n", result{1, "ads.example\n", ""}},
	} {
		if got := call(c.command, c.text); got != c.want {
			t.Errorf("%s: %+v, want %+v", c.command, got, c.want)
		}
	}
}

func TestMessagesNameTheFlag(t *testing.T) {
	enterSamples(t)
	for _, c := range []struct {
		status              int
		command, text, want string
	}{
		{2, "build -o f -k hex", sha1A + ":1\n", "give -d : -f 1)"},
		{2, "build -o f -k hex", sha1A + "  a.iso\n", "give -f 1)"},
		{2, "build -o f -k hex", "\"x\",\"" + sha1A + "\"\n", "give --csv -f 2)"},
		{2, "build -o f -k hex", "# list\n", "give --comment '#')"},
		{2, "build -o f -k hex", "<!DOCTYPE html>\n", "looks like a web page"},
		{2, "build -o f -k integers", sha1A, "--keys hex"},
		{2, "build -o f -k integers", "id\n1\n", "give --header"},
		{2, "build -o f -k integers", "1.5E+10\n", "plain digits"},
		{2, "build -o f -f 2", "a,b\n", "give --csv)"},
		{2, "build -o f --csv", "", "need --field"},
		{2, "build -o f --csv -f 1 -d ::", "", "one character"},
		{2, "build -o f -f 1,2", "", "want one field"},
		{2, "build -o f --min-keys 3", "a\nb\n", "has 2 keys, fewer than the 3 of --min-keys"},
		{2, "build -o f", gzipped("a\n"), "whose name ends in .gz"},
		{2, "query -i fruit.pleat", "", "built without --ignore-case"},
		{2, "query map", "", "pleat get"},
		{2, "get fruit.pleat", "", "pleat query"},
		{0, "build -o f", hosts, "most keys hold a space (-f N picks one field); lines that begin with #"},
		{0, "build -o f -f 1 --value-field 2", "a 1.0\n", `labels and not numbers, since (standard input):1 has "1.0"`},
		{0, "build -o f -f 1 --value-field 2", "a 1\nb n/a\n", `labels and not numbers, since (standard input):2 has "n/a"`},
		{0, "build -o f", sha1A, "--keys hex"},
		{0, "build -o f -f 2", "<!DOCTYPE html>\n", "looks like a web page"},
		{0, "build -o f --header --comment #", "# site\na\nb\n", `took "a" for a header`},
		{0, "build -o m -f 1 --value-field 2", "", "no keys, so the map is empty"},
		{0, "build -o f", "\"a\"\n", "most keys hold a quote (--csv"},
		{0, "build -o f -d , -f 2", "\"a,b\",c\n1,d\n2,e\n", "some lines hold a quote (--csv"},
		{0, "build -o f --csv -f site", "Title\nid,site\n1,a\n2,\n", "skipped 1 row above the header; skipped 1 row with an empty key"},
		{0, "build -o f -r 2^-20 --min-keys 1 --family standard", "a\n", " 1 in 1,048,576 false positives"},
	} {
		if r := call(c.command, c.text); r.status != c.status || !strings.Contains(r.err, c.want) {
			t.Errorf("%s: %+v, want %q", c.command, r, c.want)
		}
		if _, err := os.Stat("f"); c.status != 0 && err == nil {
			t.Fatalf("%s wrote a filter", c.command)
		}
	}
	if r := succeed(t, "build -o f", "https://a.example/\n::1\n"); strings.Contains(r.err, ";") {
		t.Errorf("needless advice: %s", r.err)
	}
	if got := showRate(1.001e-6); got != "1 in 999,000" || showRate(0.9999e-6) != "1 in 1,000,000" {
		t.Error(got)
	}
}
