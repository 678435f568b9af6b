// What the arm64 kernels share. The *_generic.go files say what each of them does.
//
// They need only ARMv8.0 with NEON. None names R18, which belongs to the platform, or R27 to R30,
// which belong to the assembler and the runtime. Locals begin at 16(RSP), the first aligned
// address above the saved link register.

// Go's assembler lacks these instructions. They take the numbers of vector registers, in Go's order.
#define ENCODE(op, m, n, d) WORD $((op) | (m)<<16 | (n)<<5 | (d))
#define VBIC1_H8(d)         ENCODE(0x6F009420, 0, 0, d) // d &^ 1
#define VMUL_S4(m, n, d)    ENCODE(0x4EA09C00, m, n, d)
#define VPMUL_B16(m, n, d)  ENCODE(0x6E209C00, m, n, d) // the low byte of a carry-less product
#define VCLZ_H8(n, d)       ENCODE(0x6E604800, 0, n, d)

// These shift each lane of n left by the signed low byte of m's lane, so right if that is negative.
#define VUSHL_H8(m, n, d) ENCODE(0x6E604400, m, n, d)
#define VUSHL_D2(m, n, d) ENCODE(0x6EE04400, m, n, d)

// POINT_AT sets tmp to the address of a field of neonTables.
#define POINT_AT(field) MOVD $·neon+field(SB), tmp

#define WIDE_BIT $0 // of a Kind

// One key on its way to an equation.
#define h     R0
#define a     R1 // h * coeffFactor
#define start R2
#define lo    R3
#define hi    R4
#define tmp   R5

// The Rule, and its constants.
#define seed    R8
#define starts  R9
#define mix1    R10
#define mix2    R11
#define factor  R12
#define flips   R13 // coeffXor
#define special R14 // not 0 if each key must leave the straight path

// A pair of constants is one load, where building them in registers takes eight instructions.
DATA  factors<>+0(SB)/8, $const_mixFactor1
DATA  factors<>+8(SB)/8, $const_mixFactor2
DATA  factors<>+16(SB)/8, $const_coeffFactor
DATA  factors<>+24(SB)/8, $const_coeffXor
DATA  factors<>+32(SB)/8, $const_smashFactor1
DATA  factors<>+40(SB)/8, $const_smashFactor2
GLOBL factors<>(SB), RODATA|NOPTR, $48

#define LOAD_RULE(offset, base) \
	MOVD (offset+Rule_seed)(base), seed     \
	MOVD (offset+Rule_starts)(base), starts \
	MOVD $factors<>(SB), tmp                \
	LDP  (tmp), (mix1, mix2)                \
	LDP  16(tmp), (factor, flips)

// MIX turns a key into its hash under every Kind but RocksDB.
#define MIX(x) \
	ADD seed, x  \
	EOR x>>33, x \
	MUL mix1, x  \
	EOR x>>33, x \
	MUL mix2, x  \
	EOR x>>33, x

// MIX_ROCKSDB needs rocksDBFactor in mix1.
#define MIX_ROCKSDB(x) \
	EOR seed, x \
	MUL mix1, x

// The EQUATION macros turn h into start and the coefficients; at width 128 they also set a.
#define EQUATION64(h, start, lo) \
	UMULH starts, h, start \
	MUL   factor, h, lo    \
	ORR   $1, lo

#define EQUATION128 \
	UMULH starts, h, start \
	MUL   factor, h, hi    \
	EOR   flips, hi, lo    \
	ORR   $1, lo           \
	MOVD  hi, a

#define EQUATION_SMASH \
	MOVD  $factors<>(SB), tmp              \
	LDP   32(tmp), (a, tmp)                \
	UMULH a, h, lo                         \
	MUL   a, h, hi                         \
	MUL   tmp, h, a                        \
	UMULH tmp, h, tmp                      \
	EOR   a, lo                            \
	EOR   tmp, hi                          \
	ORR   $1, lo                           \
	ADD   $(2*const_smashPad), starts, tmp \
	UMULH tmp, h, start                    \
	SUBS  $const_smashPad, start           \
	CSEL  LO, ZR, start, start             \
	SUB   $1, starts, tmp                  \
	AT_MOST(tmp, start)                    \
	MUL   factor, h, a

// BENT_START is bentStart. It turns the place in start into a start, and overwrites bends, a and tmp.
#define BENT_START(last, bends, buckets) \
	MULW   buckets, start, a                         \
	ADD    a>>const_placeBits, bends                 \
	MOVB   (bends), tmp                              \
	MOVB   1(bends), bends                           \
	SUB    tmp, bends                                \
	AND    $(const_Places-1), a                      \
	LSL    $const_placeBits, tmp                     \
	SMADDL a, tmp, bends, bends                      \
	ADD    $(1+2*const_linePad), last, tmp           \
	MULW   tmp, start                                \
	ADD    start>>const_bendShift, bends, start      \
	ASR    $(const_placeBits-const_bendShift), start \
	SUBS   $const_linePad, start                     \
	CSEL   LT, ZR, start, start                      \
	AT_MOST(last, start)

// FITTED_WORDS turns h into coefficients in lo and a fingerprint in a. It needs fingerprintFactor in flips.
#define FITTED_WORDS \
	MUL factor, h, lo \
	ORR $1, lo        \
	MUL flips, h, a   \
	LSR $32, a

// AT_MOST lowers x to limit if it is above, unsigned.
#define AT_MOST(limit, x) \
	CMP  limit, x \
	CSEL HI, limit, x, x
