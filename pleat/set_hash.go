//go:build !purego

package pleat

import "hash/maphash"

func hashComparable[K comparable](key K) uint64 { return maphash.Comparable(setSeed, key) }
