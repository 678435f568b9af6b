package pleat_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pleatfilter/ribbon/internal/testkit"
	"github.com/pleatfilter/ribbon/pleat"
)

// There are too many keys for the branch predictor to learn their lengths.
const hashedKeys = 1 << 17

// A column is keys that lie end to end in memory, in each form that can be hashed.
type column struct {
	data    []byte
	offsets []int32
	strings []string
	bytes   [][]byte
}

func newColumn(keys []string) column {
	text := strings.Join(keys, "")
	c := column{data: []byte(text), offsets: []int32{0}}
	for i, key := range keys {
		start, end := c.offsets[i], c.offsets[i]+int32(len(key))
		c.offsets, c.strings, c.bytes = append(c.offsets, end), append(c.strings, text[start:end]), append(c.bytes, c.data[start:end])
	}
	return c
}

func randomKeys(n, shortest, longest int) []string {
	source := rand.NewChaCha8([32]byte{})
	random, keys := rand.New(source), make([]string, n)
	for i := range keys {
		key := make([]byte, shortest+random.IntN(longest-shortest+1))
		source.Read(key)
		keys[i] = string(key)
	}
	return keys
}

func shuffledWords(b *testing.B) []string {
	text, err := os.ReadFile("/usr/share/dict/american-english-insane")
	if err != nil {
		b.Skip("needs Debian's wamerican-insane")
	}
	words := strings.Fields(string(text))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return words[:hashedKeys]
}

func BenchmarkHash(b *testing.B) {
	dst := make([]uint64, hashedKeys)
	eachForm := func(b *testing.B, keys []string) {
		c := newColumn(keys)
		testkit.RunPerKey(b, "loop", hashedKeys, func() { hashEach(dst, c.strings) })
		testkit.RunPerKey(b, "HashStrings", hashedKeys, func() { pleat.HashStrings(dst, c.strings) })
		testkit.RunPerKey(b, "HashByteSlices", hashedKeys, func() { pleat.HashByteSlices(dst, c.bytes) })
		testkit.RunPerKey(b, "HashOffsets", hashedKeys, func() { pleat.HashOffsets(dst, c.data, c.offsets) })
		if width := len(keys[0]); width > 0 && !slices.ContainsFunc(keys, func(key string) bool { return len(key) != width }) {
			testkit.RunPerKey(b, "HashFixed", hashedKeys, func() { pleat.HashFixed(dst, c.data, width) })
		}
	}
	b.Run("words", func(b *testing.B) { eachForm(b, shuffledWords(b)) })
	b.Run("scattered words", func(b *testing.B) { // where they were in the file
		words := shuffledWords(b)
		testkit.RunPerKey(b, "loop", hashedKeys, func() { hashEach(dst, words) })
		testkit.RunPerKey(b, "HashStrings", hashedKeys, func() { pleat.HashStrings(dst, words) })
	})
	for _, lengths := range [][2]int{{3, 23}, {0, 31}, {10, 60}, {32, 100}, {20, 400}, {0, 0}, {1, 1}, {8, 8}, {16, 16}, {20, 20}, {31, 31}, {32, 32}, {36, 36}, {75, 75}, {128, 128}, {250, 250}} {
		b.Run(fmt.Sprint(lengths[0], "-", lengths[1]), func(b *testing.B) { eachForm(b, randomKeys(hashedKeys, lengths[0], lengths[1])) })
	}
}

func hashEach(dst []uint64, keys []string) {
	for i, key := range keys {
		dst[i] = pleat.HashString(key)
	}
}

func BenchmarkStringBatch(b *testing.B) {
	for _, lengths := range [][2]int{{3, 23}, {16, 16}, {31, 31}, {40, 40}} {
		keys, found := newColumn(randomKeys(hashedKeys, lengths[0], lengths[1])).strings, make([]bool, hashedKeys)
		f := succeed(pleat.BuildStrings(keys[:hashedKeys/8], pleat.Options{}))
		for _, n := range []int{1, 4, 7, 8, 16, 24, 32, 4096} {
			testkit.RunPerKey(b, fmt.Sprintf("%d-%d/%d", lengths[0], lengths[1], n), hashedKeys, func() {
				for batch := range slices.Chunk(keys, n) {
					f.ContainsStringBatch(batch, found)
				}
			})
		}
	}
}
