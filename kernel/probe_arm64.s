//go:build gc && !purego

#include "go_asm.h"
#include "textflag.h"
#include "kernel_arm64.h"

// A key's slots are the top of its block and the bottom of the next, so one bitwise select merges
// a column's two segments, and the coefficients are rotated to match.
//
// The column's bit is then a dot product. Bit 7 of the carry-less product of two bytes, one with
// its bits reversed, is their dot product, so PMUL does the work of an AND and a population count.
// SRI collects those bits from up to eight vectors, and one fold of the bytes finishes them all.
//
// No load reaches past the columns that it needs, except that a block that is a column short may
// be read as if it were not. That is safe since a longer block follows, and the extra bit is dropped.

#define here   R6 // the key's block
#define next   R7 // the one after, unless the key does not need it
#define blocks R15
#define short  R16
#define size   R17 // of a block that is not short, in bytes

// At width 64.
#define own    R1 // the slots of the key's block that are the key's
#define stride R4 // the size of that block
#define ones   R19

// At width 128, where the columns' bits are gathered at the top of a word.
#define ownLo      R0
#define ownHi      R5
#define expected   R1  // the fingerprint, in line with the columns that check it
#define checks     R2  // those columns, in the key's block
#define bits       R3
#define checkShift R19
#define allChecks  R20 // the same, in a block that is not short
#define isShort    R21

// V0 to V3 take segments from here, and V4 to V7 from next.
#define vOwn         V16
#define coefficients V17 // rotated, with each byte reversed
#define sums         V18 // the newest vector's products in the top bit of each byte, the older ones below
#define toSums       18

// LOAD_TABLE takes the Table in R0, and the log of a segment's size.
#define LOAD_TABLE(log) \
	LOAD_RULE(Table_rule, R0)                  \
	MOVD  Table_data(R0), blocks               \
	MOVWU (Table_shape+Shape_Short)(R0), short \
	MOVBU (Table_shape+Shape_Columns)(R0), R1  \
	LSL   $log, R1, size

// LOCATE finds start's blocks. It sets isShort to 0 or 1, and stride to the first block's size.
#define LOCATE(log, isShort, stride) \
	LSR    $(log+3), start, next      \
	UMADDL size, blocks, next, here   \
	CMP    short, next                \
	CSEL   LO, next, short, next      \
	CSET   LO, isShort                \
	SUB    next<<log, here            \
	SUB    isShort<<log, size, stride \
	ADD    stride, here, next         \
	TST    $((8<<log)-1), start       \
	CSEL   EQ, here, next, next

// PRODUCT merges the segments y into x, and multiplies x. From and to are register numbers.
#define PRODUCT(x, y, from, to) \
	VBIF vOwn.B16, y.B16, x.B16 \
	VPMUL_B16(17, from, to)

// FOUR_PRODUCTS sets sums from V0 to V7. Between may put older products below the first.
#define FOUR_PRODUCTS(between) \
	PRODUCT(V0, V4, 0, 0)      \
	between                    \
	PRODUCT(V1, V5, 1, 1)      \
	PRODUCT(V2, V6, 2, 2)      \
	PRODUCT(V3, V7, 3, toSums) \
	VSRI $1, V0.B16, V1.B16    \
	VSRI $1, V2.B16, sums.B16  \
	VSRI $2, V1.B16, sums.B16

#define KEEP_SUMS VSRI $1, sums.B16, V0.B16
#define DROP_SUMS NOP

// FOLD XORs the bytes of each half of sums into the top byte of that half of x.
#define FOLD(x) \
	VUZP1 sums.S4, sums.S4, V0.S4 \
	VUZP2 sums.S4, sums.S4, V1.S4 \
	VEOR  V1.B8, V0.B8, V0.B8     \
	FMOVD F0, x                   \
	EOR   x<<16, x                \
	EOR   x<<8, x

// Width 64. A vector holds two columns, and the straight path takes five to eight.

// FOUR_BITS picks four vectors' columns out of a fold.
#define FOUR_BITS $0xF0000000F0000000

