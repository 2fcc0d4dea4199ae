// MatMulF16, a supervisor vertex: c = a b or c += a b, with f16 inputs and f16 partials.
//
// matmul.h has the fields, the layout of b and the placement rules, with T and P half. A block is
// 16 deep and 16 wide, or 8 wide on ipu1. Sums are f32 within a block, and round to f16 after each.
//
// Cost: with the names of matmul.h, at most 430 + 48 P + P D (24 n + 131) cycles: 64 multiply-
// accumulates a cycle for each further row, or 32 on ipu1.

#define IN_BYTES 2
#define OUT_BYTES 2
#define STEPS 4
#define BLOCK_WIDTH AMP_UNITS

#include "matmul.h"

#if AMP_UNITS == 8
// One set takes and gives half a word of c a step, so every word is put together in $a4:5.
.macro AMP phase, result, word, half, partials
  .if .Lhas_partials && (\phase & 1)
    f16v4hihoamp $a5, \word, $a3, F16_PHASE(\phase)
  .elseif .Lhas_partials
    f16v4hihoamp $a4, \word, $a2, F16_PHASE(\phase)
  .elseif \phase & 1
    f16v4hihoamp $a5, \word, $azero, F16_PHASE(\phase)
  .else
    f16v4hihoamp $a4, \word, $azero, F16_PHASE(\phase)
  .endif
.endm
#else
.macro AMP phase, result, word, half, partials
  f16v4hihov4amp \result, \word, \partials, F16_PHASE(\phase)
.endm
#endif

VERTEX MatMulF16, supervisor
  MATMUL_SUPERVISOR
  br $lr

  MATMUL_WORKERS
END_VERTEX MatMulF16
