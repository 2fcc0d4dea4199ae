// LuSolve, a multi-vertex: turns four columns of the rows of a panel's pivots into their part of U,
// and stores minus that as MatMulF32 takes its weights.
//
//   Input<Vector<float, ONE_PTR, 8>>   rows     for each band, these columns from LuPick
//   Input<Vector<unsigned, ONE_PTR>>   picks    17 words, which narrow.h describes
//   Input<Vector<float, ONE_PTR, 8>>   core     16 rows of 16, with the multipliers below the diagonal
//   Output<Vector<float, ONE_PTR, 8>>  weights  for each 8 rows, the 4 columns
//   unsigned                           until    it does nothing once there are so many pivots
//
// Four workers take a column each. Terms are subtracted in the order in which the AMP units add
// them, so the update of the pivots' own rows gives the same numbers.
//
// Cost: 292 slots.

#include "narrow.h"

FIELDS ROWS, PICKS, CORE, WEIGHTS, UNTIL

#define COLUMNS 4

#define rows     m0
#define picks    m2
#define core     m3
#define weights  m4
#define flag     m5

#define factors   a0:1
#define products  a4:5
#define sum       a6

// The word of `weights` for a row.
#define PLACE(row) ((row) / 8 * 8 * COLUMNS + (row) % 8)

// Loads the operands of one or two terms of row .Lrow, from term .Lterm on.
.macro LOAD_FACTORS
  .if .Lterm < .Lrow
    ld64 $factors, $core, $mzero, (.Lrow * EDGE + .Lterm) / 2
  .else
    nop
  .endif
.endm

.macro LOAD_ABOVES
  .if .Lterm + 1 < .Lrow
    ld64 $aboves, $weights, $mzero, PLACE(.Lterm) / 2
  .elseif .Lterm < .Lrow
    ld32 $a2, $weights, $mzero, PLACE(.Lterm)
  .else
    nop
  .endif
.endm

VERTEX LuSolve
  ld32 $picks, $mvertex_base, PICKS
  ld32 $at, $picks, PICKS_DONE
  ld32 $flag, $mvertex_base, UNTIL
  cmpult $flag, $at, $flag
  brz $flag, .Lexit
  WORKER_ID $at
  cmpult $flag, $at, COLUMNS
  brz $flag, .Lexit
  ld32 $rows, $mvertex_base, ROWS
  ld32 $core, $mvertex_base, CORE
  ld32 $weights, $mvertex_base, WEIGHTS
  shl $at, $at, 2
  add $rows, $rows, $at
  shl $at, $at, 3
  add $weights, $weights, $at

  .set .Lrow, 0
  .rept EDGE
    .set .Lterm, 0
    ldz16 $at, $picks, $mzero, 2 * .Lrow
    ld32 $sum, $rows, $at, COLUMNS * .Lrow
    { LOAD_FACTORS; f32sub $sum, $azero, $sum }
    LOAD_ABOVES
    .rept .Lrow / 2
      .set .Lterm, .Lterm + 2
      f32v2mul $products, $factors, $aboves
      { LOAD_FACTORS; f32sub $sum, $sum, $a4 }
      { LOAD_ABOVES; f32sub $sum, $sum, $a5 }
    .endr
    .if .Lrow & 1
      f32mul $a4, $a0, $a2
      f32sub $sum, $sum, $a4
    .endif
    st32 $sum, $weights, $mzero, PLACE(.Lrow)
    .set .Lrow, .Lrow + 1
  .endr
.Lexit:
  exitz $mzero
END_VERTEX LuSolve
