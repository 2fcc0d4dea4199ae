// QrScale, a multi-vertex: scales one band of some columns for QrStep, or scales their part of R back.
//
//   InOut<Vector<float, ONE_PTR>>  columns  count vectors of height elements
//   Input<Vector<float, ONE_PTR>>  maxima   the greatest magnitude that each column had in any band
//   unsigned                       count
//   unsigned                       height   below 4096
//   unsigned                       back     1 to scale back
//   int                            first    the first column, less the band's first row, plus its step
//   unsigned                       shift    the rows of the band lie a step of 2^shift apart
//
// The factor is the power of two that brings a maximum to 2^40, but at most 2^126. On the way back,
// what lies below the diagonal becomes zero. Columns are dealt out in turn.
//
// Cost: a worker with c columns takes at most 9 + c (29 + 3 height) slots.

#include "../vertex.h"

FIELDS COLUMNS, MAXIMA, COUNT, HEIGHT, BACK, FIRST, SHIFT

#define BIAS   127
#define LEVEL  40

#define column    m0
#define at        m1
#define height    m2
#define kept      m3
#define exponent  m4
#define temp      m5

VERTEX QrScale
  WORKER_ID $column
  ld32 $height, $mvertex_base, HEIGHT
  bri .Lmore
.Lcolumn:
  ld32 $temp, $mvertex_base, MAXIMA
  ld32 $exponent, $temp, $mzero, $column
  shl $exponent, $exponent, 1
  shr $exponent, $exponent, 24
  sub $exponent, 2 * BIAS + LEVEL, $exponent
  min $exponent, $exponent, 2 * BIAS - 1
  mov $kept, $height
  ld32 $temp, $mvertex_base, BACK
  brz $temp, .Lscale
  sub $exponent, 2 * BIAS, $exponent
  ld32 $kept, $mvertex_base, FIRST
  ld32 $temp, $mvertex_base, SHIFT
  add $kept, $kept, $column
  shrs $kept, $kept, $temp
  max $kept, $kept, 0
  min $kept, $kept, $height
.Lscale:
  shl $exponent, $exponent, 23
  st32 $exponent, $mworker_base, 0
  ld32 $a1, $mworker_base, 0
  mul $at, $column, $height
  shl $at, $at, 2
  ld32 $temp, $mvertex_base, COLUMNS
  REPEAT $kept
  { ld32 $a0, $temp, $at, 0         ; fnop }
  { nop                             ; f32mul $a0, $a0, $a1 }
  { st32step $a0, $temp, $at+=, 1   ; fnop }
  END_REPEAT
  sub $kept, $height, $kept
  REPEAT $kept
  { st32step $azero, $temp, $at+=, 1 ; fnop }
  END_REPEAT
  add $column, $column, WORKERS
.Lmore:
  ld32 $temp, $mvertex_base, COUNT
  cmpult $temp, $column, $temp
  brnz $temp, .Lcolumn
  exitz $mzero
END_VERTEX QrScale
