package pleatbeam

import (
	"context"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/pleatfilter/ribbon/pleat"
)

func init() {
	registerFast(func(f *packKeysFn) any { return f.ProcessElement })
	register.Function3x1(new(packKeysFn).ProcessElement)
	registerFast(func(f *packPairsFn) any { return f.ProcessElement })
	register.Function4x1(new(packPairsFn).ProcessElement)
	register.Emitter2[int, []byte]()
	register.Iter1[[]byte]()
}

// A run is some entries of one part, end to end. An entry is a key in 8 bytes,
// and for a map a value in 4 more, in little-endian order.
type (
	emitRun = func(part int, run []byte)
	nextRun = func(run *[]byte) bool
)

const keySize, valueSize = 8, 4

// A packer shares packMemory among its parts' runs, but keeps each within these lengths. Shorter runs would be slow to shuffle.
const packMemory, shortestRun, longestRun = 8 << 20, 2 << 10, 64 << 10

// A packer sorts entries into a run for each part, and emits those that are full.
type packer struct {
	Job job

	plan    *pleat.Plan
	open    [][]byte
	runSize int
}

// begin drops whatever a failed bundle left.
func (p *packer) begin(plan *pleat.Plan) {
	p.plan, p.open = plan, make([][]byte, plan.Parts())
	p.runSize = min(max(packMemory/plan.Parts(), shortestRun), longestRun)
}

func (p *packer) add(ctx context.Context, key uint64, value uint32, emit emitRun) {
	part := p.plan.PartOf(key)
	run := binary.LittleEndian.AppendUint64(p.open[part], key)
	if p.Job.IsMap {
		run = binary.LittleEndian.AppendUint32(run, value)
	}
	if p.open[part] = run; len(run) >= p.runSize {
		send(ctx, part, run, emit)
		p.open[part] = make([]byte, 0, len(run)) // the runner may keep the run that was sent
	}
}

func (p *packer) StartBundle(context.Context, emitRun) error {
	plan, err := p.Job.plan()
	if err == nil {
		p.begin(plan)
	}
	return err
}

func (p *packer) FinishBundle(ctx context.Context, emit emitRun) {
	for part, run := range p.open {
		if len(run) > 0 {
			send(ctx, part, run, emit)
		}
	}
	p.open = nil
}

func send(ctx context.Context, part int, run []byte, emit emitRun) {
	shuffledCounter.Inc(ctx, int64(len(run)))
	emit(part, run)
}

// unpack visits the keys of each run, with their values for a map. The slices are reused.
func (j *job) unpack(next nextRun, visit func(keys []uint64, values []uint32) error) error {
	var keys []uint64
	var values []uint32
	for run := []byte(nil); next(&run); {
		for keys, values = slices.Grow(keys[:0], len(run)/keySize), values[:0]; len(run) > 0; {
			if keys, run = append(keys, binary.LittleEndian.Uint64(run)), run[keySize:]; j.IsMap {
				values, run = append(values, binary.LittleEndian.Uint32(run)), run[valueSize:]
			}
		}
		if err := visit(keys, values); err != nil {
			return err
		}
	}
	return nil
}

type packKeysFn struct{ packer }

func (f *packKeysFn) ProcessElement(ctx context.Context, element beam.T, emit emitRun) error {
	if keys, ok := element.([]uint64); ok {
		for _, key := range keys {
			f.add(ctx, key, 0, emit)
		}
		return nil
	}
	key, err := keyOf(f.Job.Filter.KeyKind, element)
	if err == nil {
		f.add(ctx, key, 0, emit)
	}
	return err
}

type packPairsFn struct{ packer }

func (f *packPairsFn) ProcessElement(ctx context.Context, k beam.X, v beam.Y, emit emitRun) error {
	// The part would refuse a bad value too, but by then only the key's hash is known.
	value, opts := integerOf(reflect.ValueOf(v)), &f.Job.Map
	switch labels := uint64(len(opts.Labels)); {
	case labels > 0 && value >= labels:
		return fmt.Errorf("%w: key %s has the value %v, which has no label among the %d Labels", pleat.ErrValue, quoteKey(k), v, labels)
	case labels == 0 && value>>opts.ValueBits != 0:
		return fmt.Errorf("%w: key %s has the value %v, which does not fit in %d ValueBits", pleat.ErrValue, quoteKey(k), v, opts.ValueBits)
	}
	key, err := keyOf(opts.KeyKind, k)
	if err == nil {
		f.add(ctx, key, uint32(value), emit)
	}
	return err
}
