package testkit

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"strconv"
	"testing"
)

// Hex is a number that JSON holds as hexadecimal text.
type Hex uint64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (h *Hex) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*h = Hex(n)
	return err
}

// Vectors are results of the reference ribbon; testdata/README.md describes them.
type Vectors struct {
	Equations []struct {
		Key, Hash, Coeff64 Hex
		RawSeed            Hex `json:"raw_seed"`
		Slots              uint64
		Attempt            uint8
		Start64, Start128  uint64
		Coeff128           string
		Result             uint32
		SmashStart         uint64 `json:"smash_start"`
		SmashCoeff         string `json:"smash_coeff"`
	}
	Builds, Bands []Vector
}

// A Vector is one build, or one band.
type Vector struct {
	Kind                  string
	Smash                 bool
	Keys, Slots, Segments int
	Stream, Seed          uint64
	Attempt               int
	FalsePositives        int    `json:"false_positives"`
	SolutionSHA256        string `json:"solution_sha256"`
	PLT1SHA256            string `json:"plt1_sha256"`
	Batch, Occupied       int
	Accepted              string
}

// Strangers is the stream, and StrangerCount the number of keys, on which vectors count false positives.
const Strangers, StrangerCount = 0xFA15E, 100_000

// LoadVectors reads the reference's results, for a test in a package one level below the root.
func LoadVectors(t testing.TB) (v Vectors) {
	t.Helper()
	ReadJSON(t, "../testdata/reference.json", &v)
	if len(v.Equations) == 0 || len(v.Builds) == 0 || len(v.Bands) == 0 {
		t.Fatal("some vectors are missing")
	}
	return v
}

// ReadJSON decodes a file into v.
func ReadJSON(t testing.TB, path string, v any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, v)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// SHA256 gives a digest in hexadecimal.
func SHA256(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
