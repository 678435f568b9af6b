package main

import (
	"github.com/cockroachdb/pebble/v2"

	"github.com/pleatfilter/ribbon/pleat/rocksdb"
)

// The storage engines' filters are as accurate as a Bloom filter of the usual size, on keys of a usual length.
const (
	engineBloomBits = 10
	engineRate      = 0.01
	engineKeyLength = 16
)

func blockSize(block []byte) int { return len(block) }

func rocksDBBlock() entrant {
	return subject[[]byte, []byte]{
		name: "RocksDB block", keys: text[[]byte](engineKeyLength), rate: engineRate,
		builder: stateless(func(keys [][]byte) ([]byte, error) { return rocksdb.Build(keys, engineBloomBits) }),
		size:    blockSize,
		single: func(block []byte, keys [][]byte, found []bool) {
			for i, key := range keys {
				found[i] = rocksdb.MayContain(block, key)
			}
		},
		batch: rocksdb.MayContainBatch,
	}
}

// pebblePolicy is called as Pebble calls it: through the interface, and with a new writer for each table.
func pebblePolicy(name string, policy pebble.FilterPolicy) entrant {
	return subject[[]byte, []byte]{
		name: name, keys: text[[]byte](engineKeyLength), rate: engineRate,
		builder: stateless(func(keys [][]byte) ([]byte, error) {
			w := policy.NewWriter(pebble.TableFilter)
			for _, key := range keys {
				w.AddKey(key)
			}
			return w.Finish(nil), nil
		}),
		size: blockSize,
		single: func(block []byte, keys [][]byte, found []bool) {
			for i, key := range keys {
				found[i] = policy.MayContain(pebble.TableFilter, block, key)
			}
		},
	}
}
