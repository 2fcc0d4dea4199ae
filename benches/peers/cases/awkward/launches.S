// Launches, a supervisor vertex: starts a worker for each job, as soon as one is idle. A job is two
// words: a small number n, and a place for the sum of the numbers below n.

#include <poplar/TileConstants.hpp>

#include "../../../../kernels/asm/vertex.h"

FIELDS JOBS, COUNT
FIELDS N, SUM

VERTEX Launches, supervisor
  ld32 $m1, $m0, COUNT
  ld32 $m0, $m0, JOBS
  setzi $m2, TMEM_REGION0_BASE_ADDR
  sub $m0, $m0, $m2
  setzi $m2, .Ljob
.Lnext:
  run $m2, $m0, 0
  add $m1, $m1, -1
  add $m0, $m0, 8
  brnz $m1, .Lnext
  sync SYNC_LOCAL
  br $lr

.worker
.Ljob:
  ld32 $m0, $mvertex_base, N
  zero $m1
  bri 2f
1:
  add $m1, $m1, $m0
2:
  brnzdec $m0, 1b
  st32 $m1, $mvertex_base, SUM
  exitz $mzero
END_VERTEX Launches
