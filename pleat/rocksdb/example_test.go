package rocksdb_test

import (
	"fmt"
	"log"

	"github.com/pleatfilter/ribbon/pleat/rocksdb"
)

func Example() {
	var keys [][]byte
	for i := range 10_000 {
		keys = append(keys, fmt.Appendf(nil, "user%05d", i))
	}
	block, err := rocksdb.Build(keys, 10) // as accurate as Bloom at 10 bits a key
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f bits a key\n", float64(8*len(block))/float64(len(keys)))
	fmt.Println(rocksdb.MayContain(block, []byte("user00042")))

	found := make([]bool, 2)
	rocksdb.MayContainBatch(block, [][]byte{[]byte("user09999"), []byte("nobody")}, found)
	fmt.Println(found)
	// Output:
	// 7.0 bits a key
	// true
	// [true false]
}
