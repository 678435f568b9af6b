package kernel

import "github.com/pleatfilter/ribbon/internal/tier"

// Screening tests keys on a few columns, and only those that pass on all. For absent keys and
// many columns it fetches far less. Members would pay twice, so the answers so far decide.
const (
	screenColumns = 4    // pass one absent key in 16
	screenFrom    = 9    // check columns; fewer take no longer than screenColumns do
	screenBatch   = 512  // keys; a shorter batch does not repay the extra calls
	screenSample  = 32   // keys that are probed whole, to see whether most are absent
	screenKeys    = 2048 // at most, between two such decisions
	screenGroup   = 256  // survivors that are finished together
)

func (t *Table) shouldScreen(keys int) bool {
	// The pure-Go batch screens by itself.
	return t.shape.Columns-t.shape.ValueBits >= screenFrom && keys >= screenBatch && t.tier != tier.Portable
}

// probeScreening is probeGroups, which screens the keys while most turn out to be absent.
func (t *Table) probeScreening(keys []uint64, values []uint32, found []byte, cold bool) {
	for n, screen := screenSample, false; len(keys) > 0; n = min(len(keys), screenKeys) {
		if screen {
			t.screen(keys[:n], values, found[:n/8], cold)
		} else {
			t.probeGroups(keys[:n], values, found, cold)
		}
		passed := 0
		for _, b := range found[:min(n, 4*screenSample)/8] {
			passed += int(byteOnes.counts[b])
		}
		screen = 4*passed < min(n, 4*screenSample)
		keys, values, found = keys[n:], skip(values, n), found[n/8:]
	}
}

func (t *Table) screen(keys []uint64, values []uint32, found []byte, cold bool) {
	few := *t // a filter of the first check columns
	few.data = t.data[int(t.shape.ValueBits)*t.shape.Kind.Width()/8:]
	few.probed, few.rule.valueBits = screenColumns, 0
	few.probeGroups(keys, nil, found, cold)
	if values != nil {
		clear(values[:len(keys)])
	}

	var (
		indexes, groupValues [screenGroup]uint32
		group                [screenGroup]uint64
		passed               [screenGroup / 8]byte
	)
	for next := 0; next < len(found); {
		survivors := indexes[:0]
		for next < len(found) && len(survivors)+8 <= screenGroup {
			end := min(len(found), next+(screenGroup-len(survivors))/8)
			survivors, next = appendOnes(survivors, found[next:end], uint32(8*next)), end
		}
		for k, i := range survivors {
			group[k] = keys[i]
		}
		var wanted []uint32
		if values != nil {
			wanted = groupValues[:]
		}
		t.probeGroups(group[:(len(survivors)+lanes-1)&^(lanes-1)], wanted, passed[:], cold) // stale keys fill the last eight
		for k, i := range survivors {
			if found[i/8] &^= (^passed[k/8] >> (k % 8) & 1) << (i % 8); values != nil {
				values[i] = groupValues[k]
			}
		}
	}
}
