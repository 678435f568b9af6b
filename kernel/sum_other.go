//go:build !gc || purego || !(amd64 || arm64)

package kernel

import "unsafe"

func sumShort(dst []uint64, keys keyList) (left uint64) { return sumShortScalar(dst, keys) }

func sumHeaders(dst []uint64, entries unsafe.Pointer, stride int) (left uint64) {
	return sumHeadersGeneric(dst, entries, stride)
}

func sumFixed(dst []uint64, data []byte, width int) { sumFixedGeneric(dst, data, width) }