#define LOAD_TABLE64 \
	LOAD_TABLE(3)        \
	MOVD $-1, ones       \
	SUB  $5, R1, special \
	LSR  $2, special

// QUERY64 turns the key in h into here, next, stride, own, and rotated coefficients in lo.
#define QUERY64 \
	MIX(h)                   \
	EQUATION64(h, start, lo) \
	LOCATE(3, tmp, stride)   \
	LSL start, ones, own     \
	NEG start, tmp           \
	ROR tmp, lo

// PROBE64 sets the Z flag if every column's bit is 0. It reads the block's first four columns
// and its last four, which overlap when there are fewer than eight.
#define PROBE64 \
	VRBIT  coefficients.B16, coefficients.B16 \
	CBNZ   special, fewOrMany                 \
	VLD1.P (here)(stride), [V0.B16, V1.B16]   \
	VLD1.P (next)(stride), [V4.B16, V5.B16]   \
	FLDPQ  -32(here), (F2, F3)                \
	FLDPQ  -32(next), (F6, F7)                \
	FOUR_PRODUCTS(DROP_SUMS)                  \
	FOLD(tmp)                                 \
	TST    FOUR_BITS, tmp                     \
probed:

// SPECIAL64 is the rest of PROBE64. Many columns go eight at a time: the last eight, then all from
// the first. Few go one by one, and a short block's extra bit is shifted out.
#define SPECIAL64 \
fewOrMany:                                                       \
	MOVD    size, R0                                         \
	CMP     $64, size                                        \
	BLO     few                                              \
	SUB     $64, stride                                      \
	ADD     stride, here                                     \
	ADD     stride, next                                     \
	NEG     stride, stride                                   \
	MOVD    ZR, R1                                           \
octet:                                                           \
	VLD1.P  (here)(stride), [V0.B16, V1.B16, V2.B16, V3.B16] \
	VLD1.P  (next)(stride), [V4.B16, V5.B16, V6.B16, V7.B16] \
	MOVD    $64, stride                                      \
	FOUR_PRODUCTS(DROP_SUMS)                                 \
	FOLD(tmp)                                                \
	ORR     tmp, R1                                          \
	SUBS    $64, R0                                          \
	BGT     octet                                            \
	TST     FOUR_BITS, R1                                    \
	B       probed                                           \
few:                                                             \
	VMOVI   $0, sums.B16                                     \
column:                                                          \
	FMOVD.P 8(here), F0                                      \
	FMOVD.P 8(next), F4                                      \
	PRODUCT(V0, V4, 0, 0)                                    \
	KEEP_SUMS                                                \
	VMOV    V0.B16, sums.B16                                 \
	SUBS    $8, R0                                           \
	BGT     column                                           \
	FOLD(tmp)                                                \
	CMP     size, stride                                     \
	LSL     $1, tmp, R0                                      \
	CSEL    EQ, tmp, R0, tmp                                 \
	TST     FOUR_BITS, tmp                                   \
	B       probed

// Width 128. A vector holds one column.

#define LOAD_TABLE128 \
	LOAD_TABLE(4)                              \
	MOVBU (Table_rule+Rule_kind)(R0), special  \
	SUB   $const_Standard, special             \
	MOVBU (Table_rule+Rule_valueBits)(R0), tmp \
	SUBS  R1, tmp, checkShift                  \
	CSETM NE, allChecks                        \
	LSL   checkShift, allChecks

// QUERY128 turns the key in h into here, next, ownLo, ownHi, expected, checks, and rotated
// coefficients in lo and hi. Each word is rotated alone, and then they trade the bits at which
// ownLo and ownHi differ.
#define QUERY128 \
	CBNZ  special, otherKind   \
	MIX(h)                     \
hashed:                            \
	EQUATION128                \
