package kernel

import "slices"

// These say what the assembly of a Front must do. They are slower than a Bander, so only tests choose them.

// sortEquationsGeneric puts each hash, with its value if there are any, in the bucket of its start.
func sortEquationsGeneric(f *Front, hashes []uint64, values []uint32) {
	for i, hash := range hashes {
		group := int(min((f.rule.Start(hash)-f.rows.Base)/groupSlots, uint64(f.groups-1)))
		count := int(f.counts[group])
		if count == f.capacity {
			f.leave(hash, valueOf(values, i))
			continue
		}
		bucket, bucketValues := f.bucket(group)
		if bucket[count] = hash; values != nil {
			bucketValues[count] = values[i]
		}
		f.counts[group]++
	}
}

func valueOf(values []uint32, i int) uint32 {
	if values == nil {
		return 0
	}
	return values[i]
}

// leave keeps an equation for the Bander. Once the list is full it overwrites earlier ones, which f.left then shows.
func (f *Front) leave(hash uint64, value uint32) {
	f.leftHashes[f.left%maxLeft], f.leftValues[f.left%maxLeft] = hash, value
	f.left++
}

// eliminateGeneric turns the buckets of the groups in [first, end) into rows.
func eliminateGeneric(f *Front, first, end int) {
	for group := first; group < end; group++ {
		hashes, values := f.bucket(group)
		for i, hash := range hashes[:f.counts[group]] {
			if lane := slices.Index(f.carried[:], Equation{}); lane >= 0 {
				f.carried[lane] = f.rule.Equation(hash, valueOf(values, i))
			} else {
				f.leave(hash, valueOf(values, i))
			}
		}
		for i := range uint64(groupSlots) {
			f.fillSlot(f.rows.Base + uint64(group)*groupSlots + i)
		}
	}
}

// fillSlot puts in a slot the first carried row that starts there, and clears the slot from the others.
func (f *Front) fillSlot(slot uint64) {
	pivot := Equation{Start: slot}
	for lane, row := range f.carried {
		if row.Lo == 0 || row.Start != slot {
			continue
		}
		if pivot.Lo == 0 {
			pivot = row
			f.filled++
		}
		if row.Lo, row.Hi, row.Result = row.Lo^pivot.Lo, row.Hi^pivot.Hi, row.Result^pivot.Result; row.Lo|row.Hi == 0 {
			f.carried[lane], f.failed = Equation{}, f.failed || row.Result != 0
			continue
		}
		lo, hi, zeros := normalize(row.Lo, row.Hi)
		f.carried[lane] = Equation{slot + uint64(zeros), lo, hi, row.Result}
	}
	f.rows.Set(pivot)
}
