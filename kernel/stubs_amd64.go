//go:build gc && !purego

package kernel

// The functions of kernel_amd64.s. The generators in asm/gen take their signatures from here.

//go:noescape
func hashAVX2(r *Rule, dst, keys []uint64)

//go:noescape
func hashAVX512(r *Rule, dst, keys []uint64)

//go:noescape
func siftAVX2(p *Pleats) int

//go:noescape
func siftAVX512(p *Pleats) int

//go:noescape
func equationsAVX2(b *Band, hashes []uint64, values []uint32)

//go:noescape
func equationsAVX512(b *Band, hashes []uint64, values []uint32)

//go:noescape
func band64AVX2(w *wave, rows []uint64, until int) int

//go:noescape
func band64AVX512(w *wave, rows []uint64, until int) int

//go:noescape
func band128AVX2(w *wave, rows []uint64, until int) int

//go:noescape
func band128AVX512(w *wave, rows []uint64, until int) int

//go:noescape
func solve64AVX2(s *Solver, dst []byte, rows []uint64, columns int)

//go:noescape
func solve64AVX512(s *Solver, dst []byte, rows []uint64, columns int)

//go:noescape
func solve128AVX2(s *Solver, dst []byte, rows []uint64, columns int)

//go:noescape
func solve128AVX512(s *Solver, dst []byte, rows []uint64, columns int)

//go:noescape
func batch64AVX2(t *Table, keys []uint64, found []bool, reach int)

//go:noescape
func batch64AVX512(t *Table, keys []uint64, found []bool, reach int)

//go:noescape
func batch128AVX2(t *Table, keys []uint64, values []uint32, found []bool, reach int)

//go:noescape
func batch128AVX512(t *Table, keys []uint64, values []uint32, found []bool, reach int)

//go:noescape
func scatterAVX2(p *Pleats, picks []uint8, values []uint32) int

//go:noescape
func dependentAVX2(flags []uint8, data []byte, columns int)

// probe picks its own tier, and jumps to probeGeneric for the portable one.
//
//go:noescape
func probe(t *Table, key uint64) (value uint32, ok bool)

var _ = probeGeneric // linters cannot see that jump
