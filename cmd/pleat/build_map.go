package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/pleatfilter/ribbon/internal/keytext"
	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
)

// A mapBuild reads all its input before it gives the library a key, since the last line may turn every value into a label.
type mapBuild struct {
	*build
	values     valueSet
	pairs      tape // a key and a code for each entry of the journal
	journal    journal
	why        string // values are labels: the first that is no number
	numberLike bool   // that one is, as 1.0 and -1 are
}

const pairLen = 16

// writeMap saves the map from the inputs' keys to their values.
func (b *build) writeMap(ctx context.Context, in *inputs) (built outcome, err error) {
	if b.opts.Family == pleat.Homogeneous {
		return built, errors.New("a map cannot be homogeneous: give --family fitted or standard")
	}
	m := mapBuild{build: b, pairs: tape{dir: b.opts.TempDir}, journal: journal{tape: tape{dir: b.opts.TempDir}}}
	defer m.pairs.discard()
	defer m.journal.discard()
	m.values = valueSet{labels: map[string]code{}, maxMemory: math.MaxInt64}
	if b.opts.MaxMemory > 0 {
		m.values.maxMemory = b.opts.MaxMemory / 2
	}

	err = b.readKeys(ctx, in, func(batch *lines.Batch) error { return m.add(in, batch) })
	if err == nil {
		err = m.settleValues(ctx)
	}
	if errors.Is(err, errManyLabels) {
		return built, fmt.Errorf("the values are labels, since %s, and more than %s different ones do not fit in half of --memory",
			m.why, humanize.Comma(int64(len(m.values.labels))))
	}
	if err != nil {
		return built, err
	}
	opts, err := m.options()
	if err != nil {
		return built, err
	}
	built, err = m.write(ctx, opts)
	if conflict := new(pleat.ConflictError); errors.As(err, &conflict) {
		err = cmp.Or(m.nameConflict(ctx, in, conflict.Key), err)
	}
	return built, err
}

func (m *mapBuild) add(in *inputs, batch *lines.Batch) error {
	for i, key := range batch.Keys {
		c, err := m.values.codeOf(batch.Value(i))
		if m.why == "" && (c >= firstLabel || err != nil) {
			m.why = in.place(batch, i) + " has " + keytext.Excerpt(batch.Value(i))
			m.numberLike = numberLike.Match(batch.Value(i))
		}
		if err != nil {
			return err
		}
		m.pairs.latest = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(m.pairs.latest, key), uint64(c))
	}
	return cmp.Or(m.pairs.trim(), m.journal.add(batch))
}

// replay gives use all the pairs, some at a time.
func (m *mapBuild) replay(ctx context.Context, use func(keys []uint64, codes []code) error) error {
	const most = 2048
	r, data, keys, codes := m.pairs.reader(), make([]byte, most*pairLen), make([]uint64, most), make([]code, most)
	for left := m.keys; left > 0; left -= most {
		n := min(left, most)
		if _, err := io.ReadFull(r, data[:n*pairLen]); err != nil {
			return err
		}
		for i := range n {
			keys[i], codes[i] = binary.LittleEndian.Uint64(data[i*pairLen:]), code(binary.LittleEndian.Uint64(data[i*pairLen+8:]))
		}
		if err := cmp.Or(ctx.Err(), use(keys[:n], codes[:n])); err != nil {
			return err
		}
	}
	return nil
}

func (m *mapBuild) settleValues(ctx context.Context) error {
	if m.values.hasNumbers && len(m.values.labels) > 0 {
		err := m.replay(ctx, func(_ []uint64, codes []code) (err error) {
			for i := 0; i < len(codes) && err == nil; i++ {
				_, err = m.values.asLabel(codes[i])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	m.values.settle()
	return nil
}

func (m *mapBuild) options() (pleat.MapOptions, error) {
	o, rate := m.opts, cmp.Or(m.opts.FalsePositiveRate, defaultRate)
	valueBits, checkBits := m.values.bits(), 0
	for math.Ldexp(1, -checkBits) > rate {
		checkBits++
	}
	if spare := 32 - valueBits; checkBits > spare {
		advice := fmt.Sprintf("give --rate 1/%d or more", uint32(1)<<spare)
		if spare == 0 {
			advice = "give --rate 1, with which every stranger gets a value"
		}
		return pleat.MapOptions{}, fmt.Errorf("the values take %d bits and the rate %d, and a map has 32 in all: %s", valueBits, checkBits, advice)
	}
	if o.MaxMemory > 0 {
		o.MaxMemory = max(o.MaxMemory-m.values.memory, minMemory)
	}
	return pleat.MapOptions{
		ValueBits: valueBits, CheckBits: checkBits, Labels: m.values.sorted, Family: o.Family, Seed: o.Seed, KeyKind: o.KeyKind,
		Workers: o.Workers, MaxMemory: o.MaxMemory, TempDir: o.TempDir, Progress: o.Progress,
	}, nil
}

func (m *mapBuild) write(ctx context.Context, opts pleat.MapOptions) (built outcome, err error) {
	builder := pleat.NewMapBuilder(opts)
	defer builder.Reset()
	var values []uint32
	err = m.replay(ctx, func(keys []uint64, codes []code) error {
		values = values[:0]
		for _, c := range codes {
			values = append(values, m.values.value(c))
		}
		return builder.AddBatch(keys, values)
	})
	if err != nil {
		return built, err
	}
	built, err = m.saveBuilt(ctx, builder.BuildTo)
	if built.values = fmt.Sprintf("numbers of %s", plural(opts.ValueBits, "bit")); opts.Labels != nil {
		built.values = plural(len(opts.Labels), "label")
	}
	if m.values.hasNumbers || m.numberLike {
		built.mixed = m.why
	}
	return built, err
}

// nameConflict gives the error of a key that has two values, with the first line of each.
func (m *mapBuild) nameConflict(ctx context.Context, in *inputs, key uint64) error {
	var entries []entry
	var values []uint32
	pairs, next := m.pairs.reader(), int64(0)
	var pairErr error
	err := m.journal.find(ctx, key, func(e entry) bool {
		var c code
		if c, pairErr = codeAfter(pairs, e.index-next); pairErr != nil {
			return false
		}
		if next = e.index + 1; !slices.Contains(values, m.values.value(c)) {
			entries, values = append(entries, e), append(values, m.values.value(c))
		}
		return len(entries) < 2
	})
	if err = cmp.Or(err, pairErr); err != nil || len(entries) < 2 {
		return err
	}
	name := entries[0].key
	if entries[1].key != name {
		name += ", or " + entries[1].key + ","
	}
	return fmt.Errorf("the key %s has two values: %s at %s, and %s at %s",
		name, m.values.show(values[0]), entries[0].place(in), m.values.show(values[1]), entries[1].place(in))
}

// codeAfter skips some pairs, and gives the code of the next.
func codeAfter(pairs *bufio.Reader, skipped int64) (code, error) {
	var pair [pairLen]byte
	_, err := io.CopyN(io.Discard, pairs, skipped*pairLen)
	if err == nil {
		_, err = io.ReadFull(pairs, pair[:])
	}
	return code(binary.LittleEndian.Uint64(pair[8:])), err
}
