//go:build gc && !purego

package kernel

import "github.com/pleatfilter/ribbon/internal/tier"

// Each function here picks one form of a kernel; kernel_generic.go says what they do. None is
// inlined, and the stack check on entry is where a long loop over assembly can be preempted.

func hash(r *Rule, dst, keys []uint64) {
	switch tier.Active {
	case tier.AVX512:
		hashAVX512(r, dst, keys)
	case tier.AVX2:
		hashAVX2(r, dst, keys)
	default:
		hashGeneric(r, dst, keys)
	}
}

func sift(p *Pleats) int {
	switch tier.Active {
	case tier.AVX512:
		return siftAVX512(p)
	case tier.AVX2:
		return siftAVX2(p)
	}
	return siftGeneric(p)
}

func scatter(p *Pleats, picks []uint8, values []uint32) int {
	if tier.Active == tier.Portable {
		return scatterGeneric(p, picks, values)
	}
	return scatterAVX2(p, picks, values)
}

func equations(b *Band, hashes []uint64, values []uint32) {
	switch tier.Active {
	case tier.AVX512:
		equationsAVX512(b, hashes, values)
	case tier.AVX2:
		equationsAVX2(b, hashes, values)
	default:
		equationsGeneric(b, hashes, values)
	}
}

func band(kind Kind, w *wave, rows []uint64, until int) int {
	switch narrow := kind == Homogeneous; {
	case tier.Active == tier.AVX512 && narrow:
		return band64AVX512(w, rows, until)
	case tier.Active == tier.AVX512:
		return band128AVX512(w, rows, until)
	case tier.Active == tier.AVX2 && narrow:
		return band64AVX2(w, rows, until)
	case tier.Active == tier.AVX2:
		return band128AVX2(w, rows, until)
	}
	return bandGeneric(kind, w, rows, until)
}

func solve(s *Solver, dst []byte, rows []uint64, columns int) {
	switch narrow := s.shape.Kind == Homogeneous; {
	case tier.Active == tier.AVX512 && narrow:
		solve64AVX512(s, dst, rows, columns)
	case tier.Active == tier.AVX512:
		solve128AVX512(s, dst, rows, columns)
	case tier.Active == tier.AVX2 && narrow:
		solve64AVX2(s, dst, rows, columns)
	case tier.Active == tier.AVX2:
		solve128AVX2(s, dst, rows, columns)
	default:
		solveGeneric(s, dst, rows, columns)
	}
}

func dependent(flags []uint8, data []byte, columns int) {
	if tier.Active == tier.Portable {
		dependentGeneric(flags, data, columns)
	} else {
		dependentAVX2(flags, data, columns)
	}
}

func batch(t *Table, keys []uint64, values []uint32, found []bool, reach int) {
	switch narrow := t.shape.Kind == Homogeneous; {
	case t.tier == tier.AVX512 && narrow:
		batch64AVX512(t, keys, found, reach)
	case t.tier == tier.AVX512:
		batch128AVX512(t, keys, values, found, reach)
	case t.tier == tier.AVX2 && narrow:
		batch64AVX2(t, keys, found, reach)
	case t.tier == tier.AVX2:
		batch128AVX2(t, keys, values, found, reach)
	default:
		batchGeneric(t, keys, values, found, reach)
	}
}
