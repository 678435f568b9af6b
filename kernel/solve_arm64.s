//go:build gc && !purego

#include "go_asm.h"
#include "textflag.h"
#include "kernel_arm64.h"

// Back-substitution takes a group of 16 slots and an octet of columns at a time: a vector with a
// byte to a slot. Octets are independent chains over the same rows, which are rearranged once
// for all of them into planes. A plane has a byte for each row: its coefficients for eight slots.
//
// For every four solved slots, Solver.above keeps a table of their 16 XORs. A nibble of a plane
// picks an entry, so one TBL applies four slots to 16 rows. That leaves the triangle inside the
// group, where each slot in turn is copied onto the rows that have its coefficient.
//
// An octet's state has the four tables of each group of a block, twice over, so that those above
// any group are next to each other.

#define p         R0
#define q         R1
#define left      R2
#define count     R3
#define slot      R4 // the group's first, within its block
#define solver    R6
#define constants R7
#define out       R15 // the block's first segment
#define outStart  R16
#define block     R17 // its rows
#define los       R19 // their low words, side by side
#define cols      R20
#define width     R21
#define segment   R22 // bytes in one
#define tables    R23
#define firstSlot R24 // the block's, in the whole ribbon
#define salt      R25
#define frame     R26

// The frame has arrays for one block. It begins with 128 bytes for each octet, which hold first
// the results and then the solution.
#define resultsAt 512  // 32 bits to a slot
#define losAt     1024 // if rows have results
#define hisAt     2048

// While results are made for rows that have none.
#define fills    V8  // unsalted, for the next four slots
#define fillStep V9
#define salts    V13
#define fillMix1 V11
#define fillMix2 V12
#define none     V10

// While planes are made. Rows 0 to 7 and rows 8 to 15 each have a register, with 16 bits to a row.
// V8 and V9 have each row's place in the group, and V10 and V11 that less 16.
#define carry0 V12
#define carry1 V13

// While octets are solved. V16 to V31 hold the planes of the groups above, the nearest first.
#define z      V11
#define zPairs V12 // the XOR of each two slots of z, which it must follow for TBL
#define nibble V13 // 15 in every byte
#define own0   V8  // own0 to own3 have the coefficients for four slots of the group in their high nibbles
#define own1   V14
#define own2   V9
#define own3   V15

#define XOR_SHIFTED(by, x) \
	VUSHR $by, x.S4, V7.S4 \
	VEOR  V7.B16, x.B16, x.B16

#define SALT(x, number) \
	VEOR salts.B16, x.B16, x.B16 \
	XOR_SHIFTED(16, x)           \
	VMUL_S4(11, number, number)  \
	XOR_SHIFTED(13, x)           \
	VMUL_S4(12, number, number)  \
	XOR_SHIFTED(16, x)

// IF_EMPTY keeps the fills of those of four rows, in x and y, that are empty.
#define IF_EMPTY(x, y, fills) \
	VUZP1 y.S4, x.S4, x.S4    \
	VCMEQ none.S4, x.S4, x.S4 \
	VAND  x.B16, fills.B16, fills.B16

// LOAD_WORDS gives a word of each of 16 rows, cut into quarters.
#define LOAD_WORDS \
	VLD4.P 64(p), [V0.H8, V1.H8, V2.H8, V3.H8] \
	VLD4   (p), [V4.H8, V5.H8, V6.H8, V7.H8]

#define CARRIED_PLANES(low, high) \
	VUZP1 carry1.B16, carry0.B16, low.B16 \
	VUZP2 carry1.B16, carry0.B16, high.B16

// PLANES shifts a quarter of each row by the row's place, which lines it up with a group.
// Number is that of low, which high follows.
#define PLANES(quarter, low, high, number) \
	VUSHL_H8(8, quarter, number)          \
	VUSHL_H8(9, quarter+4, number+1)      \
	VORR low.B16, carry0.B16, carry0.B16  \
	VORR high.B16, carry1.B16, carry1.B16 \
	CARRIED_PLANES(low, high)             \
	VUSHL_H8(10, quarter, 12)             \
	VUSHL_H8(11, quarter+4, 13)

