// A supervisor vertex that loads the AMP weights from x, and runs workload.S on all six workers.
// Each has SHARE bytes of x at $m0 and of y at $m1, ROWS - 1 in $m2, and zeros in what else it reads.
#include "poplar/TileConstants.hpp"

.supervisor
.globl launch
launch:
  ld32 $m1, $m0, 0
  put $CCCSLOAD, $m1
.set word, 0
.rept 64
  ld64putcs word
  .set word, word + 1
.endr
  setzi $m1, worker
  runall $m1, $m0, 0
  sync TEXCH_SYNCZONE_LOCAL
  br $lr

.worker
worker:
  get $m2, $WSR
  and $m2, $m2, 7
  mul $m2, $m2, SHARE
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  add $m0, $m0, $m2
  add $m1, $m1, $m2
  setzi $m2, ROWS - 1
  zero $m5
  setzi $a0, 1 << CSR_W_FP_CLR__ZAACC__SHIFT
  uput $FP_CLR, $a0
  zero $a0:1
  zero $a2:3
  zero $a4:5
#include "workload.S"
