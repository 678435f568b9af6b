package pleat

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pleatfilter/ribbon/internal/pipeline"
	"github.com/pleatfilter/ribbon/kernel"
)

// A part has four sections, which docs/cluster.md specifies. Each is followed by the XXH64 of
// the sections so far, so that a join can read only as far as it needs, and still check what it read.
const (
	headerSection = iota
	directorySection
	bendsSection
	solutionSection
)

const partMagic, partVersion = "PLEP", 1

// A partHeader is saved field by field, in little-endian order.
type partHeader struct {
	Magic   [4]byte
	Version uint32
	Plan    savedPlan

	Number, Shards uint32
	Blocks, Short  uint32
	Seed           uint64 // of the attempt that succeeded
	Distinct       int64
	ShortPlaces    uint64
}

// A savedPlan is all that the parts of one plan have in common.
type savedPlan struct {
	Seed, Rate, MaxBytes                 uint64
	Labels                               uint64 // their checksum
	Total                                Tally
	Parts, Shards                        uint32
	Buckets, Columns, ValueBits, KeyKind uint8
}

func (p *Plan) saved() savedPlan {
	r, s := &p.recipe, &p.shape
	return savedPlan{
		Seed: r.Seed, Rate: math.Float64bits(r.FalsePositiveRate), MaxBytes: uint64(r.MaxBytes),
		Labels: checksum(r.labels.bytes()), Total: p.total, Parts: uint32(p.parts), Shards: s.Shards,
		Buckets: s.Buckets, Columns: s.Columns, ValueBits: s.ValueBits, KeyKind: uint8(slices.Index(savedKeyKinds[:], r.KeyKind)),
	}
}

func (p *Plan) partHeader(number int, built pipeline.Outcome) partHeader {
	s := &built.Shape
	return partHeader{
		Magic: [4]byte([]byte(partMagic)), Version: partVersion, Plan: p.saved(), Number: uint32(number), Shards: s.Shards,
		Blocks: s.Blocks, Short: s.Short, Seed: s.Seed, Distinct: built.Keys, ShortPlaces: built.ShortPlaces,
	}
}

// sizes gives the length of each section. The bends lack the 0 that ends a whole ribbon's.
func (h *partHeader) sizes() [solutionSection + 1]int64 {
	shape := kernel.Shape{Kind: kernel.Fitted, Blocks: h.Blocks, Short: h.Short, Columns: h.Plan.Columns}
	sizes := [...]int64{
		headerSection:    int64(binary.Size(h)),
		directorySection: 4 * (int64(h.Shards) + 1),
		bendsSection:     int64(h.Shards) * int64(h.Plan.Buckets),
		solutionSection:  int64(shape.Size()),
	}
	if h.Shards == 0 {
		sizes[directorySection] = 0
	}
	return sizes
}

// writePart writes a part. It reads as much of each section as h says.
func (h *partHeader) writePart(w io.Writer, directory, bends, solution io.Reader) error {
	head, err := binary.Append(nil, binary.LittleEndian, h)
	if err != nil {
		return err
	}
	digest, sizes := xxhash.New(), h.sizes()
	for i, from := range []io.Reader{bytes.NewReader(head), directory, bends, solution} {
		if _, err := io.CopyN(io.MultiWriter(w, digest), from, sizes[i]); err != nil {
			return err
		}
		if err := binary.Write(w, binary.LittleEndian, digest.Sum64()); err != nil {
			return err
		}
	}
	return nil
}

// A partReader reads a part, a section at a time. Its errors name the part.
type partReader struct {
	name   string
	file   io.ReadCloser
	header partHeader
	digest *xxhash.Digest

	section int
	left    int64 // of the section
}

// readPart opens a part, checks all that comes before a section, and gives a reader of that section.
func readPart(name string, open func(string) (io.ReadCloser, error), section int) (*partReader, error) {
	file, err := open(name)
	if err != nil {
		return nil, fmt.Errorf("pleat: opening part %s: %w", name, err)
	}
	r := &partReader{name: name, file: file, digest: xxhash.New()}
	for err = r.readHeader(); err == nil && r.section < section; {
		r.section++
		if r.left = r.header.sizes()[r.section]; r.left == 0 {
			err = r.endSection()
		} else if r.section < section {
			_, err = io.Copy(io.Discard, r)
		}
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return r, nil
}

func (r *partReader) readHeader() error {
	h := &r.header
	switch err := binary.Read(io.TeeReader(r.file, r.digest), binary.LittleEndian, h); {
	case err != nil:
		return r.failure(err)
	case string(h.Magic[:]) != partMagic:
		return r.damaged(fmt.Sprintf("it begins with %q, and a part with %q", h.Magic, partMagic))
	case h.Version != partVersion:
		return wrapf(ErrPart, "%s has version %d, and this release reads %d", r.name, h.Version, partVersion)
	}
	return r.endSection()
}

// Read verifies the section's checksum as it gives the last bytes, since a caller that knows the length never reads to EOF.
func (r *partReader) Read(b []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := io.ReadFull(r.file, b[:min(int64(len(b)), r.left)])
	if err != nil {
		return 0, r.failure(err)
	}
	r.digest.Write(b[:n])
	if r.left -= int64(n); r.left == 0 {
		if err := r.endSection(); err != nil {
			return 0, err
		}
	}
	return n, nil
}

// endSection reads a checksum, and after the last one the end of the file.
func (r *partReader) endSection() error {
	var sum uint64
	if err := binary.Read(r.file, binary.LittleEndian, &sum); err != nil {
		return r.failure(err)
	}
	if sum != r.digest.Sum64() {
		return r.damaged("a checksum does not match")
	}
	if r.section < solutionSection {
		return nil
	}
	switch _, err := io.ReadFull(r.file, make([]byte, 1)); err {
	case io.EOF:
		return nil
	case nil:
		return r.damaged("there are bytes after its end")
	default:
		return r.failure(err)
	}
}

func (r *partReader) failure(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return r.damaged("it is cut short")
	}
	return fmt.Errorf("pleat: reading part %s: %w", r.name, err)
}

func (r *partReader) damaged(cause string) error {
	return wrapf(ErrPart, "%s is damaged: %s", r.name, cause)
}
