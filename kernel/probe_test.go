package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pleatfilter/ribbon/internal/splitmix"
	"github.com/pleatfilter/ribbon/internal/testkit"
)

// keyStartingAt gives a key whose equation has a start.
func keyStartingAt(r *rand.Rand, shape Shape, start uint64) uint64 {
	rule := shape.Rule()
	lo, hi := rule.HashRange(start, start+1)
	h := lo + 1 + r.Uint64N(hi-lo-1)
	if shape.Kind != RocksDB {
		return testkit.KeyWithHash(h) - shape.Seed
	}
	inverse := uint64(1)
	for range 6 { // Newton's method doubles the good bits
		inverse *= 2 - rocksDBFactor*inverse
	}
	return h*inverse ^ shape.Seed
}

// makeMember changes the solution at a key's start so that its equation holds.
func makeMember(r *rand.Rand, shape Shape, solution []byte, key uint64) {
	rule := shape.Rule()
	e := rule.Equation(rule.Hash(key), 0)
	row := plainRowOf(e).coefficients
	for j := int(shape.ValueBits); j < plainColumns(shape, e.Start); j++ {
		wrong := byte(e.Result >> j & 1)
		for k := range row.BitLen() {
			at := plainBit(shape, e.Start+uint64(k), j)
			wrong ^= solution[at/8] >> (at % 8) & byte(row.Bit(k))
		}
		// Some keys miss by a single column.
		if r.IntN(2*int(shape.Columns)) == 0 {
			wrong ^= 1
		}
		at := plainBit(shape, e.Start, j)
		solution[at/8] ^= wrong << (at % 8)
	}
}

// checkProbes holds single and batched probes of keys at some starts against the plain ribbon.
func checkProbes(t *testing.T, r *rand.Rand, shape Shape, solution []byte, starts []uint64, atEnd bool) {
	t.Helper()
	n := len(starts)
	keys := testkit.Guarded[uint64](t, n, atEnd)
	slices.Sort(starts)
	for i := n - 1; i >= 0; i-- { // a change does not reach the keys that start later
		keys[i] = keyStartingAt(r, shape, starts[i])
		makeMember(r, shape, solution, keys[i])
	}
	r.Shuffle(n, func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })

	var table Table
	if !table.Reset(shape, solution) {
		t.Fatalf("%+v is refused", shape)
	}
	values, found, foundAlone := testkit.Guarded[uint32](t, n, atEnd), testkit.Guarded[bool](t, n, atEnd), make([]bool, n)
	table.ProbeAll(keys, values, found)
	table.ProbeAll(keys, nil, foundAlone)
	for i, key := range keys {
		want, wantOK := plainProbe(shape, solution, key)
		if got, ok := table.Probe(key); got != want || ok != wantOK {
			t.Fatalf("%+v: Probe(%x) = %d, %v; want %d, %v", shape, key, got, ok, want, wantOK)
		}
		if values[i] != want || found[i] != wantOK || foundAlone[i] != wantOK {
			t.Fatalf("%+v: key %d of %d = %d, %v, %v; want %d, %v", shape, i, n, values[i], found[i], foundAlone[i], want, wantOK)
		}
	}
}

func TestProbeEveryLengthAndColumnCount(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(5, 5))
		for n := range 258 {
			for _, kind := range kinds {
				shape := randomShape(r, kind, 1+r.Uint32N(12), uint8(n%(MaxColumns+1)))
				if testing.Short() && n > 2*MaxColumns && kind != kinds[n%4] {
					continue
				}
				// The slice is flush at one end, and at any alignment at the other.
				atEnd, slack := r.IntN(2) == 0, r.IntN(2)*r.IntN(8)
				solution := testkit.Guarded[byte](t, int(shape.Size())+slack, atEnd)[slack:]
				for i := range solution {
					solution[i] = byte(r.Uint32())
				}
				starts := make([]uint64, n)
				for i := range starts {
					starts[i] = r.Uint64N(shape.Starts())
				}
				copy(starts, []uint64{0, shape.Starts() - 1, max(shape.Starts(), 2) - 2})
				checkProbes(t, r, shape, solution, starts, atEnd)
			}
		}
	})
}

