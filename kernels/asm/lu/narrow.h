// One step of Gaussian elimination on a row of a panel that is 16 columns wide.
#pragma once

#include "../vertex.h"

#define EDGE       16
#define ROW_SHIFT  6
#define ROW_BYTES  (1 << ROW_SHIFT)
#define LAST_PAIR  (EDGE / 2 - 1)

// `picks` has a word for each pivot of the panel, and then the number of all pivots so far. A pivot's
// word is its row of the matrix times 65536, plus the bytes to its band's part of LuSolve's `rows`.
#define PICKS_DONE EDGE

#define INFINITY   0x7f800000

// Arguments, which the macros keep.
#define panel     m0
#define at        m1  // bytes from $panel to the row
#define pivotRow  m2
#define left      m3
#define divisor   a7

// Overwritten.
#define leads     a0:1  // the pair that holds the pivot's column
#define aboves    a2:3
#define values    a4:5

// A pivot that is zero or denormal becomes infinity, which clears its column and still passes a NaN
// on. That takes four aux instructions, of which this emits one.
.macro GUARD step
  .if \step == 0
    f32cmpeq $a0, $divisor, $azero
  .elseif \step == 1
    andc $divisor, $divisor, $a0
  .elseif \step == 2
    and $a0, $a0, INFINITY
  .else
    or $divisor, $divisor, $a0
  .endif
.endm

.macro LOAD_NEXT_ABOVES
  .if .Lpair < LAST_PAIR
    ld64 $aboves, $pivotRow, $mzero, .Lpair + 1
  .else
    nop
  .endif
.endm

.macro SCALE_NEXT_ABOVES multiplier
  .if .Lpair < LAST_PAIR
    f32v2mul $aboves, \multiplier:B, $aboves
  .else
    fnop
  .endif
.endm

.macro ELIMINATE_PAIRS multiplier
  { st64 $leads, $panel, $at, .Lpair; SCALE_NEXT_ABOVES \multiplier }
  .rept LAST_PAIR - .Lpair
    .set .Lpair, .Lpair + 1
    { ld64 $values, $panel, $at, .Lpair; fnop }
    { LOAD_NEXT_ABOVES; f32v2sub $values, $values, $aboves }
    { st64 $values, $panel, $at, .Lpair; SCALE_NEXT_ABOVES \multiplier }
  .endr
.endm

// Bundles that compute, for a constant column k:
//
//   row[k] /= divisor
//   row[x] -= row[k] * pivotRow[x]    for every x > k
//
// If it `keeps` the multiplier, that also goes to the same place of $left.
//
// Slots: 7 if k is even, else 5 or, if it keeps, 6; and 3 for each whole pair right of column k.
// A zero, infinite or NaN operand of the division saves 2.
.macro ELIMINATE_COLUMN column, keeps
  .set .Lpair, \column / 2
  { ld64 $leads, $panel, $at, .Lpair; fnop }
  .if \column & 1
    { LOAD_NEXT_ABOVES; f32div $a1, $a1, $divisor }
    .if \keeps
      { st32 $a1, $left, $at, \column; fnop }
    .endif
    ELIMINATE_PAIRS $a1
  .else
    { ld32 $a2, $pivotRow, $mzero, \column + 1; f32div $a0, $a0, $divisor }
    .if \keeps
      { st32 $a0, $left, $at, \column; f32mul $a2, $a0, $a2 }
    .else
      { nop; f32mul $a2, $a0, $a2 }
    .endif
    { LOAD_NEXT_ABOVES; f32sub $a1, $a1, $a2 }
    ELIMINATE_PAIRS $a0
  .endif
.endm
