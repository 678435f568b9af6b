package pleat

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"encoding/xml"
	"errors"
	"log/slog"
	"strings"
	"testing"
)

var encoders = map[string]struct {
	marshal   func(any) ([]byte, error)
	unmarshal func([]byte, any) error
}{
	"json": {json.Marshal, json.Unmarshal},
	"xml":  {xml.Marshal, xml.Unmarshal},
	"gob": {
		func(v any) ([]byte, error) {
			var b bytes.Buffer
			err := gob.NewEncoder(&b).Encode(v)
			return b.Bytes(), err
		},
		func(data []byte, v any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(v) },
	},
}

func TestEncodersRoundTrip(t *testing.T) {
	type record struct {
		Filter, Zero    Filter
		Pointer, Absent *Filter
		Map             Map
		MapPointer      *Map
	}
	keys := strangers[:100]
	f := mustBuild(t, keys, Options{})
	m, _ := BuildMap(keys, valuesFor(keys, 5), MapOptions{ValueBits: 5})
	whole := record{Filter: *f, Pointer: f, Map: *m, MapPointer: m}
	for name, e := range encoders {
		through := func(from, to any) {
			data, err := e.marshal(from)
			if err == nil {
				err = e.unmarshal(data, to)
			}
			if err != nil {
				t.Fatalf("%s of %T: %v", name, from, err)
			}
		}
		for _, from := range [][3]any{{whole, *f, *m}, {&whole, f, m}} {
			var got record
			var alone Filter
			var mapAlone Map
			through(from[0], &got)
			through(from[1], &alone)
			through(from[2], &mapAlone)
			for _, each := range []*Filter{&got.Filter, got.Pointer, &alone} {
				if !bytes.Equal(saved(each), saved(f)) || !each.Contains(keys[0]) {
					t.Errorf("%s gives %v", name, each)
				}
			}
			for _, each := range []*Map{&got.Map, got.MapPointer, &mapAlone} {
				checkMap(t, each, keys, valuesFor(keys, 5))
			}
			if got.Absent != nil || got.Zero.Size() != overhead {
				t.Errorf("%s gives %v for nil, and %v for the zero Filter", name, got.Absent, &got.Zero)
			}
		}
	}
}

func TestBadJSONChangesNothing(t *testing.T) {
	f := mustBuild(t, strangers[:100], Options{})
	before := saved(f)
	m, _ := BuildMap([]uint64{1}, []uint32{1}, MapOptions{ValueBits: 1})
	aMap, _ := json.Marshal(m)
	for text, want := range map[string]error{`null`: nil, `""`: ErrCorrupt, `"!"`: ErrCorrupt, `"UExFQQ=="`: ErrCorrupt, string(aMap): ErrType} {
		if err := json.Unmarshal([]byte(text), f); !errors.Is(err, want) || !bytes.Equal(saved(f), before) {
			t.Errorf("%s: %v, or the filter changed", text, err)
		}
	}
	if json.Unmarshal([]byte(`{}`), f) == nil {
		t.Error("{} is taken for a filter")
	}
}

func TestEncodersRefuseWhatCannotBeSaved(t *testing.T) {
	set, _ := BuildSet([]int{1}, Options{})
	band, _ := NewBand(Options{Slots: 256})
	mapBand, _ := NewMapBand(MapOptions{Slots: 256, ValueBits: 1})
	type record struct {
		Name string
		Set  Set[int]
	}
	pointers := []any{set, band, mapBand, NewBuilder(Options{})}
	for name, e := range encoders {
		for _, v := range append(pointers, *set, *band, *mapBand, record{Set: *set}) {
			if _, err := e.marshal(v); err == nil {
				t.Errorf("%s takes a %T", name, v)
			}
		}
	}
	for _, v := range pointers {
		if json.Unmarshal([]byte(`{}`), v) == nil || !errors.Is(xml.Unmarshal([]byte(`<a/>`), v), errors.ErrUnsupported) {
			t.Errorf("a %T is loaded", v)
		}
	}
}

func TestLogsDescribeAndDoNotDump(t *testing.T) {
	var log strings.Builder
	f, m := mustBuild(t, strangers[:100], Options{}), new(Map)
	slog.New(slog.NewTextHandler(&log, nil)).Info("", "f", f, "m", m, "none", (*Filter)(nil))
	for _, want := range []string{f.String(), m.String(), "none=<nil>"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("no %q in %s", want, &log)
		}
	}
}
