// HistogramByDataF32, HistogramByDataF16 and their Abs forms, supervisor vertices: each worker counts
// a sixth of the data for every level. The fields are those of stages.h, and a row of `below` has a
// float for each worker.
//
// Of the v aligned vectors that the data touch, each worker in turn takes ceil(v / 6).
//
// Cost: with the largest P of below.h among the workers, 435 + 6 (L P + 10 ceil((L + 1) / 6)) cycles.

#include "stages.h"

#define ROW_BYTES (4 * WORKERS)

#define origin m2  // the data's address, rounded down to a vector
#define share  m3  // in bytes

.macro BY_DATA class, type, absolute
HISTOGRAM_VERTEX \class, supervisor, \type, \absolute
  LAUNCH_BOTH 1f, 3f
1:
  PREPARE $first, DATA, $end, DATA_COUNT, $out, BELOW
  ld32 $nextLevel, $mvertex_base, LEVELS
  ld32 $levelsLeft, $mvertex_base, LEVEL_COUNT
  WORKER_ID $id
  shl $end, $end, .Ltype
  add $end, $end, $first
  andc $origin, $first, 7
  sub $share, $end, $origin
  add $share, $share, 8 * WORKERS - 1
  shr $share, $share, 4
  setzi $at, 43691  // 2^17 / 3, rounded up: exact for any size of a tile
  mul $share, $share, $at
  shr $share, $share, 17
  shl $share, $share, 3
  mul $at, $share, $id
  add $at, $at, $origin
  max $first, $first, $at
  min $first, $first, $end
  add $at, $at, $share
  min $end, $end, $at
  max $end, $end, $first

  sub $at, $end, $first
  shr $at, $at, .Ltype
  st32 $at, $mworker_base, 0
  shl $at, $id, 2
  add $out, $out, $at
  st32step $azero, $mzero, $out+=, WORKERS
  add $levelsLeft, $levelsLeft, -1
  CUT_SPAN
  COUNT_LEVELS 1, WORKERS
  ld32 $below, $mworker_base, 0
  f32fromui32 $below, $below
  st32 $below, $out, 0
  exitz $mzero

3:
  FIRST_BIN ROW_BYTES, 5f
4:
  ld64 $a0:1, $row, 3
  ld64 $a2:3, $row, 4
  { ld64 $a2:3, $row, 5                 ; f32v2add $a0:1, $a0:1, $a2:3 }
  { ld64 $a2:3, $row, 2                 ; f32v2add $a0:1, $a0:1, $a2:3 }
  { ld64 $a2:3, $row, 1                 ; f32v2sub $a0:1, $a0:1, $a2:3 }
  { ld64 $a2:3, $row, 0                 ; f32v2sub $a0:1, $a0:1, $a2:3 }
  { add $row, $row, WORKERS * ROW_BYTES ; f32v2sub $a0:1, $a0:1, $a2:3 }
  { add $binsLeft, $binsLeft, -WORKERS  ; f32add $a0, $a0, $a1 }
  st32step $a0, $mzero, $out+=, WORKERS
  brpos $binsLeft, 4b
5:
  exitz $mzero
END_VERTEX \class
.endm

FOR_EACH_VARIANT BY_DATA, HistogramByData
