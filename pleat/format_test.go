package pleat

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pleatfilter/ribbon/internal/splitmix"
	"github.com/pleatfilter/ribbon/internal/testkit"
	"github.com/pleatfilter/ribbon/kernel"
)

type stored interface {
	encoding.BinaryMarshaler
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
	io.WriterTo
	io.ReaderFrom
}

var _, _, _ stored = new(Filter), new(Map), new(Exact)

var addGolden = flag.Bool("add-golden", false, "write the golden files that do not exist yet")

// Every release must open these, so they are never rewritten. Each holds the first keys of stream 1.
var goldenFiles = []struct {
	name string
	keys int
	opts any
}{
	{"v1-empty.pleat", 0, Options{}},
	{"v1-homogeneous.pleat", 1000, Options{}},
	{"v1-homogeneous-retried.pleat", 117, Options{FalsePositiveRate: 0x1p-10, Seed: 7}},
	{"v1-homogeneous-fractional.pleat", 1000, Options{FalsePositiveRate: 0.01, KeyKind: Hex}},
	{"v1-homogeneous-24.pleat", 300, Options{FalsePositiveRate: 0x1p-24, Family: Homogeneous}},
	{"v1-standard.pleat", 1000, Options{Family: Standard, FalsePositiveRate: 0.0003, Seed: 1 << 63, KeyKind: Text}},
	{"v1-smash.pleat", 100, Options{Smash: true}},
	{"v1-map.pleat", 500, MapOptions{ValueBits: 5, CheckBits: 6, Family: Standard}},
	{"v1-map-smash.pleat", 100, MapOptions{ValueBits: 32, Smash: true}},
	{"v2-empty.pleat", 0, Options{Family: Fitted}},
	{"v2-fitted-small.pleat", 1000, Options{Family: Fitted}},
	{"v2-fitted-fractional.pleat", 40_000, Options{Family: Fitted, FalsePositiveRate: 0.007, Seed: 1 << 63, KeyKind: Text}},
	{"v2-map.pleat", 5000, MapOptions{ValueBits: 5, CheckBits: 6}},
	{"v2-map-1-bit.pleat", 20_000, MapOptions{ValueBits: 1}},
	{"v2-lowercase.pleat", 300, Options{KeyKind: Lowercase}},
	{"v2-map-labels.pleat", 300, MapOptions{ValueBits: 2, CheckBits: 4, Labels: []string{"ads", "", "malware", "süß"}}},
	{"v2-map-labels-standard.pleat", 300, MapOptions{ValueBits: 1, Labels: []string{"no", "yes"}, Family: Standard}},
}

// withFirstSlotMended gives a golden file with the one bit that keeps key 0 out of a homogeneous filter, if the build set that.
func withFirstSlotMended(golden []byte, built *ribbon) []byte {
	if built.Family() == Homogeneous && built.shape.Blocks > 0 && built.table.Solution()[0]&1 != 0 {
		golden[headerLen] |= 1
		body := golden[:len(golden)-checksumLen]
		return binary.LittleEndian.AppendUint64(body, checksum(body))
	}
	return golden
}

func TestGoldenFiles(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		for _, g := range goldenFiles {
			keys, path := splitmix.Keys(1, g.keys), filepath.Join("../testdata", g.name)
			var built *ribbon
			if opts, isMap := g.opts.(MapOptions); isMap {
				m, _ := BuildMap(keys, valuesFor(keys, opts.ValueBits), opts)
				built = &m.ribbon
			} else {
				built = &mustBuild(t, keys, g.opts.(Options)).ribbon
			}
			if _, err := os.Stat(path); err != nil && *addGolden {
				built.WriteFile(path)
			}
			if g.name == "v1-homogeneous-retried.pleat" { // a build now takes a block fewer
				built.header = header{kernel.Shape{Seed: 7 + kernel.RawSeed(2), Blocks: 3, Columns: 10}, 117, packRate(0x1p-10), Integers, 0}
			} else if !bytes.Equal(saved(built), withFirstSlotMended(readTestdata(t, g.name), built)) {
				t.Errorf("%s: a build gives other bytes", g.name)
			}

			opened, err := open(path, built.content().view)
			if err != nil || opened.header != built.header {
				t.Fatalf("%s: header %+v, %v; want %+v", g.name, opened.header, err, built.header)
			}
			if bits := int(built.shape.ValueBits); bits > 0 {
				checkMap(t, &Map{opened}, keys, valuesFor(keys, bits))
			} else {
				checkPromise(t, &Filter{opened}, keys, 0.01, strangers[:20_000])
			}
		}
	})
}

