// Plugincheck is built twice: as a plugin, and as the program that loads it and runs its Check.
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"plugin"
	"slices"
	"strconv"
	"strings"

	"github.com/pleatfilter/ribbon/pleat"
)

// Check builds every family, and looks for every member with each kind of query.
func Check() error {
	words := make([]string, 300_000)
	for i := range words {
		words[i] = strings.Repeat("-", i%40) + strconv.Itoa(i) // each length has its own path through the hash
	}
	for _, family := range []pleat.Family{pleat.Homogeneous, pleat.Standard, pleat.Fitted} {
		for _, columns := range []int{2, 7, 20} {
			f, err := pleat.BuildStrings(words, pleat.Options{Family: family, FalsePositiveRate: math.Ldexp(1, -columns), MaxMemory: 2 << 20})
			if err != nil {
				return err
			}
			if !findsAll(f, words) {
				return fmt.Errorf("%v misses a member", f)
			}
		}
	}
	return nil
}

func findsAll(f *pleat.Filter, words []string) bool {
	keys := make([]uint64, len(words))
	for i, word := range words {
		if keys[i] = pleat.HashString(word); !f.Contains(keys[i]) || !f.ContainsString(word) {
			return false
		}
	}
	foundKeys, foundWords := make([]bool, len(words)), make([]bool, len(words))
	f.ContainsBatch(keys, foundKeys)
	f.ContainsStringBatch(words, foundWords)
	return len(f.Select(nil, keys)) == len(keys) && !slices.Contains(foundKeys, false) && !slices.Contains(foundWords, false)
}

func main() {
	loaded, err := plugin.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	check, err := loaded.Lookup("Check")
	if err == nil {
		err = check.(func() error)()
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the plugin works")
}
