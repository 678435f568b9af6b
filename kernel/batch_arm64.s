//go:build gc && !purego

#include "go_asm.h"
#include "textflag.h"
#include "kernel_arm64.h"
#include "probe_arm64.h"

// A batch makes a key's query, prefetches its blocks, and probes it lead keys later, so cache misses
// are in flight all the time. Queries wait in a ring on the stack, a cache line each. The scalar
// and the vector half of a turn are thus independent, and nothing moves between register files.
// The three batches have the same arguments, which these macros read.

#define lead     24
#define ringSize 32

#define entry   R21
#define in      R22
#define queried R24
#define probes  R25
#define ring    R26

#define BEGIN_BATCH \
	MOVD keys_base+8(FP), in \
	ADD  $(16+63), RSP, ring \
	AND  $-64, ring          \
	MOVD ZR, queried         \
	MOVD ZR, probes

#define ENTRY(index) \
	AND $(ringSize-1), index, entry \
	ADD entry<<6, ring, entry

// END_QUERY prefetches the columns to read in both blocks, and goes back for more keys until there is a lead.
#define END_QUERY \
	MOVBU cold+80(FP), tmp  \
	CBZ   tmp, fetched      \
	SUB   $1, size, tmp     \
	ADD   tmp, here, R0     \
	ADD   tmp, next, R1     \
	PRFM  (R0), PLDL1KEEP   \
	PRFM  (R1), PLDL1KEEP   \
line:                           \
	PRFM  (here), PLDL1KEEP \
	PRFM  (next), PLDL1KEEP \
	ADD   $64, here         \
	ADD   $64, next         \
	CMP   R0, here          \
	BLO   line              \
fetched:                        \
	ADD   $1, queried       \
	CMP   $lead, queried    \
	BLO   more

// NOTE_FOUND shifts the Z flag into the top of the key's byte, and leaves the flags as they are.
#define NOTE_FOUND \
	MOVD  found_base+56(FP), R0 \
	ADD   probes>>3, R0         \
	MOVBU (R0), R1              \
	CSET  EQ, tmp               \
	ORR   tmp<<8, R1            \
	LSR   $1, R1                \
	MOVB  R1, (R0)

#define NOTE_VALUE(log) \
	MOVD values_base+32(FP), R0 \
	CBZ  R0, answered           \
	VALUE(log)                  \
	MOVW bits, (R0)(probes<<2)  \
answered:

// END_PROBE falls through when every key is probed.
#define END_PROBE \
	ADD  $1, probes          \
more:                            \
	MOVD keys_len+16(FP), R0 \
	CMP  R0, queried         \
	BLO  query               \
	CMP  R0, probes          \
	BLO  probe

// func batchHomogeneousARM64(t *Table, keys []uint64, values []uint32, found []byte, cold bool)
TEXT ·batchHomogeneousARM64(SB), 0, $2128-81
	MOVD t+0(FP), R0
	LOAD_TABLE64(Table_probed)
	BEGIN_BATCH

query:
	MOVD (in)(queried<<3), h
	QUERY64
	ENTRY(queried)
	STP  (own, lo), (entry)
	STP  (here, next), 16(entry)
	MOVD stride, 32(entry)
	END_QUERY

probe:
	ENTRY(probes)
	VLD2R (entry), [vOwn.D2, coefficients.D2]
	LDP   16(entry), (here, next)
	MOVD  32(entry), stride
	PROBE64
	NOTE_FOUND
	END_PROBE
	RET
	SPECIAL64

// func batchFittedARM64(t *Table, keys []uint64, values []uint32, found []byte, cold bool)
TEXT ·batchFittedARM64(SB), 0, $2128-81
	MOVD t+0(FP), R0
	LOAD_FITTED(Table_probed)
	BEGIN_BATCH

query:
	MOVD (in)(queried<<3), h
	QUERY_FITTED(t+0(FP))
	ENTRY(queried)
	STP  (ownLo, lo), (entry)
	STP  (here, next), 16(entry)
	STP  (expected, checks), 32(entry)
	END_QUERY

probe:
	ENTRY(probes)
	VLD2R (entry), [vOwn.D2, coefficients.D2]
	LDP   16(entry), (here, next)
	LDP   32(entry), (expected, checks)
	PROBE_FITTED
	NOTE_FOUND
	NOTE_VALUE(3)
	END_PROBE
	RET
	SPECIAL_FITTED

// func batchStandardARM64(t *Table, keys []uint64, values []uint32, found []byte, cold bool)
TEXT ·batchStandardARM64(SB), 0, $2128-81
	MOVD t+0(FP), R0
	LOAD_TABLE128(Table_probed)
	BEGIN_BATCH

query:
	MOVD (in)(queried<<3), h
	QUERY128
	ENTRY(queried)
	STP  (ownLo, ownHi), (entry)
	STP  (lo, hi), 16(entry)
	STP  (here, next), 32(entry)
	STP  (expected, checks), 48(entry)
	END_QUERY

probe:
	ENTRY(probes)
	VLD1 (entry), [vOwn.D2, coefficients.D2]
	LDP  32(entry), (here, next)
	LDP  48(entry), (expected, checks)
	PROBE128
	NOTE_FOUND
	NOTE_VALUE(4)
	END_PROBE
	RET
	SPECIAL_QUERY128
	SPECIAL_PROBE128

// A run's length varies too much to loop over, so each takes five prefetches, of which the last few may repeat.
#define FETCH_AT(offset) \
	MOVD $offset, tmp  \
	AT_MOST(R1, tmp)   \
	ADD  R0, tmp       \
	PRFM (tmp), PLDL1KEEP

// func fetchARM64(runs []run)
TEXT ·fetchARM64(SB), NOSPLIT, $0-24
	MOVD runs_base+0(FP), in
	MOVD runs_len+8(FP), R2

run:
	LDP.P 16(in), (R0, R1)
	PRFM  (R0), PLDL1KEEP
	FETCH_AT(64)
	FETCH_AT(128)
	FETCH_AT(192)
	FETCH_AT(255)
	SUBS  $1, R2
	BGT   run
	RET