func TestPLT1(t *testing.T) {
	keys := splitmix.Keys(1000, 1000)
	for name, family := range map[string]Family{"homogeneous-1000.plt1": Homogeneous, "standard-1000.plt1": Standard} {
		data := readTestdata(t, name)
		f, err := View(data)
		if err != nil || f.Family() != family || f.KeyKind() != 0 || !MayContain(data, keys[0]) {
			t.Fatalf("%s: %v, %v", name, f, err)
		}
		checkPromise(t, f, keys, 0x1p-7, strangers)
		labelled, _ := f.WithKeyKind(Hex)
		if err := f.UnmarshalBinary(saved(labelled)); err != nil || f.KeyKind() != Hex {
			t.Fatalf("%s: converted to %v, %v", name, f, err)
		}
		if back, err := f.MarshalPLT1(); err != nil || !bytes.Equal(back, data) {
			t.Errorf("%s does not come back: %v", name, err)
		}
	}
	for _, f := range []*Filter{
		{}, mustBuild(t, keys, Options{FalsePositiveRate: 0.01}), mustBuild(t, keys, Options{Smash: true}),
		mustBuild(t, keys, Options{Family: Standard, Seed: 5}), mustBuild(t, keys, Options{Family: Fitted}),
	} {
		if _, err := f.MarshalPLT1(); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%v: %v", f, err)
		}
	}
}

func TestRoundTrips(t *testing.T) {
	keys := splitmix.Keys(2, 300_000)
	f := mustBuild(t, keys, Options{FalsePositiveRate: 0.003})
	data := saved(f)
	if appended, _ := f.AppendBinary([]byte("abc")); len(data) != f.Size() || !bytes.Equal(appended, append([]byte("abc"), data...)) {
		t.Fatal("AppendBinary or Size differs from MarshalBinary")
	}

	var stream bytes.Buffer
	for _, each := range []*Filter{f, {}, f} {
		if n, err := each.WriteTo(&stream); err != nil || n != int64(each.Size()) {
			t.Fatalf("WriteTo = %d, %v", n, err)
		}
	}
	var got Filter
	for i, r := range []io.Reader{iotest.HalfReader(&stream), iotest.OneByteReader(&stream), iotest.DataErrReader(&stream)} {
		want := [][]byte{data, saved(new(Filter)), data}[i]
		if n, err := got.ReadFrom(r); err != nil || n != int64(len(want)) || !bytes.Equal(saved(&got), want) {
			t.Fatalf("ReadFrom %d = %d, %v", i, n, err)
		}
	}
	if _, err := got.ReadFrom(&stream); !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %v", err)
	}
	if _, err := got.ReadFrom(iotest.TimeoutReader(bytes.NewReader(data))); err != iotest.ErrTimeout {
		t.Errorf("the reader's error became %v", err)
	}
	if size := allocated(func() { f.WriteTo(io.Discard) }); size > int64(f.Size()/10) {
		t.Errorf("WriteTo allocates %d bytes", size)
	}

	scratch := slices.Clone(data)
	got.UnmarshalBinary(scratch)
	clear(scratch)
	checkPromise(t, &got, keys, 0.003, strangers)
}

func TestViewAtAnyAlignment(t *testing.T) {
	keys := splitmix.Keys(3, 500)
	testkit.EachTier(t, func(t *testing.T) {
		for offset := range 16 {
			data := saved(mustBuild(t, keys, Options{Family: families[offset%3], FalsePositiveRate: 0.02}))
			moved := testkit.Guarded[byte](t, len(data)+offset/2, true)[:len(data)]
			copy(moved, data)
			f, err := View(moved)
			if err != nil || &f.table.Solution()[0] != &moved[f.sections(f.version()).solution.at] {
				t.Fatalf("View = %v, %v, or it made a copy", f, err)
			}
			checkPromise(t, f, keys, 0.02, strangers[:2000])
			for _, key := range append(keys[:50:50], strangers[:500]...) {
				if MayContain(moved, key) != f.Contains(key) {
					t.Fatal("MayContain differs from Contains")
				}
			}
		}
	})
}

