package pleat

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"

	"github.com/pleatfilter/ribbon/internal/pipeline"
)

// Join writes the filter or map that all the parts of a counted plan make up. It takes
// their names in any order, and opens each three times, one at a time. It holds only the
// directory of shards, which is 4 bytes for about 16,000 keys.
//
// A part that is missing, repeated, damaged or of another plan is an [ErrPart] that names it. Join may find damage only
// after it has written some bytes to w. No loader accepts those, but do not replace an old file until Join has succeeded.
func (p *Plan) Join(ctx context.Context, w io.Writer, names []string, open func(name string) (io.ReadCloser, error)) (Summary, error) {
	if !p.counted {
		return Summary{}, errUncounted
	}
	parts, own := make([]*foundPart, p.parts), p.saved()
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return Summary{}, err
		}
		part, err := own.findPart(name, open)
		if err != nil {
			return Summary{}, err
		}
		if twin := parts[part.Number]; twin != nil {
			return Summary{}, wrapf(ErrPart, "part %d is repeated, in %s and %s", part.Number, twin.name, name)
		}
		parts[part.Number] = part
	}
	whole, directory, err := p.combine(parts)
	if err != nil {
		return Summary{}, err
	}

	solution := &joinedSection{section: solutionSection, parts: parts, open: open}
	bends := &joinedSection{section: bendsSection, parts: parts, open: open}
	defer solution.close()
	defer bends.close()
	if w = (cancellable{ctx, w}); whole.shape.Blocks == 0 {
		if _, err = io.Copy(io.Discard, solution); err == nil { // empty, but it may be damaged
			_, err = whole.WriteTo(w)
		}
	} else {
		lastBend := bytes.NewReader([]byte{0})
		err = whole.writeFitted(w, solution, bytes.NewReader(directory), io.MultiReader(bends, lastBend), whole.labels)
	}
	if err != nil {
		return Summary{}, err
	}
	return whole.summary(), nil
}

// A foundPart is what a join keeps of a part.
type foundPart struct {
	name string
	partHeader
	directory []byte
}

// findPart reads a part's header and directory, if it is of this plan.
func (own savedPlan) findPart(name string, open func(string) (io.ReadCloser, error)) (*foundPart, error) {
	r, err := readPart(name, open, directorySection)
	if err != nil {
		return nil, err
	}
	defer r.file.Close()
	switch h := &r.header; {
	case h.Plan.Total != own.Total && h.Plan.Seed == own.Seed: // the digest depends on the seed
		return nil, wrapf(ErrPart, "%s is of a plan for other keys", name)
	case h.Plan != own:
		return nil, wrapf(ErrPart, "%s is of a plan with other options, or another number of parts", name)
	case h.Number >= own.Parts || h.Shards != own.Shards/own.Parts:
		return nil, r.damaged("its header's fields are out of range")
	}
	part := &foundPart{name, r.header, make([]byte, r.left)}
	_, err = io.ReadFull(r, part.directory)
	return part, err
}

// combine adds up the parts' headers and directories. The ribbon that it gives has a header and labels, but no solution.
func (p *Plan) combine(parts []*foundPart) (whole ribbon, directory []byte, err error) {
	sum := pipeline.Outcome{Shape: p.shape}
	sum.Shape.Blocks, sum.Shape.Short = 0, 0
	directory = make([]byte, 4, 4*(int(p.shape.Shards)+1))
	for number, part := range parts {
		if part == nil {
			return whole, nil, wrapf(ErrPart, "part %d is missing, of the parts 0 to %d", number, p.parts-1)
		}
		for at := 4; at < len(part.directory); at += 4 {
			directory = binary.LittleEndian.AppendUint32(directory, sum.Shape.Blocks+binary.LittleEndian.Uint32(part.directory[at:]))
		}
		part.directory = nil
		sum.Shape.Seed = part.Seed
		sum.Shape.Blocks += part.Blocks
		sum.Shape.Short += part.Short
		sum.Keys += part.Distinct
		sum.ShortPlaces += part.ShortPlaces
	}
	switch err := p.checkDistinct(sum.Keys); {
	case err != nil:
		return whole, nil, err
	case sum.Keys == 0:
		whole.shape = p.shape
	case sum.Shape.Size() > p.recipe.shardTrial(p.shape).MaxSize:
		return whole, nil, errFirstSeed
	default:
		sum.Rate = pipeline.FittedRate(&sum.Shape, sum.ShortPlaces)
		whole = (&search{recipe: p.recipe, Outcome: sum}).result(sum.Keys)
	}
	whole.keyKind = p.recipe.KeyKind
	whole.setLabels(p.recipe.labels)
	return whole, directory, nil
}

// A joinedSection reads one section of each part in turn.
type joinedSection struct {
	section int
	parts   []*foundPart // still to be opened
	open    func(string) (io.ReadCloser, error)
	current *partReader
}

func (j *joinedSection) Read(b []byte) (n int, err error) {
	for j.current == nil || j.current.left == 0 {
		if j.close(); len(j.parts) == 0 {
			return 0, io.EOF
		}
		part := j.parts[0]
		if j.current, err = readPart(part.name, j.open, j.section); err != nil {
			return 0, err
		}
		if j.parts = j.parts[1:]; j.current.header != part.partHeader {
			return 0, wrapf(ErrPart, "%s changed during the join", part.name)
		}
	}
	if n, err = j.current.Read(b); j.current.left == 0 {
		j.close()
	}
	return n, err
}

func (j *joinedSection) close() {
	if j.current != nil {
		j.current.file.Close()
		j.current = nil
	}
}
