// Package tier picks the kernels that this process runs.
package tier

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// A Tier is one instruction set's kernels.
type Tier uint8

// The tiers, each faster than those before it on a CPU that has both.
const (
	Portable Tier = iota
	ARM64
	AVX2
	AVX512
)

// All lists every tier, whether or not this CPU has it.
var All = [...]Tier{Portable, ARM64, AVX2, AVX512}

// Active is the tier in use. Only tests change it, and only between builds.
var Active = best()

func best() Tier {
	t := AVX512
	for !t.Supported() {
		t--
	}
	return t
}

// Supported reports whether this binary holds t's kernels and this CPU can run them.
func (t Tier) Supported() bool {
	// Every extension is named, because GODEBUG=cpu.X=off clears that one flag only.
	x86 := &cpu.X86
	switch t {
	case ARM64:
		return assembly && runtime.GOARCH == "arm64" // NEON is part of Go's baseline
	case AVX2:
		return assembly && runtime.GOARCH == "amd64" &&
			x86.HasAVX && x86.HasAVX2 && x86.HasBMI1 && x86.HasBMI2 && x86.HasPOPCNT
	case AVX512:
		return AVX2.Supported() && x86.HasAVX512F && x86.HasAVX512CD && x86.HasAVX512VL && x86.HasAVX512BW && x86.HasAVX512DQ &&
			x86.HasAVX512VBMI && x86.HasAVX512VBMI2 && x86.HasAVX512VPOPCNTDQ && x86.HasAVX512BITALG && x86.HasAVX512GFNI
	}
	return true
}

func (t Tier) String() string {
	return [...]string{Portable: "portable", ARM64: "arm64", AVX2: "avx2", AVX512: "avx512"}[t]
}
