// HistogramByLimitF32, HistogramByLimitF16 and their Abs forms, supervisor vertices: the levels are
// dealt out in turn, and each worker reads all the data. The fields are those of stages.h, and a row
// of `below` is one float.
//
// Cost: with the P of below.h, 334 + 6 (ceil(L / 6) P + 5 ceil((L + 1) / 6)) cycles, and 34 more if
// L is a multiple of 6.

#include "stages.h"

.macro BY_LIMIT class, type, absolute
HISTOGRAM_VERTEX \class, supervisor, \type, \absolute
  LAUNCH_BOTH 1f, 3f
1:
  PREPARE $first, DATA, $end, DATA_COUNT, $out, BELOW
  ld32 $nextLevel, $mvertex_base, LEVELS
  ld32 $levelsLeft, $mvertex_base, LEVEL_COUNT
  WORKER_ID $id
  // The last worker, which has the fewest levels, writes the first and last rows.
  cmpeq $at, $id, WORKERS - 1
  brz $at, 2f
  TO_FLOAT $below, $end
  add $at, $levelsLeft, 1
  st32 $below, $out, $at
  st32 $azero, $out, 0
2:
  shl $end, $end, .Ltype
  add $end, $end, $first
  shl $at, $id, .Ltype
  add $nextLevel, $nextLevel, $at
  add $id, $id, 1
  sub $levelsLeft, $levelsLeft, $id
  shl $at, $id, 2
  add $out, $out, $at
  CUT_SPAN
  COUNT_LEVELS WORKERS, WORKERS
  exitz $mzero

3:
  FIRST_BIN 4, 5f
4:
  ld32 $a1, $row, 1
  ld32step $a0, $mzero, $row+=, WORKERS
  { add $binsLeft, $binsLeft, -WORKERS ; f32sub $a0, $a1, $a0 }
  st32step $a0, $mzero, $out+=, WORKERS
  brpos $binsLeft, 4b
5:
  exitz $mzero
END_VERTEX \class
.endm

FOR_EACH_VARIANT BY_LIMIT, HistogramByLimit