made:                              \
	NEG   start, tmp           \
	ROR   tmp, lo              \
	ROR   tmp, hi              \
	MOVD  $-1, tmp             \
	LSL   start, tmp           \
	TST   $64, start           \
	CSEL  EQ, tmp, ZR, ownLo   \
	CSINV NE, tmp, ZR, ownHi   \
	EOR   ownLo, ownHi, here   \
	EOR   lo, hi, next         \
	AND   here, next           \
	EOR   next, lo             \
	EOR   next, hi             \
	REV   a, expected          \
	LSL   checkShift, expected \
	LOCATE(4, isShort, next)   \
	BIC   isShort<<63, allChecks, checks

// The SPECIAL macros are the branches off the straight path, and go after the function's RET.
#define SPECIAL_QUERY128 \
otherKind:                                          \
	CMP  $(const_Smash-const_Standard), special \
	BEQ  smash                                  \
	MOVD $const_rocksDBFactor, mix1             \
	MIX_ROCKSDB(h)                              \
	B    hashed                                 \
smash:                                              \
	MIX(h)                                      \
	EQUATION_SMASH                              \
	B    made

#define FOUR_COLUMNS \
	VLD1.P 64(here), [V0.B16, V1.B16, V2.B16, V3.B16] \
	VLD1.P 64(next), [V4.B16, V5.B16, V6.B16, V7.B16] \
	FOUR_PRODUCTS(KEEP_SUMS)

#define FOLD128(x) \
	FOLD(x) \
	EOR x<<32, x

// PROBE128 sets bits, and the Z flag if they match the fingerprint. The bits of size pick runs
// of one, two and four columns, and whole octets follow. The branches go the same way for every key.
#define PROBE128 \
	VRBIT   coefficients.B16, coefficients.B16 \
	TBZ     $4, size, two                      \
	FMOVQ.P 16(here), F0                       \
	FMOVQ.P 16(next), F4                       \
	PRODUCT(V0, V4, 0, toSums)                 \
two:                                               \
	TBZ     $5, size, four                     \
	FLDPQ.P 32(here), (F0, F1)                 \
	FLDPQ.P 32(next), (F4, F5)                 \
	PRODUCT(V0, V4, 0, 0)                      \
	KEEP_SUMS                                  \
	PRODUCT(V1, V5, 1, toSums)                 \
	VSRI    $1, V0.B16, sums.B16               \
four:                                              \
	TBZ     $6, size, fold                     \
	FOUR_COLUMNS                               \
fold:                                              \
	FOLD128(bits)                              \
	LSR     $7, size, R0                       \
	CBNZ    R0, eight                          \
gathered:                                          \
	EOR     bits, expected                     \
	TST     checks, expected

#define SPECIAL_PROBE128 \
eight:                           \
	FOUR_COLUMNS             \
	FOUR_COLUMNS             \
	FOLD128(tmp)             \
	LSR  $56, tmp            \
	EXTR $8, bits, tmp, bits \
	SUB  $1, R0              \
	CBNZ R0, eight           \
	B    gathered

// VALUE turns bits into the key's value, on the flags that PROBE128 left.
#define VALUE \
	BIC  allChecks, bits \
	NEG  size>>4, tmp    \
	LSR  tmp, bits       \
	CSEL EQ, bits, ZR, bits

// The only other tier here is Portable, which is 0, as is Homogeneous.
//
// func probe(t *Table, key uint64) (value uint32, ok bool)
TEXT ·probe(SB), NOSPLIT, $0-21
	MOVD  t+0(FP), R0
	MOVBU Table_tier(R0), tmp
	CBZ   tmp, portable
	MOVBU (Table_rule+Rule_kind)(R0), tmp
	CBNZ  tmp, wide
	LOAD_TABLE64
	MOVD  key+8(FP), h
	QUERY64
	VDUP  own, vOwn.D2
	VDUP  lo, coefficients.D2
	PROBE64
	CSET  EQ, tmp
	MOVW  ZR, value+16(FP)
	MOVB  tmp, ok+20(FP)
	RET
	SPECIAL64

portable:
	B ·probeGeneric(SB)

