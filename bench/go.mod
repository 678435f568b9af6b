module github.com/pleatfilter/ribbon/bench

go 1.26.0

require (
	github.com/FastFilter/xorfilter v0.4.2-0.20260120015552-4e5a4d9df65a
	github.com/bits-and-blooms/bloom/v3 v3.7.2
	github.com/greatroar/blobloom v0.8.1
	github.com/parquet-go/parquet-go v0.34.1
	github.com/pleatfilter/ribbon v0.0.0
)

require (
	github.com/bits-and-blooms/bitset v1.24.4 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/parquet-go/bitpack v1.1.1 // indirect
	golang.org/x/sys v0.48.0 // indirect
)

replace github.com/pleatfilter/ribbon => ../
