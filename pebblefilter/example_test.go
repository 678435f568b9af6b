package pebblefilter_test

import (
	"fmt"
	"log"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/pleatfilter/ribbon/pebblefilter"
)

func Example() {
	opts := &pebble.Options{FS: vfs.NewMem()}
	opts.Levels[0].FilterPolicy = pebblefilter.LikeBloom(10) // or pebblefilter.Rate(0.001)
	db, err := pebble.Open("fruit", opts)
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	for _, key := range []string{"apple", "cherry"} {
		if err := db.Set([]byte(key), nil, pebble.NoSync); err != nil {
			log.Fatal(err)
		}
	}
	if err := db.Flush(); err != nil {
		log.Fatal(err)
	}
	_, _, err = db.Get([]byte("banana"))
	fmt.Println(err)
	fmt.Println("reads that the filter saved:", db.Metrics().Filter.Hits)
	// Output:
	// pebble: not found
	// reads that the filter saved: 1
}

// New tables get ribbon filters, and those written before keep the use of their Bloom filters.
func Example_migration() {
	old := bloom.FilterPolicy(10)
	opts := &pebble.Options{Filters: map[string]pebble.FilterPolicy{old.Name(): old}}
	opts.Levels[0].FilterPolicy = pebblefilter.LikeBloom(10)

	opts.EnsureDefaults() // as pebble.Open does
	fmt.Println("writes:", opts.Levels[6].FilterPolicy.Name())
	fmt.Println("reads both:", opts.Filters[old.Name()] != nil && opts.Filters[pebblefilter.Name] != nil)
	// Output:
	// writes: pleat.RibbonFilter
	// reads both: true
}
