package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pleatfilter/ribbon/pleat"
)

func TestEveryTable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chart.svg")
	var out strings.Builder
	if err := run([]string{"-run=peers,axes", "-sizes=101,1.5K", "-work=3000", "-rounds=1", "-svg=" + path}, &out); err != nil {
		t.Fatal(err)
	}
	for _, a := range new(bench).axes() {
		if !strings.Contains(out.String(), "## "+a.name+"\n") {
			t.Errorf("no table for %s", a.name)
		}
	}

	var svg struct {
		Title  string   `xml:"title"`
		Labels []string `xml:"g>text"`
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = xml.Unmarshal(data, &svg)
	}
	if err != nil {
		t.Fatal(err)
	}
	const panels, lines = 2, 2
	if !strings.Contains(svg.Title, "1,500 keys") || len(svg.Labels) != panels*lines*len(peers()) {
		t.Errorf("the chart is %q, with labels %q", svg.Title, svg.Labels)
	}
}

// The comparison is fair only while the filters have about the same rate.
func TestPeersAreSizedAlike(t *testing.T) {
	rows, err := compare(peers(), newWorkload(50_001, 200_000), 1)
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range rows {
		want := defaultRate
		if i == rowFuse {
			want /= 2
		}
		if r.rate < 0.85*want || r.rate > 1.15*want {
			t.Errorf("%s passes %s, want about %s", r.name, percent(r.rate), percent(want))
		}
		if r.bitsPerKey < 7 || r.bitsPerKey > 11.1 || r.bitsPerKey > 8*r.memory {
			t.Errorf("%s takes %.2f bits a key, and %.2f bytes to build", r.name, r.bitsPerKey, r.memory)
		}
	}
}

func TestWrongAnswersFail(t *testing.T) {
	for want, batch := range map[string]askFunc[uint64, *pleat.Filter]{
		"found only 0 of": func(*pleat.Filter, []uint64, []bool) {},
		"found only 999 of": func(f *pleat.Filter, keys []uint64, found []bool) {
			f.ContainsBatch(keys[:len(keys)-1], found)
		},
		"passed 1000 of": func(_ *pleat.Filter, keys []uint64, found []bool) {
			copy(found, slices.Repeat([]bool{true}, len(keys)))
		},
	} {
		broken := varied("broken", func(s *filterSubject) { s.batch = batch })
		if _, err := compare([]entrant{broken}, newWorkload(100, 1000), 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestBadFlags(t *testing.T) {
	for _, arg := range []string{"-run=nothing", "-sizes=0", "-sizes=many", "-rounds=0", "-kernel=abacus", "peers"} {
		if err := new(bench).parse([]string{arg}); err == nil {
			t.Errorf("%s is accepted", arg)
		}
	}
}
