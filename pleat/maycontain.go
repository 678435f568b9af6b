package pleat

import "github.com/pleatfilter/ribbon/kernel"

// MayContain is Contains on a filter's saved form, for storage engines that checksum their own blocks.
// It takes constant time, checks no checksum and does not allocate. Bytes that are not a filter
// answer true. Damaged bytes may give a wrong answer, but are never read out of bounds.
func MayContain(saved []byte, key uint64) bool {
	// Storage engines call this for every key, so the usual cases decode no more than the shape.
	// Byte 5 has the kind, byte 6 the columns, and byte 7 a map's value bits; see format.go.
	if len(saved) <= overhead || string(saved[:5]) != magic+"\x01" || saved[5]&15 >= version1Kinds || saved[7] != 0 {
		return mayContainVersion2(saved, key)
	}
	seed, blocks, short := decodeSeedAndBlocks((*[fieldsLen]byte)(saved))
	return kernel.MayContain(savedKinds[saved[5]&15], seed, blocks, short, saved[6], saved[headerLen:len(saved)-checksumLen], key)
}

// mayContainVersion2 is MayContain for all but the filters of version 1 that have keys.
func mayContainVersion2(saved []byte, key uint64) bool {
	if len(saved) <= header2Len+checksumLen {
		return mayContainRarely(saved, key)
	}
	fields := (*[fieldsLen]byte)(saved)
	if string(fields[:5]) != magic+"\x02" || fields[7] != 0 || !isKnown(fields) {
		return mayContainRarely(saved, key)
	}
	shape := kernel.Shape{Kind: savedKinds[fields[5]&15], Columns: fields[6]}
	shape.Seed, shape.Blocks, shape.Short = decodeSeedAndBlocks(fields)
	if shape.Kind != kernel.Fitted {
		return kernel.MayContain(shape.Kind, shape.Seed, shape.Blocks, shape.Short, shape.Columns, saved[header2Len:len(saved)-checksumLen], key)
	}
	shape.Shards, shape.Buckets = decodeShards(fields)
	directory, bends := shape.IndexSizes()
	directoryAt, bendsAt, end := placeIndex(shape.Size(), directory, bends)
	return end+checksumLen != uint64(len(saved)) || kernel.MayContainFitted(&shape, saved, header2Len, directoryAt, bendsAt, key)
}

// mayContainRarely is MayContain for PLT1, the empty set, and what is no filter.
func mayContainRarely(saved []byte, key uint64) bool {
	if len(saved) < fieldsLen {
		return true
	}
	var h header
	version, verdict := h.decode((*[fieldsLen]byte)(saved))
	s, shape := h.sections(version), &h.shape
	if verdict != readable || shape.ValueBits > 0 || s.size != uint64(len(saved)) {
		return true
	}
	return shape.Blocks > 0 && kernel.MayContain(shape.Kind, shape.Seed, shape.Blocks, shape.Short, shape.Columns, s.solution.of(saved), key)
}
