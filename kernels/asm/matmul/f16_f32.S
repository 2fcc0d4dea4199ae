// MatMulF16F32, a supervisor vertex: c = a b or c += a b, with f16 inputs and f32 partials.
//
// matmul.h has the fields, the layout of b and the placement rules, with T half and P float. A
// block is 16 deep and 8 wide: an instruction moves two f32 partials, which feeds one set of units.
//
// Cost: with the names of matmul.h, at most 430 + 48 P + P D (24 n + 115) cycles: 32 multiply-
// accumulates a cycle for each further row.

#define IN_BYTES 2
#define OUT_BYTES 4
#define STEPS 4
#define BLOCK_WIDTH 8

#include "matmul.h"

.macro AMP phase, result, word, half, partials
  f16v4sisoamp \result, \word, \partials, F16_PHASE(\phase)
.endm

VERTEX MatMulF16F32, supervisor
  MATMUL_SUPERVISOR
  br $lr

  MATMUL_WORKERS
END_VERTEX MatMulF16F32
