package kernel

// A Kind is a ribbon's width together with its way of turning a key into an equation.
type Kind uint8

const (
	// Homogeneous has width 64, and every result is zero.
	Homogeneous Kind = iota
	// Standard has width 128, and a result holds the key's value and fingerprint.
	Standard
	// Smash is Standard with more keys starting in the first and the last slot.
	Smash
	// RocksDB is Standard with the cheaper mixing of RocksDB's filter blocks.
	RocksDB
)

// Width is the number of slots in a block, and of coefficients in an equation.
func (k Kind) Width() int {
	if k == Homogeneous {
		return 64
	}
	return 128
}

// RowWords is the number of words that a slot takes while banding:
// the coefficients, low word first, and at width 128 the result.
func (k Kind) RowWords() int {
	if k == Homogeneous {
		return 1
	}
	return 3
}

// MaxColumns is the most solution bits that a slot can keep.
const MaxColumns = 32

// A Shape is all that there is to know about a ribbon besides its solution.
//
// The solution is a run of little-endian segments of Width bits, one per column of each block.
type Shape struct {
	Seed      uint64
	Blocks    uint32
	Short     uint32 // this many blocks, from the first, keep one column fewer
	Columns   uint8
	ValueBits uint8 // low columns that hold a map's value; 0 in a filter
	Kind      Kind
}

// Spread gives the Columns and Short of a number of segments over some blocks, up to MaxColumns in each.
func Spread(segments uint64, blocks uint32) (columns uint8, short uint32) {
	if segments >= uint64(blocks)*MaxColumns {
		return MaxColumns, 0
	}
	whole := (segments + uint64(blocks) - 1) / uint64(blocks)
	return uint8(whole), uint32(whole*uint64(blocks) - segments)
}

// Valid reports whether s describes a ribbon.
func (s *Shape) Valid() bool {
	return s.Kind <= RocksDB && s.Short < s.Blocks && s.Columns <= MaxColumns && s.ValueBits <= s.Columns &&
		(s.Short == 0 || s.Columns > 0 && s.ValueBits == 0) &&
		(s.Kind != Homogeneous || s.ValueBits == 0)
}

// Slots is the number of unknowns.
func (s *Shape) Slots() uint64 { return uint64(s.Blocks) * uint64(s.Kind.Width()) }

// Starts is the number of slots in which an equation can start.
func (s *Shape) Starts() uint64 { return s.Slots() - uint64(s.Kind.Width()-1) }

// Segments is the number of segments in the solution.
func (s *Shape) Segments() uint64 { return uint64(s.Blocks)*uint64(s.Columns) - uint64(s.Short) }

// Size is the length of the solution in bytes.
func (s *Shape) Size() uint64 { return s.Segments() * uint64(s.Kind.Width()/8) }

// block gives the first segment of block x, and the number of columns that it keeps.
func (s *Shape) block(x uint64) (segment uint64, columns int) {
	segment, _, kept := s.locate(x, 0)
	return segment, int(kept)
}

// Ranks counts the starts at which an absent key passes with probability 2^-r, for each r.
type Ranks [MaxColumns + 1]uint64

// Ranks gives the counts for a solution whose columns are independent at every start.
func (s Shape) Ranks() (r Ranks) {
	short := uint64(s.Short) * uint64(s.Kind.Width())
	r[s.Columns-s.ValueBits] = s.Starts() - short
	if short > 0 {
		r[s.Columns-1] = short
	}
	return r
}

// Rate is the probability that an absent key passes in a ribbon of shape s.
// Every term is exact, so the result is the same on every platform.
func (r *Ranks) Rate(s Shape) float64 {
	sum := 0.0
	for rank := int(s.Columns); rank >= 0; rank-- {
		sum += float64(r[rank]) / float64(uint64(1)<<rank)
	}
	return sum / float64(s.Starts())
}
