package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/pleatfilter/ribbon/internal/keytext"
	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
)

// memberMemory is the most that an ExactBuilder takes for each member, which it cannot move to a file.
const memberMemory = 125

// writeExact saves the set that holds the inputs' keys, and none of the others.
func (b *build) writeExact(ctx context.Context, in *inputs) (built outcome, err error) {
	o, scratch := b.opts, b.opts.MaxMemory
	if b.memoryGiven && scratch > 0 {
		scratch = max(scratch/8, minMemory)
	}
	builder := pleat.NewExactBuilder(pleat.ExactOptions{Seed: o.Seed, KeyKind: o.KeyKind, Workers: o.Workers, MaxMemory: scratch})
	members := journal{tape: tape{dir: o.TempDir}}
	defer members.discard()
	err = b.readKeys(ctx, in, func(batch *lines.Batch) error {
		if most := max(o.MaxMemory-scratch, minMemory) / memberMemory; b.memoryGiven && scratch > 0 && b.keys > most {
			return fmt.Errorf("an exact set's members are held in memory, and --memory has room for only %s: raise it, or leave it out", humanize.Comma(most))
		}
		return cmp.Or(builder.AddMembers(batch.Keys), members.add(batch))
	})
	if err != nil {
		return built, err
	}
	err = b.read(ctx, b.others, func(batch *lines.Batch) error {
		built.others += int64(len(batch.Keys))
		return builder.AddOthers(batch.Keys)
	})
	if err != nil {
		return built, err
	}
	if built.others == 0 && b.output.holdsKeys() { // such a set takes every key for a member
		return built, fmt.Errorf("--others has no keys, so %v is left as it is; remove it first if that is right", b.output)
	}

	b.progress.begin("building", -1)
	set, err := builder.Build(ctx)
	if overlap := new(pleat.OverlapError); errors.As(err, &overlap) {
		err = cmp.Or(b.nameOverlap(ctx, in, &members, overlap.Key), err)
	}
	if err != nil {
		return built, err
	}
	built.Summary = pleat.Summary{Family: pleat.Fitted, Keys: int64(set.Len()), Size: int64(set.Size())}
	return built, b.output.save(ctx, func(w io.Writer) error {
		_, err := set.WriteTo(w)
		return err
	})
}

// nameOverlap gives the error of a key that is on both sides.
func (b *build) nameOverlap(ctx context.Context, in *inputs, members *journal, key uint64) (named error) {
	err := members.find(ctx, key, func(e entry) bool {
		named = fmt.Errorf("the key %s is both a member, at %s, and one of --others%s", e.key, e.place(in), b.findOther(ctx, key, e.key))
		return false
	})
	return cmp.Or(err, named)
}

// findOther says where a key is among the others, if they can be read again. They are too many for a journal.
func (b *build) findOther(ctx context.Context, key uint64, spelling string) (where string) {
	if len(b.others.regular) < len(b.others.list) || b.others.hasStdin {
		return ""
	}
	found := errors.New("found")
	b.others.read.Store(0)
	_ = b.read(ctx, b.others, func(batch *lines.Batch) error { // if this fails, the message only says less
		i := slices.Index(batch.Keys, key)
		if i < 0 {
			return nil
		}
		if where = ", at " + b.others.place(batch, i); keytext.Excerpt(batch.Key(i)) != spelling {
			where += " as " + keytext.Excerpt(batch.Key(i))
		}
		return found
	})
	return where
}
