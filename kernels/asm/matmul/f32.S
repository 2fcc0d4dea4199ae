// MatMulF32, a supervisor vertex: c = a b, c += a b or c -= a b, in f32.
//
// matmul.h has the fields, the layout of b and the placement rules, with T and P float. A block is
// 8 deep and 16 wide, or 8 wide on ipu1. Mode 2 subtracts: the AMP units only add, so the workers
// negate c before and after. Where b has to be packed anyway, PackF32 negates it at no cost.
//
// Cost: with the names of matmul.h, at most 430 + 72 P + P D (48 n + 155) cycles: 16 multiply-
// accumulates a cycle for each further row, or 8 on ipu1. Subtracting adds 80 + P (6 W n + 108).

#define IN_BYTES 4
#define OUT_BYTES 4
#define STEPS 8
#define BLOCK_WIDTH AMP_UNITS
#define SUBTRACTS

#include "matmul.h"

#if AMP_UNITS == 8
#define F32_AMP f32sisoamp
#else
#define F32_AMP f32sisov2amp
#endif

.macro AMP phase, result, word, input, partials
  F32_AMP \result, \input, \partials, TAMP_F32_E4_P0 + \phase * (TAMP_F32_E4_P1 - TAMP_F32_E4_P0)
.endm

// Loads word .Lword of a run of rows, negates the word before, and stores the one two before that.
.macro NEGATE_WITH result
  .set .Lload_move, (((.Lword + 1) % C_WORDS == 0) & 1) * NEXT_C_ROW
  .set .Lstore_move, (((.Lword - 2) % C_WORDS == 0) & 1) * NEXT_C_ROW
  { ldst64pace $a0:1, \result, $pointers+=, $strides, .Lload_move | (.Lstore_move << 2)
    f32v2sub \result, $azeros, $a0:1 }
.endm

.macro NEGATE_WORDS count
  .set .Lword, 3
  .rept \count
    .if .Lword & 1
      NEGATE_WITH $a4:5
    .else
      NEGATE_WITH $a6:7
    .endif
    .set .Lword, .Lword + 1
  .endr
.endm

VERTEX MatMulF32, supervisor
  MATMUL_SUPERVISOR
  br $lr

  MATMUL_WORKERS

// Negates the worker's rows of c, a panel at a time from the last.
#define offset aBlock
.Lnegate:
  add $loops, $loops, 2
  brneg $loops, .Lidle
  ld32 $offset, $mvertex_base, WIDTH
  shl $offset, $offset, 2
.Lnegate_panel:
  add $offset, $offset, -8 * C_WORDS
  add $m1, $cRows, $offset
  add $m0, $m1, 3 * 8
  tapack $pointers, $m0, $mzero, $m1
  ld64 $a0:1, $cRows, $offset, 0
  { ld64 $a0:1, $cRows, $offset, 1; f32v2sub $a4:5, $azeros, $a0:1 }
  { ld64 $a0:1, $cRows, $offset, 2; f32v2sub $a6:7, $azeros, $a0:1 }
  REPEAT $loops
    NEGATE_WORDS C_WORDS
  END_REPEAT
  NEGATE_WORDS (C_WORDS - 3)
  { st64pace $a6:7, $pointers+=, $strides, NEXT_WORD; f32v2sub $a6:7, $azeros, $a0:1 }
  st64pace $a4:5, $pointers+=, $strides, NEXT_WORD
  st64pace $a6:7, $pointers+=, $strides, NEXT_WORD
  brnz $offset, .Lnegate_panel
  add $loops, $loops, -2
  exitz $mzero
END_VERTEX MatMulF32

// MatMulF32Until has two more fields, and does nothing unless `now` is below `until`.
//
//   Input<unsigned>  now
//   unsigned         until

VERTEX MatMulF32Until, supervisor
  ld32 $m1, $m0, MORE_FIELDS
  ld32 $m2, $m0, MORE_FIELDS + 1
  ld32 $m1, $m1, 0
  cmpult $m1, $m1, $m2
  brnz $m1, __runCodelet_MatMulF32
  br $lr
END_VERTEX MatMulF32Until
