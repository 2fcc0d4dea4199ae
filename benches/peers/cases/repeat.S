// Repeat, a supervisor vertex: runs another vertex on its own fields, $m1 times and at least once.
//
// The case gives $m1 in its state, and names the entry of the other vertex as one of these macros:
//
//   WORKER      it runs on one worker
//   MULTI       it runs on all six
//   SUPERVISOR  the supervisor calls it
//
// AFTERWARDS may name a multi-vertex that runs once at the end.

#include <poplar/TileConstants.hpp>

#include "../../../kernels/asm/vertex.h"

FIELDS STATE, LEFT, RETURN
#define FRAME 16

VERTEX Repeat, supervisor
  add $sp, $sp, -FRAME
  st32 $m0, $sp, STATE
  st32 $lr, $sp, RETURN
.Lagain:
  add $m1, $m1, -1
  st32 $m1, $sp, LEFT
#if defined(SUPERVISOR)
  call $lr, SUPERVISOR
#elif defined(MULTI)
  setzi $m1, MULTI
  runall $m1, $m0, 0
  sync SYNC_LOCAL
#else
  setzi $m1, TMEM_REGION0_BASE_ADDR
  sub $m0, $m0, $m1
  setzi $m1, WORKER
  run $m1, $m0, 0
  sync SYNC_LOCAL
#endif
  ld32 $m1, $sp, LEFT
  ld32 $m0, $sp, STATE
  brnz $m1, .Lagain
#ifdef AFTERWARDS
  setzi $m1, AFTERWARDS
  runall $m1, $m0, 0
  sync SYNC_LOCAL
#endif
  ld32 $lr, $sp, RETURN
  add $sp, $sp, FRAME
  br $lr
END_VERTEX Repeat
