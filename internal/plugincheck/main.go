// Plugincheck is built twice: as a plugin, and as the program that loads it and runs its Check.
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"plugin"
	"slices"

	"github.com/pleatfilter/ribbon/internal/splitmix"
	"github.com/pleatfilter/ribbon/pleat"
)

// Check runs every kernel, and looks for every member.
func Check() error {
	keys := splitmix.Keys(1, 300_000)
	found := make([]bool, len(keys))
	for _, family := range []pleat.Family{pleat.Homogeneous, pleat.Standard} {
		for _, columns := range []int{2, 7, 20} {
			f, err := pleat.Build(keys, pleat.Options{Family: family, FalsePositiveRate: math.Ldexp(1, -columns), MaxMemory: 2 << 20})
			if err != nil {
				return err
			}
			f.ContainsBatch(keys, found)
			if slices.Contains(found, false) || slices.ContainsFunc(keys, func(key uint64) bool { return !f.Contains(key) }) {
				return fmt.Errorf("%v misses a member", f)
			}
		}
	}
	return nil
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
