//go:build gc && !purego

package kernel

import (
	"unsafe"

	"github.com/pleatfilter/ribbon/internal/tier"
)

// sum_generic.go says what these do.

func sumShort(dst []uint64, keys keyList) (left uint64) {
	switch tier.Active {
	case tier.AVX512:
		return sumShortAVX512(dst, &keys)
	case tier.AVX2:
		return sumShortAVX2(dst, &keys)
	}
	return sumShortScalar(dst, keys)
}

func sumHeaders(dst []uint64, entries unsafe.Pointer, stride int) (left uint64) {
	return sumHeadersGeneric(dst, entries, stride)
}

func sumFixed(dst []uint64, data []byte, width int) {
	switch tier.Active {
	case tier.AVX512:
		sumFixedAVX512(dst, data, width)
	case tier.AVX2:
		sumFixedAVX2(dst, data, width)
	default:
		sumFixedGeneric(dst, data, width)
	}
}

//go:noescape
func sumShortAVX2(dst []uint64, keys *keyList) (left uint64)

//go:noescape
func sumShortAVX512(dst []uint64, keys *keyList) (left uint64)

//go:noescape
func sumFixedAVX2(dst []uint64, data []byte, width int)

//go:noescape
func sumFixedAVX512(dst []uint64, data []byte, width int)