// LOOK_UP applies a plane's eight slots to the rows, and leaves the sum in x.
#define LOOK_UP(offset, plane, x) \
	FLDPQ (offset)(tables), (F2, F3)    \
	VAND  nibble.B16, plane.B16, V4.B16 \
	VUSHR $4, plane.B16, V5.B16         \
	VTBL  V4.B16, [V2.B16], V2.B16      \
	VTBL  V5.B16, [V3.B16], V3.B16      \
	VEOR  V3.B16, V2.B16, x.B16

// APPLY adds to z what the nth group above contributes.
#define APPLY(nth, low, high) \
	LOOK_UP(64*nth, low, V0)     \
	LOOK_UP(64*nth+32, high, V1) \
	VEOR V1.B16, V0.B16, V0.B16  \
	VEOR V0.B16, z.B16, z.B16

// SUBSTITUTE adds one slot of z to the rows that have its coefficient. The selector is the slot's
// number plus a bit that puts it out of TBL's range, which the coefficient clears.
// The TBL and the EOR are all that one slot adds to the chain.
#define SUBSTITUTE(selector, own) \
	VBIT own.B16, none.B16, selector.B16     \
	VTBL selector.B16, [z.B16], selector.B16 \
	VEOR selector.B16, z.B16, z.B16

// SUBSTITUTE_THREE does all but the lowest of four slots, whose selector it leaves in V0.
#define SUBSTITUTE_THREE(lowest, own) \
	FLDPQ (neonTables_selectors+16*lowest)(constants), (F0, F1)    \
	FLDPQ (neonTables_selectors+16*lowest+32)(constants), (F2, F3) \
	SUBSTITUTE(V3, own)                                            \
	SUBSTITUTE(V2, own)                                            \
	SUBSTITUTE(V1, own)

// TABULATE makes the nth table of z's group.
#define TABULATE(nth, table) \
	FLDPQ (neonTables_terms+32*nth)(constants), (F4, F5) \
	VTBL  V4.B16, [z.B16, zPairs.B16], V4.B16            \
	VTBL  V5.B16, [z.B16, zPairs.B16], V5.B16            \
	VEOR  V5.B16, V4.B16, table.B16

// func solveARM64(s *Solver, dst []byte, rows []uint64, columns int)
TEXT ·solveARM64(SB), 0, $3152-64
	MOVD  s+0(FP), solver
	MOVD  dst_base+8(FP), outStart
	MOVD  dst_len+16(FP), out
	MOVD  rows_base+32(FP), block
	MOVD  rows_len+40(FP), count
	MOVD  columns+56(FP), cols
	ADD   outStart, out
	ADD   count<<3, block
	MOVD  $·neon(SB), constants
	ADD   $(16+63), RSP, frame
	AND   $-64, frame
	MOVWU Solver_salt(solver), salt
	MOVWU Solver_left(solver), firstSlot
	ADD   firstSlot<<6, count, firstSlot
	MOVBU (Solver_shape+Shape_Kind)(solver), tmp
	MOVD  $64, width
	TBZ   WIDE_BIT, tmp, sized
	MOVD  $128, width

sized:
	LSR $3, width, segment

nextBlock:
	MSUB cols, out, segment, out
	ADD  $resultsAt, frame, q
	MOVD width, count
	TBZ  $7, width, narrow

	// Take the rows apart.
	SUB  $(24*128), block
	MOVD block, p
	ADD  $losAt, frame, los
	MOVD los, tmp

split:
	VLD3.P  48(p), [V0.D2, V1.D2, V2.D2]
	VLD3.P  48(p), [V3.D2, V4.D2, V5.D2]
	VUZP1   V5.S4, V2.S4, V2.S4
	FMOVQ   F1, (hisAt-losAt)(tmp)
	FMOVQ   F4, (hisAt-losAt+16)(tmp)
	FSTPQ.P (F0, F3), 32(tmp)
	FMOVQ.P F2, 16(q)
	SUBS    $4, count
	BGT     split
	B       groups

narrow:
	MOVBU (Solver_shape+Shape_Kind)(solver), tmp
	TST   $const_withResults, tmp
	BEQ   noResults
	SUB   $(16*64), block
	MOVD  block, p
	ADD   $losAt, frame, los
	MOVD  los, tmp

splitPairs:
	VLD2.P  32(p), [V0.D2, V1.D2]
	VLD2.P  32(p), [V2.D2, V3.D2]
	VUZP1   V3.S4, V1.S4, V1.S4
	FSTPQ.P (F0, F2), 32(tmp)
	FMOVQ.P F1, 16(q)
	SUBS    $4, count
	BGT     splitPairs
	B       groups

	// A result is the slot's fill if it is empty, and otherwise 0.
