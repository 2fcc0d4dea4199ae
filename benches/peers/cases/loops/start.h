// How each loop starts. A worker has SHARE bytes of x at $m0 and of y at $m1, their offset in $m6,
// and ROWS - 1 in $m2. The accumulators, $m5 and $a0 to $a5 are zero.
#pragma once

#include "../../../../kernels/asm/vertex.h"

FIELDS X, Y, Z

.macro START
  WORKER_ID $m6
  mul $m6, $m6, SHARE
  ld32 $m0, $mvertex_base, X
  ld32 $m1, $mvertex_base, Y
  add $m0, $m0, $m6
  add $m1, $m1, $m6
  setzi $m2, ROWS - 1
  zero $m5
  CLEAR_ACCUMULATORS $a0
  zero $a0:1
  zero $a2:3
  zero $a4:5
.endm