wide:
	LOAD_TABLE128
	MOVD  key+8(FP), h
	QUERY128
	FMOVD ownLo, F16
	FMOVD lo, F17
	VMOV  ownHi, vOwn.D[1]
	VMOV  hi, coefficients.D[1]
	PROBE128
	CSET  EQ, tmp
	MOVB  tmp, ok+20(FP)
	VALUE
	MOVW  bits, value+16(FP)
	RET
	SPECIAL_QUERY128
	SPECIAL_PROBE128

// A batch makes a key's query, prefetches its blocks, and probes it lead keys later, so cache misses
// are in flight all the time. Queries wait in a ring on the stack, a cache line each. The scalar
// and the vector half of a turn are thus independent, and nothing moves between register files.

#define lead     24
#define ringSize 32

#define out     R20 // at width 64; width 128 has no register to spare
#define entry   R21
#define in      R22
#define count   R23
#define queried R24
#define probes  R25
#define ring    R26

#define BEGIN_BATCH \
	ADD  $(16+63), RSP, ring \
	AND  $-64, ring          \
	MOVD ZR, queried         \
	MOVD ZR, probes

#define ENTRY(index) \
	AND $(ringSize-1), index, entry \
	ADD entry<<6, ring, entry

// END_QUERY prefetches the number of bytes in tmp from here on, and goes back for more keys until
// there is a lead.
#define END_QUERY \
	CBZ  tmp, fetched      \
	ADD  here, tmp         \
	SUB  $1, tmp           \
line:                          \
	PRFM (here), PLDL1KEEP \
	ADD  $64, here         \
	CMP  tmp, here         \
	BLO  line              \
	PRFM (tmp), PLDL1KEEP  \
fetched:                       \
	ADD  $1, queried       \
	CMP  $lead, queried    \
	BLO  more

// END_PROBE falls through when every key is probed.
#define END_PROBE \
	ADD $1, probes     \
more:                      \
	CMP count, queried \
	BLO query          \
	CMP count, probes  \
	BLO probe

// func batch64ARM64(t *Table, keys []uint64, found []bool, reach int)
TEXT ·batch64ARM64(SB), 0, $2128-64
	MOVD t+0(FP), R0
	MOVD keys_base+8(FP), in
	MOVD keys_len+16(FP), count
	MOVD found_base+32(FP), out
	LOAD_TABLE64
	BEGIN_BATCH

query:
	MOVD (in)(queried<<3), h
	QUERY64
	ENTRY(queried)
	STP  (own, lo), (entry)
	STP  (here, next), 16(entry)
	MOVD stride, 32(entry)
	MOVD reach+56(FP), tmp
	END_QUERY

probe:
	ENTRY(probes)
	VLD2R (entry), [vOwn.D2, coefficients.D2]
	LDP   16(entry), (here, next)
	MOVD  32(entry), stride
	PROBE64
	CSET  EQ, tmp
	MOVB  tmp, (out)(probes)
	END_PROBE
	RET
	SPECIAL64

// func batch128ARM64(t *Table, keys []uint64, values []uint32, found []bool, reach int)
TEXT ·batch128ARM64(SB), 0, $2128-88
	MOVD t+0(FP), R0
	MOVD keys_base+8(FP), in
	MOVD keys_len+16(FP), count
	LOAD_TABLE128
	BEGIN_BATCH

query:
	MOVD (in)(queried<<3), h
	QUERY128
	ENTRY(queried)
	STP  (ownLo, ownHi), (entry)
	STP  (lo, hi), 16(entry)
	STP  (here, next), 32(entry)
	STP  (expected, checks), 48(entry)
	MOVD reach+80(FP), tmp
	END_QUERY

probe:
	ENTRY(probes)
	VLD1 (entry), [vOwn.D2, coefficients.D2]
	LDP  32(entry), (here, next)
	LDP  48(entry), (expected, checks)
	PROBE128
	MOVD found_base+56(FP), R0
	CSET EQ, tmp
	MOVB tmp, (R0)(probes)
	MOVD values_base+32(FP), R0
	CBZ  R0, answered
	VALUE
	MOVW bits, (R0)(probes<<2)

answered:
	END_PROBE
	RET
	SPECIAL_QUERY128
	SPECIAL_PROBE128
