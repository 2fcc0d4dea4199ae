// LuCorner, a supervisor vertex: factors a block of 16 by 16 in place, without pivoting.
//
//   InOut<Vector<float, ONE_PTR, 8>>  core  16 rows of 16 elements, and then 16 divisors
//
// The divisors are written. They are the pivots, with infinity for one that is zero or denormal,
// so such a pivot has multipliers of zero. The rows below each pivot are dealt out in turn.
//
// Cost: at most 5,200 cycles.

#include "narrow.h"

FIELDS CORE

#define DIVISORS (EDGE * EDGE)

#define own   m4  // bytes in as many rows as the worker's number
#define more  m5

.macro LAUNCH label
  setzi $m1, \label
  sync SYNC_LOCAL
  runall $m1, $m0, 0
.endm

VERTEX LuCorner, supervisor
  setzi $m1, .Lset_up
  runall $m1, $m0, 0
  .irp column, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
    LAUNCH .Lcolumn_\column
  .endr
  LAUNCH .Ldivisors
  sync SYNC_LOCAL
  br $lr

.worker
.Lset_up:
  WORKER_ID $own
  ld32 $panel, $mvertex_base, CORE
  shl $own, $own, ROW_SHIFT
  .irp column, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
.Lcolumn_\column:
    ld32 $divisor, $panel, $mzero, \column * (EDGE + 1)
    { add $at, $own, (\column + 1) * ROW_BYTES     ; GUARD 0 }
    { add $pivotRow, $panel, \column * ROW_BYTES   ; GUARD 1 }
    { cmpult $more, $at, EDGE * ROW_BYTES          ; GUARD 2 }
    { brz $more, .Lexit                            ; GUARD 3 }
    .align 8
1:
    ELIMINATE_COLUMN \column, 0
    .if \column + 1 + WORKERS < EDGE
      add $at, $at, WORKERS * ROW_BYTES
      cmpult $more, $at, EDGE * ROW_BYTES
      brnz $more, 1b
    .endif
    exitz $mzero
  .endr

.Ldivisors:
  shr $at, $own, ROW_SHIFT - 2
1:
  mul $more, $at, EDGE + 1
  ld32 $divisor, $panel, $more, 0
  GUARD 0
  GUARD 1
  GUARD 2
  { cmpult $more, $at, 4 * (EDGE - WORKERS); GUARD 3 }
  st32 $divisor, $panel, $at, DIVISORS
  add $at, $at, 4 * WORKERS
  brnz $more, 1b
.Lexit:
  exitz $mzero
END_VERTEX LuCorner
