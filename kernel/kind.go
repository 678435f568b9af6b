package kernel

// A Kind is a set of facts about a ribbon's equations. Each kernel asks only for the fact that it needs.
// The values are not saved anywhere: each file format has its own numbers for the kinds that it holds.
type Kind uint8

const (
	wide        Kind = 1 << iota // an equation has 128 coefficients, and not 64
	withResults                  // an equation has a result, which holds the key's value and fingerprint
	cheapMix                     // keys are hashed with one product, as in RocksDB's filter blocks
	smashed                      // more keys start in the first and the last slot
	bent                         // an index bends the line of starts to follow the keys
)

// The kinds that the kernels can build and probe.
const (
	// Homogeneous has width 64, and every result is zero.
	Homogeneous Kind = 0
	// Standard has width 128, with results.
	Standard = wide | withResults
	// Smash is Standard with more keys starting in the first and the last slot.
	Smash = Standard | smashed
	// RocksDB is Standard with the cheaper hashing of RocksDB's filter blocks.
	RocksDB = Standard | cheapMix
	// Fitted has width 64, with results. It is made of shards, whose starts follow their keys.
	Fitted = withResults | bent
)

func (k Kind) has(fact Kind) bool { return k&fact != 0 }

func (k Kind) valid() bool {
	return k == Homogeneous || k == Fitted || k == Standard || k == RocksDB || k == Smash
}

// Width is the number of slots in a block, and of coefficients in an equation.
func (k Kind) Width() int { return 1 << k.shift() }

// shift is the log of the width.
func (k Kind) shift() uint { return 6 + uint(k&wide) }

// HasResults reports whether equations have results. If not, they cannot contradict each other.
func (k Kind) HasResults() bool { return k.has(withResults) }

// RowWords is the number of words that a slot takes while banding:
// the coefficients, low word first, and then the result if there is one.
func (k Kind) RowWords() int {
	if k.HasResults() {
		return k.Width()/64 + 1
	}
	return k.Width() / 64
}

// pad is the number of starts that are drawn beyond each end of the ribbon.
func (k Kind) pad() uint64 {
	if k.has(smashed) {
		return smashPad
	}
	return 0
}
