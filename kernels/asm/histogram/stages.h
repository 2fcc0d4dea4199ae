// What HistogramByLimit and HistogramByData share: their fields, and a supervisor that launches the
// workers twice. They first count into `below`. When all have ended, they take its differences.
// HistogramBySearch launches its workers in the same way.
//
//   Input<Vector<T, SPAN>>             data    at any address
//   Input<Vector<T, SPAN>>             levels  L of them, in ascending order
//   Output<Vector<float, ONE_PTR, 8>>  below   scratch: L + 2 rows, of the elements below minus
//                                              infinity and below each level, and of all elements
//   Output<Vector<float, ONE_PTR>>     counts  L + 1 bins; bin i is levels[i - 1] <= x < levels[i]
#pragma once

#include "below.h"

FIELDS DATA, DATA_COUNT, LEVELS, LEVEL_COUNT, BELOW, COUNTS

#define id       m11
#define binsLeft m10  // after the current one
#define row      m8

.macro LAUNCH_BOTH count, subtract
  setzi $m1, \count
  setzi $m2, \subtract
  runall $m1, $m0, 0
  sync SYNC_LOCAL
  runall $m2, $m0, 0
  sync SYNC_LOCAL
  br $lr
  .worker
  .align 8
.endm

// Points $row and $out at the worker's first bin, or ends a worker that has none. The bins are dealt
// out in turn. Takes 12 slots.
.macro FIRST_BIN rowBytes, done
  WORKER_ID $id
  ld32 $binsLeft, $mvertex_base, LEVEL_COUNT
  sub $binsLeft, $binsLeft, $id
  brneg $binsLeft, \done
  ld32 $row, $mvertex_base, BELOW
  ld32 $out, $mvertex_base, COUNTS
  mul $at, $id, \rowBytes
  add $row, $row, $at
  shl $at, $id, 2
  add $out, $out, $at
.endm
