// MatMulF8, a supervisor vertex for ipu21: c = 2^scale a b or c += 2^scale a b, with FP8 inputs and
// f16 partials.
//
// matmul.h has the first fields, the layout of b and the placement rules, with T unsigned char and
// P half. A block is 32 deep and 16 wide. These fields follow:
//
//   unsigned  aFormat  0 for F152, 1 for F143
//   unsigned  bFormat  the same
//   int       scale    the sum of the scales of a and b, -32 to 31
//
// $FP_INFMT and $FP_ISCL are put back afterwards. It takes 8 bytes of stack.
//
// Cost: with the names of matmul.h, at most 440 + 48 P + P D (24 n + 131) cycles:
// 128 multiply-accumulates a cycle for each further row.

#define IN_BYTES 1
#define OUT_BYTES 2
#define STEPS 4
#define BLOCK_WIDTH 16

#include "matmul.h"

#define A_FORMAT MORE_FIELDS
#define B_FORMAT (MORE_FIELDS + 1)
#define SCALE    (MORE_FIELDS + 2)

FIELDS SAVED_FORMAT, SAVED_SCALE
#define SAVED_BYTES 8

.macro AMP phase, result, word, half, partials
  f8v8hihov4amp \result, \word, \partials, F16_PHASE(\phase)
.endm

VERTEX MatMulF8, supervisor
  ld32 $m1, $state, A_FORMAT
  ld32 $m2, $state, B_FORMAT
  ld32 $m3, $state, SCALE
  add $sp, $sp, -SAVED_BYTES
  get $m4, $FP_INFMT
  shl $m1, $m1, 1
  get $m5, $FP_ISCL
  or $m1, $m1, $m2
  st32 $m4, $sp, SAVED_FORMAT
  st32 $m5, $sp, SAVED_SCALE
  put $FP_ISCL, $m3
  put $FP_INFMT, $m1
  MATMUL_SUPERVISOR
  ld32 $m4, $sp, SAVED_FORMAT
  ld32 $m5, $sp, SAVED_SCALE
  add $sp, $sp, SAVED_BYTES
  put $FP_INFMT, $m4
  put $FP_ISCL, $m5
  br $lr

  MATMUL_WORKERS
END_VERTEX MatMulF8
