// Package rocksdb builds and queries the filter blocks of RocksDB's SST files, byte for byte:
// the Standard128 Ribbon block of RocksDB 6.15 and later, and the Bloom block that takes its
// place when that is smaller.
//
// A block is what an SST file stores under the name fullfilter.rocksdb.BuiltinBloomFilter,
// without the compression byte and the checksum that follow it there. It has no checksum of
// its own. Programs that need no compatibility with RocksDB should use package pleat.
//
// A block holds a table's keys only if that was written with whole_key_filtering, the default.
// Otherwise it holds their prefixes alone, and asking it for a whole key may deny a member.
//
// Every function is safe for any number of goroutines.
package rocksdb
