package pleat

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pleatfilter/ribbon/kernel"
)

// The saved form, which docs/file-format.md specifies. Integers are little-endian.
//
//	 0  4  "PLEA"
//	 4  1  version
//	 5  1  number of the ribbon's kind, plus 16 times that of the KeyKind
//	 6  1  columns
//	 7  1  value bits; 0 in a filter
//	 8  8  seed
//	16  4  blocks; 0 in the empty set
//	20  4  blocks that keep one column fewer
//	24  6  distinct keys
//	30  2  false-positive rate; see packedRate
//
// Version 1 goes on with the segments, and ends with the XXH64 of all before that.
// Version 2 is written only for what version 1 cannot hold, and goes on:
//
//	32  3  shards
//	35  1  buckets in a shard
//	36  4  bytes of labels; 0 unless it is a map
//	40 24  the directory and then the bends, as far as each fits here whole, and then zeros
//	64     the segments
//	       the directory and the bends that did not fit
//	       the labels; see labelList
//	    8  XXH64 of all before it
const (
	magic         = "PLEA"
	newestVersion = 2

	headerLen   = 32 // in version 1, and in PLT1
	fieldsLen   = 40 // says how long a saved form of any version is, and none is shorter
	header2Len  = 64
	checksumLen = 8 // also in PLT1
	overhead    = headerLen + checksumLen
)

// savedKinds has the kinds of ribbon by their numbers in a file. Version 1 has the first three. The next number is exactKind.
var savedKinds = [...]kernel.Kind{0: kernel.Homogeneous, 1: kernel.Standard, 2: kernel.Smash, 3: kernel.Fitted}

// savedKeyKinds is the same for the kinds of key. Version 1 has the first four.
var savedKeyKinds = [...]KeyKind{0: 0, 1: Integers, 2: Text, 3: Hex, 4: Lowercase}

const version1Kinds, version1KeyKinds = 3, 4

type header struct {
	shape   kernel.Shape
	keys    int64
	rate    packedRate
	keyKind KeyKind

	labelBytes uint32
}

// A packedRate is bits 15 to 30 of a float32, which is within 0.2% and exact for powers of two.
type packedRate uint16

func packRate(rate float64) packedRate {
	return packedRate((math.Float32bits(float32(rate)) + 1<<14) >> 15)
}

func (p packedRate) rate() float64 { return float64(math.Float32frombits(uint32(p) << 15)) }

// kindNumbers gives the numbers that a file has for the kinds of ribbon and of key.
func (h *header) kindNumbers() (kind, keyKind byte) {
	return byte(slices.Index(savedKinds[:], h.shape.Kind)), byte(slices.Index(savedKeyKinds[:], h.keyKind))
}

// version is the oldest that can hold h.
func (h *header) version() byte {
	if kind, keyKind := h.kindNumbers(); kind < version1Kinds && keyKind < version1KeyKinds && h.labelBytes == 0 {
		return 1
	}
	return 2
}

// A section is a part of a saved form.
type section struct{ at, size uint64 }

func (s section) of(data []byte) []byte { return data[s.at:][:s.size] }

// leads reports whether the section is in the header.
func (s section) leads() bool { return s.at < header2Len }

// sections says where the parts of a saved form are.
type sections struct {
	solution, directory, bends, labels section
	size                               uint64 // of the whole
}

func (h *header) sections(version byte) (s sections) {
	if s.solution = (section{headerLen, h.shape.Size()}); version == 1 {
		s.size = overhead + s.solution.size
		return s
	}
	if s.solution.at = header2Len; h.shape.Blocks > 0 {
		s.directory.size, s.bends.size = h.shape.IndexSizes()
	}
	s.directory.at, s.bends.at, s.labels.at = placeIndex(s.solution.size, s.directory.size, s.bends.size)
	s.labels.size = uint64(h.labelBytes)
	s.size = s.labels.at + s.labels.size + checksumLen
	return s
}

// placeIndex gives where version 2 has the parts of an index of some sizes, and where the last part after the header ends.
// Those that fit are in the header, since small filters would otherwise waste the room that aligns the segments.
func placeIndex(solution, directory, bends uint64) (directoryAt, bendsAt, end uint64) {
	switch end = header2Len + solution; {
	case fieldsLen+directory+bends <= header2Len:
		return fieldsLen, fieldsLen + directory, end
	case fieldsLen+directory <= header2Len:
		return fieldsLen, end, end + bends
	}
	return end, end + directory, end + directory + bends
}

// savedSize is the length of what this release writes for h.
func (h *header) savedSize() uint64 { return h.sections(h.version()).size }