noResults:
	SUB   $(8*64), block
	SUB   $64, firstSlot
	MOVD  block, los
	MOVD  block, p
	FLDPQ neonTables_fills(constants), (F0, F9)
	MOVW  $const_fillFactor, tmp
	MULW  firstSlot, tmp
	VDUP  tmp, fills.S4
	VADD  V0.S4, fills.S4, fills.S4
	VMOVI $0, none.B16
	CBZ   salt, fill
	VDUP  salt, salts.S4
	MOVW  $const_fillMix1, tmp
	VDUP  tmp, fillMix1.S4
	MOVW  $const_fillMix2, tmp
	VDUP  tmp, fillMix2.S4

fill:
	VMOV fills.B16, V4.B16
	VADD fillStep.S4, V4.S4, V5.S4
	VADD fillStep.S4, V5.S4, fills.S4
	CBZ  salt, salted
	SALT(V4, 4)
	SALT(V5, 5)

salted:
	VLD1.P  64(p), [V0.D2, V1.D2, V2.D2, V3.D2]
	IF_EMPTY(V0, V1, V4)
	IF_EMPTY(V2, V3, V5)
	FSTPQ.P (F4, F5), 32(q)
	SUBS    $8, count
	BGT     fill

groups:
	SUB $16, width, slot

nextGroup:
	ADD   slot<<2, frame, p
	ADD   $resultsAt, p
	VLD4  (p), [V0.B16, V1.B16, V2.B16, V3.B16]
	ADD   slot, frame, q
	FMOVQ F0, (q)
	FMOVQ F1, 128(q)
	FMOVQ F2, 256(q)
	FMOVQ F3, 384(q)

	FLDPQ neonTables_places(constants), (F8, F9)
	FLDPQ (neonTables_places+32)(constants), (F10, F11)
	VMOVI $0, carry0.B16
	VMOVI $0, carry1.B16
	ADD   slot<<3, los, p
	LOAD_WORDS
	VBIC1_H8(0) // a row's first coefficient is its own slot's
	VBIC1_H8(4)
	PLANES(0, own1, own3, 14)
	PLANES(1, V16, V17, 16)
	PLANES(2, V18, V19, 18)
	PLANES(3, V20, V21, 20)
	CARRIED_PLANES(V22, V23)
	TBZ   $7, width, arranged
	ADD   $(hisAt-losAt-64), p
	LOAD_WORDS
	PLANES(0, V22, V23, 22)
	PLANES(1, V24, V25, 24)
	PLANES(2, V26, V27, 26)
	PLANES(3, V28, V29, 28)
	CARRIED_PLANES(V30, V31)

arranged:
	VMOVI $0, none.B16
	VMOVI $15, nibble.B16
	VSHL  $4, own1.B16, own0.B16
	VSHL  $4, own3.B16, own2.B16
	VBIT  nibble.B16, none.B16, own1.B16
	VBIT  nibble.B16, none.B16, own3.B16
	ADD   $Solver_above, solver, tables
	ADD   slot<<2, tables
	MOVD  cols, left

	// The nearest group was solved last, so it comes last.
nextOctet:
	VLD1 (q), [z.B16]
	TBZ  $7, width, near
	APPLY(8, V30, V31)
	APPLY(7, V28, V29)
	APPLY(6, V26, V27)
	APPLY(5, V24, V25)

near:
	APPLY(4, V22, V23)
	APPLY(3, V20, V21)
	APPLY(2, V18, V19)
	APPLY(1, V16, V17)
	SUBSTITUTE_THREE(12, own3)
	SUBSTITUTE(V0, own3)
	SUBSTITUTE_THREE(8, own2)
	SUBSTITUTE(V0, own2)
	SUBSTITUTE_THREE(4, own1)
	SUBSTITUTE(V0, own1)
	SUBSTITUTE_THREE(0, own0)
	VST1 [z.B16], (q)

	VREV16 z.B16, zPairs.B16
	VEOR   z.B16, zPairs.B16, zPairs.B16
	TABULATE(0, V0)
	TABULATE(1, V1)
	TABULATE(2, V2)
	TABULATE(3, V3)
	ADD    width<<2, tables, p
	VST1   [V0.B16, V1.B16, V2.B16, V3.B16], (tables)
	VST1   [V0.B16, V1.B16, V2.B16, V3.B16], (p)

	ADD  $(128*8), tables
	ADD  $128, q
	SUBS $8, left
	BGT  nextOctet
	SUBS $16, slot
	BGE  nextGroup

	// Turn bytes into segments, 64 slots at a time. Each of four registers has every fourth slot.
	MOVD ZR, slot

