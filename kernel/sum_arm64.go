//go:build gc && !purego

package kernel

import (
	"unsafe"

	"github.com/pleatfilter/ribbon/internal/tier"
)

// sum_generic.go says what these do. NEON has no 64-bit product, so arm64 hashes in general registers.

func sumShort(dst []uint64, keys keyList) (left uint64) { return sumShortScalar(dst, keys) }

func sumHeaders(dst []uint64, entries unsafe.Pointer, stride int) (left uint64) {
	if tier.Active == tier.ARM64 {
		return sumHeadersARM64(dst, entries, stride)
	}
	return sumHeadersGeneric(dst, entries, stride)
}

func sumFixed(dst []uint64, data []byte, width int) { sumFixedGeneric(dst, data, width) }

//go:noescape
func sumHeadersARM64(dst []uint64, entries unsafe.Pointer, stride int) (left uint64)