// appendTo appends all that comes before the solution. It needs only those parts of the index that lead.
func (h *header) appendTo(b []byte, index kernel.Index) []byte {
	kind, keyKind := h.kindNumbers()
	b = append(b, magic...)
	b = append(b, h.version(), kind|keyKind<<4, h.shape.Columns, h.shape.ValueBits)
	b = binary.LittleEndian.AppendUint64(b, h.shape.Seed)
	b = binary.LittleEndian.AppendUint32(b, h.shape.Blocks)
	b = binary.LittleEndian.AppendUint32(b, h.shape.Short)
	b = binary.LittleEndian.AppendUint64(b, uint64(h.keys)|uint64(h.rate)<<48)
	if h.version() == 1 {
		return b
	}
	var rest [header2Len - headerLen]byte
	binary.LittleEndian.PutUint32(rest[:], h.shape.Shards|uint32(h.shape.Buckets)<<24)
	binary.LittleEndian.PutUint32(rest[4:], h.labelBytes)
	s := h.sections(2)
	if s.directory.leads() {
		copy(rest[s.directory.at-headerLen:], index.Directory)
	}
	if s.bends.leads() {
		copy(rest[s.bends.at-headerLen:], index.Bends)
	}
	return append(b, rest[:]...)
}

// A verdict is what decoding makes of a header.
type verdict uint8

const (
	readable verdict = iota
	outOfRange
	unknownKind // or some other field that a later release may give a meaning
)

// isKnown reports whether this release knows all that a header of version 2 has.
func isKnown(b *[fieldsLen]byte) bool {
	return int(b[5]&15) < len(savedKinds) && int(b[5]>>4) < len(savedKeyKinds) && (binary.LittleEndian.Uint32(b[36:]) == 0 || b[7] > 0)
}

func decodeSeedAndBlocks(b *[fieldsLen]byte) (seed uint64, blocks, short uint32) {
	return binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint32(b[16:]), binary.LittleEndian.Uint32(b[20:])
}

func decodeShards(b *[fieldsLen]byte) (shards uint32, buckets uint8) {
	return binary.LittleEndian.Uint32(b[32:]) & (1<<24 - 1), b[35]
}

// decode reads a header of version 1 or 2, or of PLT1, and gives that version, or 1.
func (h *header) decode(b *[fieldsLen]byte) (version byte, _ verdict) {
	if string(b[:4]) == plt1Magic && h.decodePLT1(b) {
		return 1, readable
	}
	kind, keyKind := int(b[5]&15), int(b[5]>>4)
	switch version = b[4]; {
	case string(b[:4]) != magic || version == 0 || version > newestVersion:
		return version, outOfRange
	case version == 1 && (kind >= version1Kinds || keyKind >= version1KeyKinds):
		return version, outOfRange
	case version > 1 && !isKnown(b):
		return version, unknownKind
	}
	s := &h.shape
	s.Kind, s.Columns, s.ValueBits = savedKinds[kind], b[6], b[7]
	if s.Seed, s.Blocks, s.Short = decodeSeedAndBlocks(b); version > 1 {
		s.Shards, s.Buckets = decodeShards(b)
		h.labelBytes = binary.LittleEndian.Uint32(b[36:])
	}
	last := binary.LittleEndian.Uint64(b[24:])
	h.keys, h.rate, h.keyKind = int64(last&(1<<48-1)), packedRate(last>>48), savedKeyKinds[keyKind]
	if !h.inRange() {
		return version, outOfRange
	}
	return version, readable
}

func (h *header) inRange() bool {
	s := &h.shape
	if s.Blocks == 0 {
		empty := header{shape: kernel.Shape{Seed: s.Seed, Columns: s.Columns, ValueBits: s.ValueBits, Kind: s.Kind}, keyKind: h.keyKind, labelBytes: h.labelBytes}
		return *h == empty && s.ValueBits <= s.Columns && s.Columns <= kernel.MaxColumns
	}
	if s.Kind != kernel.Fitted && (s.Shards != 0 || s.Buckets != 0) {
		return false
	}
	return s.Valid() && s.Columns > 0 && s.Blocks >= max(uint32(minBlocks(s.Kind)), s.Shards) && h.rate <= packRate(1)
}

// parseHeader reads the header at the start of data, of which it needs fieldsLen bytes.
func parseHeader(data []byte) (h header, s sections, err error) {
	switch head := string(data[:min(len(data), len(magic))]); {
	case head != magic[:len(head)] && head != plt1Magic[:len(head)]:
		return h, s, wrapf(ErrCorrupt, "not a pleat file: it begins with %q", data[:len(head)])
	case head == magic && len(data) > 4 && data[4] > newestVersion:
		return h, s, wrapf(ErrVersion, "the data has version %d, and this release reads up to %d", data[4], newestVersion)
	case len(data) < fieldsLen:
		return h, s, wrapf(ErrCorrupt, "cut short at %d bytes, and every file has at least %d", len(data), fieldsLen)
	}
	switch version, verdict := h.decode((*[fieldsLen]byte)(data)); verdict {
	case unknownKind:
		return h, s, wrapf(ErrVersion, "the data is of a kind that this release does not know (%#02x in version %d)", data[5], version)
	case outOfRange:
		return h, s, errHeaderRange
	default:
		return h, h.sections(version), nil
	}
}

// hashPiece is the most bytes to hash at once, since assembly cannot be preempted.
const hashPiece = 256 << 10

// checksum gives the XXH64 of some parts.
func checksum(parts ...[]byte) uint64 {
	var digest xxhash.Digest
	digest.Reset()
	for _, part := range parts {
		for ; len(part) > hashPiece; part = part[hashPiece:] {
			digest.Write(part[:hashPiece])
		}
		digest.Write(part)
	}
	return digest.Sum64()
}
