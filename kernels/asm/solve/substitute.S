// SubstituteF32 and SubstituteF16, multi-vertices: solve a triangular system for several vectors.
//
//   matrix * x[v] = b[v], for each v < count
//
//   Input<Vector<T, ONE_PTR, 8>>   matrix   order padded rows, in no memory element of x
//   Input<Vector<float, ONE_PTR>>  b        element i of vector v is at v * bStride + i * bStep
//   Output<Vector<T, ONE_PTR, 8>>  x        count padded rows
//   unsigned                       bStride
//   unsigned                       bStep
//   unsigned                       order    at least 1
//   unsigned                       count
//   unsigned                       upper    0 for a lower triangle, 1 for an upper one
//   unsigned                       unit     1 takes the diagonal as ones
//
// A padded row is `order` elements in whole groups of 8 bytes. The padding is at the end that is
// solved last: behind the elements for a lower triangle, and before them for an upper one. Padding,
// the other triangle and a unit diagonal may be loaded, but never enter arithmetic.
//
// Sums and quotients are floats. A half unknown is rounded once, and later rows use the rounded
// value. One that overflows becomes a NaN, since 65504 would pass for a solution.
//
// Vectors are dealt out in turn, and a worker reads no result but its own.
//
// Cost: with n = order, a worker with v vectors takes at most 22 + v (26 + n^2 / 4 + 13n) slots in
// float, and 22 + v (26 + n^2 / 8 + 17n) in half. Worker 0 has ceil(count / 6) vectors.

#include "../vertex.h"

FIELDS MATRIX, B, X, B_STRIDE, B_STEP, ORDER, COUNT, UPPER, UNIT

#define NAN_ON_OVERFLOW (1 << 20)  // in $FP_CTL
#define FORWARDS  0b0000           // pace selectors: both addresses step by one group,
#define BACKWARDS 0b0101           // or by the first field of $control

#define pace     m0:1
#define scratch  m0
#define row      m2   // the group of the current row that belongs to the first unknowns
#define known    m3   // the group of x that is solved first
#define xAt      m4
#define bAt      m5
#define groups   m6   // whole groups of solved unknowns
#define unsolved m7
#define rowStep  m8   // in bytes
#define bStep    m9
#define control  m10  // a pace stride of -1, with `unit` as the sign
#define vector   m11

#define factors  a0:1
#define unknowns a2:3
#define sums     a4:5
#define value    a6
#define lone     a7

// Moves the low or high half of a word to the low half of $lone, and zeroes the other.
.macro LONE_HALF word, high
  .if \high
    sort4x16hi $lone, \word, $azero
  .else
    sort4x16lo $lone, \word, $azero
  .endif
.endm

// Sums the products of the whole groups, and leaves the diagonal's group in $factors and $unknowns.
.macro SUM_GROUPS mac, selector
  tapack $pace, $row, $known, $mzero
  ld2x64pace $factors, $unknowns, $pace+=, $control, \selector
  REPEAT $groups
  { ld2x64pace $factors, $unknowns, $pace+=, $control, \selector ; \mac $factors, $unknowns }
  END_REPEAT
.endm

// Takes the sums from the next element of b, and goes to `unit` if there is nothing to divide by.
// The accumulators are zero again afterwards.
.macro SUBTRACT_SUMS unit
  { ld32step $value, $mzero, $bAt+=, $bStep ; f32v2gina $sums, $azeros, 0 }
  { add $row, $row, $rowStep                ; f32add $a4, $a4, $a5 }
  { add $unsolved, $unsolved, -1            ; f32sub $value, $value, $a4 }
  brneg $control, \unit
.endm

// One unknown, which is number `lane` of its group in the order of solving. t0 and t1 are the words
// of $factors in that order, and x0 and x1 those of $unknowns.
.macro UNKNOWN_F32 lane, upper, selector, t0, t1, x0, x1
  SUM_GROUPS f32v2mac, \selector
  .if \lane == 0
    SUBTRACT_SUMS 1f
    f32div $value, $value, \t0
  .else
    f32mac \t0, \x0
    SUBTRACT_SUMS 1f
    f32div $value, $value, \t1
  .endif
1:
  st32step $value, $mzero, $xAt+=, 1 - 2 * \upper
