// Package xxph3 is the hash that RocksDB's filters apply to a key: the preview of XXH3 in
// xxHash 0.7.2, with seed 0 and RocksDB's own value for no bytes. Released XXH3 differs from it.
package xxph3

import (
	"encoding/binary"
	"math/bits"
)

const (
	p1 = 0x9E3779B185EBCA87
	p2 = 0xC2B2AE3D27D4EB4F
	p3 = 0x165667B19E3779F9
	p4 = 0x85EBCA77C2B2AE63
	p5 = 0x27D4EB2F165667C5
	q1 = 0x9E3779B1
	q2 = 0x85EBCA77
	q3 = 0xC2B2AE3D
)

var secret = [192]byte([]byte("" +
	"\xb8\xfe\x6c\x39\x23\xa4\x4b\xbe\x7c\x01\x81\x2c\xf7\x21\xad\x1c\xde\xd4\x6d\xe9\x83\x90\x97\xdb" +
	"\x72\x40\xa4\xa4\xb7\xb3\x67\x1f\xcb\x79\xe6\x4e\xcc\xc0\xe5\x78\x82\x5a\xd0\x7d\xcc\xff\x72\x21" +
	"\xb8\x08\x46\x74\xf7\x43\x24\x8e\xe0\x35\x90\xe6\x81\x3a\x26\x4c\x3c\x28\x52\xbb\x91\xc3\x00\xcb" +
	"\x88\xd0\x65\x8b\x1b\x53\x2e\xa3\x71\x64\x48\x97\xa2\x0d\xf9\x4e\x38\x19\xef\x46\xa9\xde\xac\xd8" +
	"\xa8\xfa\x76\x3f\xe3\x9c\x34\x3f\xf9\xdc\xbb\xc7\xc7\x0b\x4f\x1d\x8a\x51\xe0\x4b\xcd\xb4\x59\x31" +
	"\xc8\x9f\x7e\xc9\xd9\x78\x73\x64\xea\xc5\xac\x83\x34\xd3\xeb\xc3\xc5\x81\xa0\xff\xfa\x13\x63\xeb" +
	"\x17\x0d\xdd\x51\xb7\xf0\xda\x49\xd3\x16\x55\x26\x29\xd4\x68\x9e\x2b\x16\xbe\x58\x7d\x47\xa1\xfc" +
	"\x8f\xf8\xb8\xd1\x7a\xd0\x31\xce\x45\xcb\x3a\x8f\x95\x16\x04\x28\xaf\xd7\xfb\xca\xbb\x4b\x40\x7e"))

// The secret's first two words, which are all that keys of up to 16 bytes need.
const secret0, secret8 = 0xBE4BA423396CFEB8, 0x1CAD21F72C81017C

// Sum gives the hash of key.
func Sum(key []byte) uint64 {
	n := len(key)
	size := uint64(n)
	switch {
	case n > 16:
		return sumMedium(key)
	case n > 8:
		x, y := word(key, 0)^secret0, word(key, n-8)^secret8
		return avalanche(size + x + y + fold(x, y))
	case n >= 4:
		x := (uint64(binary.LittleEndian.Uint32(key)) | uint64(binary.LittleEndian.Uint32(key[n-4:]))<<32) ^ secret0
		return avalanche(xorShift(size+xorShift(x, 51)*q1, 47) * p2)
	case n > 0:
		x := uint64(key[0]) | uint64(key[n/2])<<8 | uint64(key[n-1])<<16 | size<<24
		return avalanche((x ^ secret0&0xFFFFFFFF) * p1)
	}
	return fold(secret0, p2)
}

// sumMedium hashes more than 16 bytes. Up to 128, it pairs pieces from the two ends.
func sumMedium(key []byte) uint64 {
	n := len(key)
	if n > 128 {
		return sumLong(key)
	}
	// Unrolled, so that the secret's offsets are constants and need no bounds checks.
	sum := uint64(n)*p1 + mix(key, secret[:]) + mix(key[n-16:], secret[16:])
	if n > 32 {
		sum += mix(key[16:], secret[32:]) + mix(key[n-32:], secret[48:])
	}
	if n > 64 {
		sum += mix(key[32:], secret[64:]) + mix(key[n-48:], secret[80:])
	}
	if n > 96 {
		sum += mix(key[48:], secret[96:]) + mix(key[n-64:], secret[112:])
	}
	return avalanche(sum)
}

// sumLong hashes more than 128 bytes.
func sumLong(key []byte) uint64 {
	n := len(key)
	sum := uint64(n) * p1
	if n > 240 {
		return avalanche(sum + sumStripes(key))
	}
	for at := 0; at < 128; at += 16 {
		sum += mix(key[at:], secret[at:])
	}
	sum = avalanche(sum)
	for at := 128; at+16 <= n; at += 16 {
		sum += mix(key[at:], secret[at-125:])
	}
	return avalanche(sum + mix(key[n-16:], secret[119:]))
}

const stripeLen = 64

// lanes accumulate a key of more than 240 bytes, a stripe at a time.
type lanes [stripeLen / 8]uint64

func sumStripes(key []byte) (sum uint64) {
	acc := lanes{q3, p1, p2, p3, p4, q2, p5, q1}
	for t := range len(key) / stripeLen {
		acc.add(key[t*stripeLen:], secret[t%16*8:])
		if t%16 == 15 {
			acc.scramble()
		}
	}
	if len(key)%stripeLen != 0 {
		acc.add(key[len(key)-stripeLen:], secret[121:])
	}
	for i := 0; i < len(acc); i += 2 {
		sum += fold(acc[i]^word(secret[:], 11+8*i), acc[i+1]^word(secret[:], 19+8*i))
	}
	return sum
}

func (acc *lanes) add(stripe, mask []byte) {
	stripe, mask = stripe[:stripeLen], mask[:stripeLen]
	for i := range acc {
		data := word(stripe, 8*i)
		x := data ^ word(mask, 8*i)
		acc[i] += data + uint64(uint32(x))*(x>>32)
	}
}

func (acc *lanes) scramble() {
	for i := range acc {
		acc[i] = (xorShift(acc[i], 47) ^ word(secret[:], 128+8*i)) * q1
	}
}

// mix reduces the first 16 bytes of data to a word.
func mix(data, mask []byte) uint64 {
	return fold(word(data, 0)^word(mask, 0), word(data, 8)^word(mask, 8))
}

func word(b []byte, at int) uint64 { return binary.LittleEndian.Uint64(b[at : at+8]) }

func fold(x, y uint64) uint64 {
	hi, lo := bits.Mul64(x, y)
	return hi ^ lo
}

func xorShift(x uint64, by uint) uint64 { return x ^ x>>by }

func avalanche(x uint64) uint64 { return xorShift(xorShift(x, 37)*p3, 32) }