func TestProbeLongBatch(t *testing.T) {
	testkit.EachTier(t, func(t *testing.T) {
		for _, shape := range []Shape{{Blocks: 40000, Columns: 1}, {Blocks: 4000, Columns: 6, ValueBits: 5, Kind: Standard}} {
			solution, keys := make([]byte, shape.Size()), splitmix.Keys(6, batchBytes/64+77)
			rand.NewChaCha8([32]byte{6}).Read(solution)
			var table Table
			table.Reset(shape, solution)
			values, found := make([]uint32, len(keys)), make([]bool, len(keys))
			table.ProbeAll(keys, values, found)
			for i, key := range keys {
				if want, ok := plainProbe(shape, solution, key); values[i] != want || found[i] != ok {
					t.Fatalf("%+v: key %d = %d, %v; want %d, %v", shape, i, values[i], found[i], want, ok)
				}
			}
		}
	})
}

func TestHugeTables(t *testing.T) {
	if math.MaxInt < 1<<40 {
		t.Skip("a slice cannot hold them on this platform")
	}
	testkit.EachTier(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(7, 7))
		for _, kind := range kinds {
			// Just inside what the vector loops take, at 16 GiB; and well beyond.
			for slots, columns := range map[uint64]uint8{1<<32 - 256: 32, 5 << 32: 7} {
				shape := Shape{Blocks: uint32(slots / uint64(kind.Width())), Short: 12345, Columns: columns, Kind: kind}
				starts := []uint64{0, shape.Starts() - 1}
				for range 62 {
					starts = append(starts, r.Uint64N(shape.Starts()))
				}
				solution := testkit.Sparse(t, int(shape.Size()))
				for _, start := range starts {
					at := plainBit(shape, start, 0) / 8
					rand.NewChaCha8([32]byte{byte(start)}).Read(solution[at:min(at+1024, shape.Size())])
				}
				checkProbes(t, r, shape, solution, starts, true)
				checkLastWindow(t, r, shape, solution)
			}
		}
	})
}

// checkLastWindow builds the last slots of a huge ribbon, and finds their keys.
func checkLastWindow(t *testing.T, r *rand.Rand, shape Shape, solution []byte) {
	const slots = 1024
	base, rule := shape.Slots()-slots, shape.Rule()
	keys, hashes := make([]uint64, 600), make([]uint64, 600)
	for i := range keys {
		keys[i] = keyStartingAt(r, shape, base+r.Uint64N(shape.Starts()-base))
	}
	rule.HashAll(hashes, keys)
	var b Band
	var s Solver
	var table Table
	rows := make([]uint64, slots*shape.Kind.RowWords())
	b.Reset(rule, rows, base, nil)
	b.Add(hashes, nil, nil)
	b.Flush()
	s.Reset(shape, 0)
	s.Solve(solution, rows)
	table.Reset(shape, solution)
	found := make([]bool, len(keys))
	if table.ProbeAll(keys, nil, found); slices.Contains(found, false) {
		t.Fatalf("%+v: a key of the last window is missing", shape)
	}
}

func TestBadArguments(t *testing.T) {
	shape := Shape{Blocks: 2, Columns: 7}
	var table Table
	if table.Reset(shape, make([]byte, shape.Size()-1)) || table.Reset(Shape{Blocks: 1, Columns: 33}, make([]byte, 8*33)) {
		t.Error("Reset takes a wrong size or an invalid shape")
	}
	if _, ok := table.Probe(0); ok {
		t.Error("the zero Table has a key")
	}
	rule, keys, solver := shape.Rule(), make([]uint64, 16), new(Solver)
	solver.Reset(shape, 0)
	for name, call := range map[string]func(){
		"short hashes":   func() { rule.HashAll(make([]uint64, 15, 16), keys) },
		"short output":   func() { table.ProbeAll(keys, nil, make([]bool, 15, 16)) },
		"short solution": func() { solver.Solve(make([]byte, shape.Size()-1), make([]uint64, 128)) },
		"too many rows":  func() { solver.Solve(make([]byte, shape.Size()), make([]uint64, 192)) },
		"no rows":        func() { new(Band).Reset(rule, nil, 0, nil) },
		"short values": func() {
			var b Band
			b.Reset(rule, make([]uint64, 128), 0, nil)
			b.Add(keys, make([]uint32, 15, 16), nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