nextWord:
	ADD  slot, frame, p
	ADD  slot>>3, out, q
	MOVD cols, left

writeOctet:
	VLD4  (p), [V0.B16, V1.B16, V2.B16, V3.B16]
	VMOVI $1, V8.B16
	MOVD  $8, count
	AT_MOST(left, count)

writeColumn:
	VCMTST V8.B16, V0.B16, V4.B16
	VCMTST V8.B16, V1.B16, V5.B16
	VCMTST V8.B16, V2.B16, V6.B16
	VCMTST V8.B16, V3.B16, V7.B16
	VADD   V8.B16, V8.B16, V8.B16
	VSRI   $1, V4.B16, V5.B16
	VSRI   $1, V6.B16, V7.B16
	VSRI   $2, V5.B16, V7.B16
	VUZP1  V7.B16, V7.B16, V4.B16
	VUZP2  V7.B16, V7.B16, V5.B16
	VSRI   $4, V4.B8, V5.B8
	VST1.P [V5.B8], (q)(segment)
	SUBS   $1, count
	BGT    writeColumn

	ADD  $128, p
	SUBS $8, left
	BGT  writeOctet
	ADD  $64, slot
	CMP  width, slot
	BLO  nextWord

	CMP outStart, out
	BHI nextBlock
	RET

#define in        R6
#define blockSize R7
#define frameEnd  R17

#define least0  V4 // the least that a column has been when its turn came
#define least1  V5
#define weights V6

// ELIMINATE clears the top bit of pivot from other, since XOR makes other less just if it has that bit.
#define ELIMINATE(pivot, other) \
	VEOR  pivot.B16, other.B16, V16.B16 \
	VUMIN V16.S4, other.S4, other.S4

// This is Gaussian elimination in eight half blocks at once, one to a 32-bit lane.
// The frame has 32 bytes for each column.
//
// func dependentARM64(flags []uint8, data []byte, columns int)
TEXT ·dependentARM64(SB), 0, $1032-56
	MOVD  flags_base+0(FP), out
	MOVD  flags_len+8(FP), count
	MOVD  data_base+24(FP), in
	MOVD  columns+48(FP), blockSize
	LSL   $3, blockSize
	ADD   $16, RSP, frame
	ADD   blockSize<<2, frame, frameEnd
	POINT_AT(neonTables_weights)
	VLD1  (tmp), [weights.H8]
	VMOVI $0, none.B16

nextGroup:
	MOVD frame, p
	ADD  blockSize<<1, in, q

gather:
	FMOVD   (in)(blockSize), F1
	FMOVD   (q)(blockSize), F3
	FMOVD.P 8(in), F0
	FMOVD.P 8(q), F2
	VZIP1   V1.D2, V0.D2, V0.D2
	VZIP1   V3.D2, V2.D2, V2.D2
	FSTPQ.P (F0, F2), 32(p)
	CMP     frameEnd, p
	BLO     gather
	ADD     blockSize, q, in

	VMOVI $255, least0.B16
	VMOVI $255, least1.B16
	MOVD  frame, p

pivot:
	FLDPQ.P 32(p), (F0, F1)
	VUMIN   V0.S4, least0.S4, least0.S4
	VUMIN   V1.S4, least1.S4, least1.S4
	CMP     frameEnd, p
	BEQ     flag
	MOVD    p, q

eliminate:
	FLDPQ   (q), (F2, F3)
	ELIMINATE(V0, V2)
	ELIMINATE(V1, V3)
	FSTPQ.P (F2, F3), 32(q)
	CMP     frameEnd, q
	BLO     eliminate
	B       pivot

flag:
	VCMEQ  none.S4, least0.S4, V0.S4
	VCMEQ  none.S4, least1.S4, V1.S4
	VUZP1  V1.H8, V0.H8, V0.H8
	VAND   weights.B16, V0.B16, V0.B16
	VADDV  V0.H8, V0
	VST1.P V0.B[0], 1(out)
	SUBS   $1, count
	BGT    nextGroup
	RET