.endm

.macro UNKNOWN_F16 lane, upper, selector, t0, t1, x0, x1
  SUM_GROUPS f16v4cmac, \selector
  .if \lane < 2
    FINISH_HALF \lane, \upper, \t0, \x0
  .else
    f16v2cmac \t0, \x0
    FINISH_HALF (\lane-2), \upper, \t1, \x1
  .endif
.endm

// The first unknown of a word is stored in both halves, so the second finds no stale NaN there.
.macro FINISH_HALF second, upper, t, x
  .if \second
    LONE_HALF \t, \upper
    f16v2cmac $lone, \x
  .endif
  SUBTRACT_SUMS 1f
  .if \second == \upper
    f16tof32 $lone, \t
  .else
    LONE_HALF \t, 1
    f16tof32 $lone, $lone
  .endif
  f32div $value, $value, $lone
1:
  f32tof16 $value, $value
  .if \second && \upper
    sort4x16lo $value, $value, \x
  .elseif \second
    sort4x16lo $value, \x, $value
  .endif
  st32step $value, $mzero, $xAt+=, \second * (1 - 2 * \upper)
.endm

// All of this worker's vectors. $rowStep and $bStep arrive positive.
.macro VECTORS type, lanes, upper, selector, words:vararg
  .if \upper
    sub $rowStep, 0, $rowStep
    sub $bStep, 0, $bStep
  .endif
2:
  ld32 $unsolved, $mvertex_base, ORDER
  ld32 $row, $mvertex_base, MATRIX
  ld32 $known, $mvertex_base, X
  ld32 $bAt, $mvertex_base, B
  ld32 $scratch, $mvertex_base, B_STRIDE
  mul $scratch, $scratch, $vector
  .if \upper
    sub $groups, 1, $unsolved
    mul $groups, $groups, $bStep
    add $scratch, $scratch, $groups
  .endif
  shl $scratch, $scratch, 2
  add $bAt, $bAt, $scratch
  mul $scratch, $vector, $rowStep
  .if \upper
    sub $known, $known, $scratch
    sub $known, $known, $rowStep
    add $known, $known, -8
    add $xAt, $known, 4
    mul $scratch, $unsolved, $rowStep
    sub $row, $row, $scratch
    add $row, $row, -8
  .else
    add $known, $known, $scratch
    mov $xAt, $known
  .endif
  zero $groups
3:
  .irp lane, 0, 1, 2, 3
    .if \lane < \lanes
      UNKNOWN_\type \lane, \upper, \selector, \words
    .endif
    .if \lane < \lanes - 1
      brz $unsolved, 4f
    .endif
  .endr
  add $groups, $groups, 1
  brnz $unsolved, 3b
4:
  add $vector, $vector, WORKERS
  ld32 $scratch, $mvertex_base, COUNT
  cmpult $scratch, $vector, $scratch
  brnz $scratch, 2b
  exitz $mzero
.endm

.macro SUBSTITUTE type, lanes
  VERTEX Substitute\type
  WORKER_ID $vector
  ld32 $scratch, $mvertex_base, COUNT
  cmpult $scratch, $vector, $scratch
  brnz $scratch, 5f
  exitz $mzero
5:
  CLEAR_ACCUMULATORS $lone
  .if \lanes == 4
    uget $lone, $FP_CTL
    or $lone, $lone, NAN_ON_OVERFLOW
    uput $FP_CTL, $lone
  .endif
  ld32 $control, $mvertex_base, UNIT
  shl $control, $control, 31
  or $control, $control, 0x3ff
  ld32 $rowStep, $mvertex_base, ORDER
  mul $rowStep, $rowStep, 8 / \lanes
  add $rowStep, $rowStep, 7
  andc $rowStep, $rowStep, 7
  ld32 $bStep, $mvertex_base, B_STEP
  ld32 $scratch, $mvertex_base, UPPER
  brnz $scratch, 6f
  VECTORS \type, \lanes, 0, FORWARDS, $a0, $a1, $a2, $a3
6:
  VECTORS \type, \lanes, 1, BACKWARDS, $a1, $a0, $a3, $a2
  END_VERTEX Substitute\type
.endm

SUBSTITUTE F32, 2
SUBSTITUTE F16, 4
