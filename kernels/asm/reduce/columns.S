// ReduceColumnsF32, ReduceColumnsF16, ReduceColumnsI32 and ReduceColumnsU32, multi-vertices: reduce
// the columns of each batch of rows.
//
//   out[b][x] := the operation over in[b * height .. min((b + 1) * height, rows)][x]
//
//   Input<Vector<T, ONE_PTR>>   in         rows rows of width elements, at any address
//   Output<Vector<P, ONE_PTR>>  out        ceil(rows / height) such rows; P is float if T is half
//   unsigned                    operation  as for ReduceRowsF32
//   unsigned                    rows
//   unsigned                    height     at least 1
//   unsigned                    width
//
// The strips of all batches are dealt out in turn. A strip is 8 bytes wide if T is float or half and
// `in`, `out` and the rows are 8-byte aligned, and otherwise one column. Nothing outside `in` is read.
//
// Cost of a sum: a worker takes about 35 slots, 4 for each batch and 13 more if it has a strip there,
// and for each strip 6 + height (float) or 9 + height (half). For integers it takes about 25,
// 4 for each batch, and 17 + 2 height for each strip.

#include "fold.h"

#define strips m10  // in a row
#define strip  m11
#define rewind m8   // bytes from the end of a strip to the start of the worker's next

// Stores the results of a float or half strip, and makes ready for another.
.macro STORE_STRIP
  .if .Llanes == 0
    { st32step $a4, $mzero, $out+=, WORKERS ; mov $totals, $identities }
  .else
    .if .Ltype == F16
      st64 $totalsHigh, $out, 1
    .endif
    { st64step $totals, $mzero, $out+=, WORKERS << (.Llanes - 1) ; mov $totals, $identities }
  .endif
.endm

// Takes all the worker's strips of a batch if one rpt can count its rows, and otherwise one strip.
.macro FLOAT_STRIPS take
  cmpult $scratch, $left, MAX_REPEAT + 1
  brz $scratch, 5f
  mul $rewind, $left, $strips
  sub $rewind, WORKERS, $rewind
  shl $rewind, $rewind, .Lsize + .Llanes
4:
  REPEAT $left
  \take $strips
  END_REPEAT
  FINISH add $strip, $strip, WORKERS
  STORE_STRIP
  { add $at, $at, $rewind ; mov $values, $identities }
  cmpult $scratch, $strip, $strips
  brnz $scratch, 4b
  bri 1b
5:
  TAKE_ALL \take, $strips
  FINISH add $strip, $strip, WORKERS
  STORE_STRIP
.endm

// A strip has 2^.Llanes columns.
.macro STRIPS
  bri 2f
1:
  sub $strip, $strip, $strips
  add $row, $row, $height
2:
  cmpult $scratch, $strip, $strips
  brz $scratch, 1b
  START
  mul $at, $row, $strips
  add $at, $at, $strip
  shl $at, $at, .Lsize + .Llanes
  .if IS_INTEGER
    TAKE_ALL TAKE_ELEMENT, $strips
    add $strip, $strip, WORKERS
    st32step $total, $mzero, $out+=, WORKERS
  .elseif .Llanes == 0
    FLOAT_STRIPS TAKE_ELEMENT
  .else
    FLOAT_STRIPS TAKE_VECTOR
  .endif
  bri 2b
.endm

.macro REDUCE_STRIPS lanes
  .set .Llanes, \lanes
  shl $scratch, $strip, 2 + .Llanes
  add $out, $out, $scratch
  FOR_THE_OPERATION STRIPS
.endm

.macro REDUCE_COLUMNS class, type
VERTEX \class
  LOAD_FIELDS \type
  WORKER_ID $strip
  setzi $row, 0
  ld32 $strips, $mvertex_base, WIDTH
  brz $strips, 9f
  .if .Ltype < I32
    shl $scratch, $strips, .Lsize
    or $scratch, $scratch, $in
    or $scratch, $scratch, $out
    and $scratch, $scratch, 7
    brnz $scratch, 3f
    shr $strips, $strips, LANE_BITS
    REDUCE_STRIPS (3-.Lsize)
3:
  .endif
  REDUCE_STRIPS 0
END_VERTEX \class
.endm

REDUCE_COLUMNS ReduceColumnsF32, F32
REDUCE_COLUMNS ReduceColumnsF16, F16
REDUCE_COLUMNS ReduceColumnsI32, I32
REDUCE_COLUMNS ReduceColumnsU32, U32
