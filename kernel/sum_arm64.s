//go:build gc && !purego

#include "go_asm.h"

// XXH64 of short keys, as sumHeadersGeneric does it: each step takes only the keys that have its piece.
// Taking every key through every step would double the products, and a Neoverse N1 starts one in three cycles.

#define h      R0 // a key's hash so far
#define p      R1 // its first byte that no step has taken
#define x      R2
#define y      R3
#define state  R4 // where h and p wait between steps
#define states R5
#define having R6 // the keys that have yet to take this step, the first in the top bit
#define top    R7 // 1<<63
#define prime1 R8
#define prime2 R9
#define prime3 R10
#define prime4 R11
#define prime5 R12
#define count  R13
#define i      R14

// V0 to V3 hold the keys' lengths, a byte each.
#define weights V4 // 1, 2, 4 and so on to 128, twice

// The frame has those bytes, and then 16 bytes of state for each key.
#define LENGTHS 16
#define STATES  (LENGTHS+const_sumKeys)

// FIND sets having to the keys whose length has the bit size, and goes to none if there is no such key.
#define FIND(size, none) \
	VMOVI  $size, V5.B16                 \
	VCMTST V5.B16, V0.B16, V16.B16       \
	VCMTST V5.B16, V1.B16, V17.B16       \
	VCMTST V5.B16, V2.B16, V18.B16       \
	VCMTST V5.B16, V3.B16, V19.B16       \
	VAND   weights.B16, V16.B16, V16.B16 \
	VAND   weights.B16, V17.B16, V17.B16 \
	VAND   weights.B16, V18.B16, V18.B16 \
	VAND   weights.B16, V19.B16, V19.B16 \
	VADDP  V17.B16, V16.B16, V16.B16     \
	VADDP  V19.B16, V18.B16, V18.B16     \
	VADDP  V18.B16, V16.B16, V16.B16     \
	VADDP  V16.B16, V16.B16, V16.B16     \
	VMOV   V16.D[0], having              \
	RBIT   having, having                \
	CBZ    having, none

// TAKE removes the first key from having, and loads its state.
#define TAKE \
	CLZ having, i           \
	ADD i<<4, states, state \
	LSR i, top, i           \
	BIC i, having           \
	LDP (state), (h, p)

// PUT stores the key's state, and goes to again if a key is left.
#define PUT(again) \
	STP  (h, p), (state) \
	CBNZ having, again

#define ABSORB_WORD(word) \
	MUL  prime2, word \
	ROR  $64-31, word \
	MUL  prime1, word \
	EOR  word, h      \
	ROR  $64-27, h    \
	MADD h, prime4, prime1, h

#define ABSORB_BYTE \
	MOVBU.P 1(p), x   \
	MUL     prime5, x \
	EOR     x, h      \
	ROR     $64-11, h \
	MUL     prime1, h

// func sumHeadersARM64(dst []uint64, entries unsafe.Pointer, stride int) (left uint64)
TEXT ·sumHeadersARM64(SB), 0, $1104-48
#define entry  R15
#define step   R16
#define length R17
#define long   R19 // a bit for each key so far, the last in the lowest
	MOVD dst_len+8(FP), count
	MOVD entries+24(FP), entry
	MOVD stride+32(FP), step
	MOVD $const_prime1, prime1
	MOVD $const_prime2, prime2
	MOVD $const_prime3, prime3
	MOVD $const_prime4, prime4
	MOVD $const_prime5, prime5
	MOVD $(1<<63), top
	MOVD $0x8040201008040201, x
	VDUP x, weights.D2

	ADD  $STATES, RSP, states
	ADD  $LENGTHS, RSP, y
	STP  (ZR, ZR), (y)
	STP  (ZR, ZR), 16(y)
	STP  (ZR, ZR), 32(y)
	STP  (ZR, ZR), 48(y)
	MOVD states, state
	MOVD ZR, long
	MOVD ZR, i

begin:
	LDP   (entry), (p, length)
	ADD   step, entry
	CMP   $const_stripeLen, length
	CSEL  LO, length, ZR, length   // a long key takes no step
	ADC   long, long
	MOVB  length, (y)(i)
	ADD   prime5, length, h
	STP.P (h, p), 16(state)
	ADD   $1, i
	CMP   count, i
	BLT   begin

	RBIT long, long
	NEG  count, x
	LSR  x, long                               // by 64 - count, as shifts are modulo 64
	MOVD long, left+40(FP)
	VLD1 (y), [V0.B16, V1.B16, V2.B16, V3.B16]

	FIND(16, find8)

take16:
	TAKE
	LDP.P 16(p), (x, y)
	ABSORB_WORD(x)
	ABSORB_WORD(y)
	PUT(take16)

find8:
	FIND(8, find4)

take8:
	TAKE
	MOVD.P 8(p), x
	ABSORB_WORD(x)
	PUT(take8)

find4:
	FIND(4, find2)

take4:
	TAKE
	MOVWU.P 4(p), x
	MUL     prime1, x
	EOR     x, h
	ROR     $64-23, h
	MADD    h, prime3, prime2, h
	PUT(take4)

find2:
	FIND(2, find1)

take2:
	TAKE
	ABSORB_BYTE
	ABSORB_BYTE
	PUT(take2)

find1:
	FIND(1, finish)

take1:
	TAKE
	ABSORB_BYTE
	PUT(take1)

finish:
	MOVD dst_base+0(FP), y

avalanche:
	MOVD.P 16(states), h
	EOR    h>>33, h
	MUL    prime2, h
	EOR    h>>29, h
	MUL    prime3, h
	EOR    h>>32, h
	MOVD.P h, 8(y)
	SUB    $1, count
	CBNZ   count, avalanche
	RET
