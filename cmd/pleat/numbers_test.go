package main

import "testing"

func checkParser[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); got != want || err != nil {
			t.Errorf("%q: %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range bad {
		if got, err := parse(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

func TestNumbersAreReadAsWrittenOrRefused(t *testing.T) {
	checkParser(t, parseMemory,
		map[string]int64{"0": 0, "0G": 0, "010M": 1e7, "1.5G": 15e8, "64 MiB": 64 << 20, "8.2mb": 8_200_000, "1.1Mi": 1_153_433, ".5G": 5e8, "2000000B": 2e6},
		"", "0.5", "0.5B", "0.0001k", "2000000.5", "1,5G", "-1", "1e9", "0x10", "8EiB", "64", "1.2.3M")
	checkParser(t, parseFileSize, map[string]int{"0100": 100, "1.001k": 1001}, "0", "64.000", "100.5")
	checkParser(t, parseCount,
		map[string]int{"010": 10, "10k": 1e4, "1.5M": 15e5, "1e6": 1e6, "2147483647": 1<<31 - 1},
		"", "0", "5.000", "1,000", "1.0001k", "0x1Kp0", "2147483648", "10m", "Inf")
	checkParser(t, parseSeed,
		map[string]uint64{"010": 10, "09": 9, "0xFF": 255, "18446744073709551615": 1<<64 - 1},
		"", "-1", "0_10", "0x", "1.0", "18446744073709551616")
}

func TestSeedFlagIsDecimal(t *testing.T) {
	if succeed(t, "build -o - --seed 010", "a\n").out != succeed(t, "build -o - --seed 10", "a\n").out {
		t.Error("010 is not 10")
	}
}
