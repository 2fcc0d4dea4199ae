// ReduceRowsF32, ReduceRowsF16, ReduceRowsI32 and ReduceRowsU32, multi-vertices: reduce runs of
// consecutive elements.
//
//   out[b] := the operation over in[b * height .. min((b + 1) * height, rows)]
//
//   Input<Vector<T, ONE_PTR>>   in         rows elements, at any address
//   Output<Vector<P, ONE_PTR>>  out        ceil(rows / height) results; P is float if T is half
//   unsigned                    operation  0 sum, 1 sum of squares, 2 max, 3 min, 4 max of absolute
//                                          values (not for integers)
//   unsigned                    rows
//   unsigned                    height     at least 1
//
// The runs are dealt out in turn. Nothing outside `in` is read.
//
// Cost of a sum: a worker takes about 25 slots, and for each run of v whole vectors and e other
// elements 25 + v + e (float) or 28 + v + 2e (half). If all runs are aligned it takes about 35, and
// 6 + v or 9 + v. For integers it takes 16, and 14 + 2n for a run of n.

#include "fold.h"

#define skip  m8   // bytes from the end of a run to the start of the worker's next
#define spare m9   // elements after the current run
#define tail  m10  // elements after the last whole vector

// Takes `count` elements, fewer than a vector has.
.macro TAKE_LOOSE count
  REPEAT \count
  TAKE_ELEMENT 1
  .if .Ltype == F16
    { nop ; sort4x16lo $a0, $a0, $a2 }
  .endif
  END_REPEAT
.endm

// Reduces the lanes to $a4 with f32v2`name` and f32`name`.
.macro JOIN_LANES name
  .if .Ltype == F16
    f32v2\name $totals, $totals, $totalsHigh
  .endif
  f32\name $a4, $a4, $a5
.endm

// Stores the result of a float or half run, and makes ready for another.
.macro STORE_RUN
  .if .Loperation <= SUM_SQUARES
    JOIN_LANES add
  .elseif .Loperation == MIN
    JOIN_LANES min
  .else
    JOIN_LANES max
  .endif
  { st32step $a4, $mzero, $out+=, WORKERS ; mov $totals, $identities }
.endm

.macro FLOAT_RUN
  add $scratch, $in, $at
  sub $scratch, 0, $scratch
  and $scratch, $scratch, 7
  shr $scratch, $scratch, .Lsize
  min $scratch, $scratch, $left
  sub $left, $left, $scratch
  TAKE_LOOSE $scratch
  and $tail, $left, (1 << LANE_BITS) - 1
  shr $left, $left, LANE_BITS
  TAKE_ALL TAKE_VECTOR, 1
  FOLD mul $scratch, $height, WORKERS
  mov $values, $identities
  TAKE_LOOSE $tail
  FINISH add $row, $row, $scratch
  STORE_RUN
.endm

// Takes the worker's runs of full height, if they are whole vectors and one rpt can count those.
.macro ALIGNED_RUNS
  shl $skip, $height, .Lsize
  or $scratch, $skip, $in
  and $scratch, $scratch, 7
  brnz $scratch, 1f
  shr $left, $skip, 3
  cmpult $scratch, $left, MAX_REPEAT + 1
  brz $scratch, 1f
  { sub $spare, $lastRow, $row     ; mov $values, $identities }
  { sub $spare, $spare, $height    ; mov $totals, $identities }
  add $spare, $spare, 1
  brneg $spare, 1f
  shl $at, $row, .Lsize
  mul $skip, $skip, WORKERS - 1
  mul $scratch, $height, WORKERS
2:
  REPEAT $left
  TAKE_VECTOR 1
  END_REPEAT
  FINISH sub $spare, $spare, $scratch
  STORE_RUN
  { add $at, $at, $skip ; mov $values, $identities }
  brpos $spare, 2b
  shr $row, $at, .Lsize
.endm

.macro INTEGER_RUN
  TAKE_ALL TAKE_ELEMENT, 1
  mul $scratch, $height, WORKERS
  add $row, $row, $scratch
  st32step $total, $mzero, $out+=, WORKERS
.endm

.macro RUNS
  .if .Ltype < I32
    ALIGNED_RUNS
  .endif
1:
  START
  shl $at, $row, .Lsize
  .if IS_INTEGER
    INTEGER_RUN
  .else
    FLOAT_RUN
  .endif
  bri 1b
.endm

.macro REDUCE_ROWS class, type
VERTEX \class
  LOAD_FIELDS \type
  WORKER_ID $scratch
  mul $row, $scratch, $height
  shl $scratch, $scratch, 2
  add $out, $out, $scratch
  FOR_THE_OPERATION RUNS
END_VERTEX \class
.endm

REDUCE_ROWS ReduceRowsF32, F32
REDUCE_ROWS ReduceRowsF16, F16
REDUCE_ROWS ReduceRowsI32, I32
REDUCE_ROWS ReduceRowsU32, U32