func TestDamage(t *testing.T) {
	before := mustBuild(t, strangers[:10], Options{})
	for _, name := range []string{"v1-empty.pleat", "v1-smash.pleat", "v1-homogeneous-retried.pleat", "v1-map-smash.pleat", "standard-1000.plt1", "v2-empty.pleat", "v2-fitted-small.pleat", "v2-lowercase.pleat", "v2-map-labels.pleat"} {
		good, want, other := readTestdata(t, name), aFilter, aMap
		if strings.Contains(name, "map") {
			want, other = other, want
		}
		check := func(data []byte, stream bool) {
			t.Helper()
			r := before.ribbon
			errs := []error{r.unmarshal(data, want)}
			if stream {
				_, err := readFrom(&r, bytes.NewReader(data), want.view)
				errs = append(errs, err)
			}
			for _, err := range errs {
				if !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrVersion) || !bytes.Equal(saved(&r), saved(before)) {
					t.Fatalf("%s as %x: error %v, or the receiver changed", name, data, err)
				}
			}
		}
		for n := range good {
			if check(good[:n], true); !MayContain(good[:n], 1) {
				t.Fatalf("%s cut to %d bytes answers no", name, n)
			}
		}
		flipped := testkit.Guarded[byte](t, len(good), true) // MayContain may answer anything, but must not read past it
		for bit := range 8 * len(good) {
			copy(flipped, good)
			flipped[bit/8] ^= 1 << (bit % 8)
			check(flipped, bit < 8*header2Len)
			for _, key := range strangers[:8] {
				MayContain(flipped, key)
			}
		}
		check(append(slices.Clone(good), 0), false)
		if _, err := other.view(good); !errors.Is(err, ErrType) || errors.Is(err, ErrCorrupt) {
			t.Errorf("%s as the other type: %v", name, err)
		}
	}

	newer := readTestdata(t, "v1-smash.pleat")
	newer[4] = 3
	if _, err := View(newer); !errors.Is(err, ErrVersion) || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("a newer version: %v", err)
	}
	for _, change := range [][2]byte{{5, 0x1E}, {5, 0xE3}, {39, 0x80}} { // the ribbon, the keys, and a field that is still free
		newer = readTestdata(t, "v2-fitted-small.pleat")
		newer[change[0]] = change[1]
		if _, err := View(newer); !errors.Is(err, ErrVersion) || slices.ContainsFunc(strangers[:50], func(key uint64) bool { return !MayContain(newer, key) }) {
			t.Errorf("an unknown kind: %v, or MayContain denies a key", err)
		}
	}
}

func TestFalseSizeCostsLittleMemory(t *testing.T) {
	data := append(readTestdata(t, "v1-homogeneous.pleat"), make([]byte, 100_000)...)
	binary.LittleEndian.PutUint32(data[16:], 30_000_000)
	var err error
	if size := allocated(func() { _, err = new(Filter).ReadFrom(bytes.NewReader(data)) }); size > 8*int64(len(data)) || !errors.Is(err, ErrCorrupt) {
		t.Errorf("%d bytes allocated for %d read; error %v", size, len(data), err)
	}
}

func checkLoadError(t *testing.T, err error) {
	if !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrVersion) && !errors.Is(err, ErrType) {
		t.Fatalf("untyped error %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	for _, g := range goldenFiles {
		f.Add(readTestdata(f, g.name), uint64(1))
	}
	for _, g := range goldenExactFiles {
		f.Add(readTestdata(f, g.name), uint64(1))
	}
	f.Add(readTestdata(f, "homogeneous-1000.plt1"), uint64(2))
	f.Add(readTestdata(f, "standard-1000.plt1"), uint64(3))
	f.Fuzz(func(t *testing.T, input []byte, key uint64) {
		MayContain(input, key)
		// Repair the length and the checksum, so that the fuzzer gets past them.
		size := len(input)
		if claimed, err := claimedSize(input); err == nil && claimed < 1<<16 && key%4 != 0 {
			size = int(claimed)
		}
		data := testkit.Guarded[byte](t, size, true)
		if copy(data, input); size >= overhead {
			body := data[:size-checksumLen]
			sum := checksum(body)
			if string(body[:4]) == plt1Magic {
				sum = fnv1a(body)
			}
			binary.LittleEndian.PutUint64(data[len(body):], sum)
		}

		checkFuzzedExact(t, data, key)
		for _, want := range []content{aFilter, aMap} {
			r, err := want.view(data)
			if err != nil {
				checkLoadError(t, err)
				continue
			}
			var again ribbon
			if _, err := readFrom(&again, bytes.NewReader(saved(&r)), want.view); err != nil || again.header != r.header || !slices.Equal((&Map{again}).Labels(), (&Map{r}).Labels()) || r.FalsePositiveRate() > 1 {
				t.Fatalf("%+v comes back as %+v, %v", r.header, again.header, err)
			}
			keys, values, found := splitmix.Keys(key, 19), make([]uint32, 19), make([]bool, 19)
			r.table.ProbeAll(keys, values, found)
			for i, key := range keys {
				if value, ok := again.table.Probe(key); value != values[i] || ok != found[i] || want == aFilter && ok != MayContain(data, key) {
					t.Fatalf("%+v: the ways to ask for %x disagree", r.header, key)
				}
			}
		}
	})
}
