package kernel

const (
	checkBlocks = 4   // blocks that share a byte of flags, one bit for each half
	checkGroups = 128 // bytes of flags in one call of a kernel
)

// Ranks counts the starts at which an absent key passes with probability 2^-r, for each r.
// A Smash ribbon's first and last start count once for each start that is clamped to them.
type Ranks [MaxColumns + 1]uint64

// Ranks gives the counts for a solution whose columns are independent at every start.
// The shape is not Fitted: there the index says how many keys each start has.
func (s Shape) Ranks() (r Ranks) {
	r[s.Columns-s.ValueBits] = s.Starts() + 2*s.Kind.pad()
	if s.Short > 0 {
		short := uint64(s.Short)*uint64(s.Kind.Width()) + s.Kind.pad()
		r[s.Columns] -= short
		r[s.Columns-1] = short
	}
	return r
}

// Rate is the probability that an absent key passes in a ribbon of shape s.
// Every term is exact, so the result is the same on every platform.
func (r *Ranks) Rate(s Shape) float64 {
	sum := 0.0
	for rank := int(s.Columns); rank >= 0; rank-- {
		if r[rank] != 0 {
			sum += float64(r[rank]) / float64(uint64(1)<<rank)
		}
	}
	return sum / float64(s.Starts()+2*s.Kind.pad())
}

// NeedsCheck reports whether a solution of shape s can pass more absent keys than its columns suggest.
// In a Smash or a Fitted ribbon it cannot: a fingerprint there is no linear function of the
// coefficients, so each column matches it for half of all keys, whatever the solution holds.
func (s *Shape) NeedsCheck() bool { return !s.Kind.has(smashed|bent) && s.Columns > s.ValueBits }

// Check corrects ranks, which begin as the shape's, for what the blocks in [first, end) of
// the solution really hold. The corrections of several ranges add up, with wrap-around.
func (t *Table) Check(ranks *Ranks, first, end uint32) {
	switch {
	case first > end || end > t.shape.Blocks:
		panic("kernel: not a range of blocks")
	case !t.shape.NeedsCheck():
	case t.shape.Kind.HasResults():
		t.checkStandard(ranks, first, end)
	default:
		t.checkHomogeneous(ranks, first, end)
	}
}

// funnel gives the 64 bits from bit start%64 of lo on, which run into hi.
func funnel(lo, hi, start uint64) uint64 { return lo>>(start%64) | hi<<1<<(63-start%64) }
