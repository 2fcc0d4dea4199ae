// QrReflector, a supervisor vertex: finishes one column of R, and gives the Householder reflector
// I - tau v v' that does it.
//
//   InOut<Vector<float, ONE_PTR, 8>>   column    groups * 12 elements
//   Output<Vector<float, ONE_PTR, 8>>  v         as many
//   Output<float>                      tau
//   Output<Vector<unsigned, ONE_PTR>>  step      for QrUpdate: finished, groups
//   unsigned                           pivot     the place of the diagonal element, below 12
//   unsigned                           finished  the columns that are finished after this one
//   unsigned                           groups    at least 1
//
// With d the diagonal element, x the tail after it, and b = -sign(d) norm(d, x), where sign(0) = 1:
//
//   column = (unchanged, b, 0)    v = (0, 1, x / (d - b))    tau = (b - d) / b
//
// If x is zero, d stays, and v and tau are zero. The norm is taken in units of a power of two near
// the largest element, so no square overflows, and those that underflow do not matter.
//
// The three launches move x to v and find that element, sum the squares in those units, and divide.
// Nothing outside the fields is read.
//
// Cost: for g groups, the busiest worker takes at most 106 + 7g slots in the three launches,
// and the vertex at most 94 cycles more than those slots.

#include "group.h"

FIELDS COLUMN, V, TAU, STEP, PIVOT, FINISHED, GROUPS

// The supervisor's stack. MAXIMA and SUMS have a word for each worker.
FIELDS STATE, DIAGONAL, AT_V, MORE_GROUPS
.set MAXIMA, 4
.set SUMS, MAXIMA + WORKERS
#define FRAME_BYTES 64

#define SIGN      0x80000000
#define EXPONENT  0x7f800000
#define ONE       0x3f800000
#define LEAST     0x00800000  // 2^-126
#define GREATEST  0x7e800000  // 2^126, the last power of two whose inverse is not flushed

VERTEX QrReflector, supervisor
  ld32 $m1, $m0, COLUMN
  ld32 $m2, $m0, PIVOT
  ld32 $m3, $m0, STEP
  ld32 $m4, $m0, FINISHED
  ld32 $m5, $m0, GROUPS
  ld32 $m6, $m0, V
  add $sp, $sp, -FRAME_BYTES
  ld32 $m1, $m1, $mzero, $m2
  st32 $m4, $m3, STEP_FINISHED
  st32 $m5, $m3, STEP_GROUPS
  add $m5, $m5, -1
  st32 $m0, $sp, STATE
  st32 $m6, $sp, AT_V
  st32 $m1, $sp, DIAGONAL
  st32 $m5, $sp, MORE_GROUPS
  LAUNCH .Lmove, $m0
  LAUNCH .Lsquares, $m0
  LAUNCH .Ldivide, $m0
  add $sp, $sp, FRAME_BYTES
  br $lr

#define id          m0
#define at          m1  // byte offset in the column and in v
#define v           m2
#define moreGroups  m3
#define state       m4
#define column      m5
#define pivot       m6
#define bits        m7
#define tail        m8
#define lane        m9

#define values      a0:1
#define products    a2:3
#define largest     a4
#define maxima      a4:5
#define diagonal    a5
#define unit        a6
#define scale       a7

// Takes 6 slots.
.macro LOAD_FRAME
  WORKER_ID $id
  shl $at, $id, 3
  ld32 $v, $mvertex_base, AT_V
  ld32 $moreGroups, $mvertex_base, MORE_GROUPS
.endm

// Splits element `index` of the worker's first pair: it goes to v if it is in the tail, and
// otherwise stays in the column. The other place gets zero. Takes 7 slots.
.macro SPLIT index
  add $tail, $lane, \index
  cmpult $tail, $pivot, $tail
  ld32 $bits, $column, $at, \index
  mul $tail, $tail, $bits
  sub $bits, $bits, $tail
  st32 $tail, $v, $at, \index
  st32 $bits, $column, $at, \index
.endm

// Sets largest (of the tail), diagonal, unit, and scale = 1 / unit. Takes 14 slots.
.macro CHOOSE_SCALE
  COMBINE max, $mvertex_base, MAXIMA
  { ld32 $diagonal, $mvertex_base, DIAGONAL  ; mov $largest, $a0 }
  f32absmax $unit, $largest, $diagonal
  or $a0, $azero, LEAST
  or $a1, $azero, GREATEST
  f32clamp $unit, $unit, $a0:1
  and $unit, $unit, EXPONENT
  f32oox $scale, $unit
.endm

.worker
.Lmove:
  LOAD_FRAME
  ld32 $state, $mvertex_base, STATE
  ld32 $column, $state, COLUMN
  ld32 $pivot, $state, PIVOT
  shl $lane, $id, 1
  SPLIT 0
  SPLIT 1
  ld64step $values, $v, $at+=, WORKERS
  f32v2absmax $maxima, $values, $azeros
  REPEAT $moreGroups
  { ld64 $values, $column, $at, 0            ; fnop }
  { st64 $values, $v, $at, 0                 ; f32v2absmax $maxima, $maxima, $values }
  { st64step $azeros, $column, $at+=, WORKERS ; fnop }
  END_REPEAT
  { shl $at, $id, 2                          ; f32max $a4, $a4, $a5 }
  st32 $a4, $mvertex_base, $at, MAXIMA
  exitz $mzero

.Lsquares:
  LOAD_FRAME
  CHOOSE_SCALE
  CLEAR_ACCUMULATORS $a0
  ld64 $values, $v, $at, 0
  f32v2mul $products, $scale:B, $values
  REPEAT $moreGroups
  { ld64 $values, $v, $at, WORKERS           ; f32v2mac $products, $products }
  { st64step $products, $v, $at+=, WORKERS   ; f32v2mul $products, $scale:B, $values }
  END_REPEAT
  { st64 $products, $v, $at, 0               ; f32v2mac $products, $products }
  f32v2gina $values, $azeros, 0
  { shl $at, $id, 2                          ; f32add $a0, $a0, $a1 }
  st32 $a0, $mvertex_base, $at, SUMS
  exitz $mzero

// In the units of the scale. `norm` gets the sign of the diagonal, so that `head` cannot cancel.
#define norm     a4
#define head     a5
#define inverse  a7

.Ldivide:
  LOAD_FRAME
  CHOOSE_SCALE
  COMBINE add, $mvertex_base, SUMS
  // The maximum passes over a NaN in the tail, but the sum does not.
  { ld32 $state, $mvertex_base, STATE        ; f32add $largest, $largest, $a0 }
  { atom $bits, $largest                     ; f32mul $diagonal, $diagonal, $scale }
  { ld32 $pivot, $state, PIVOT               ; f32add $diagonal, $diagonal, $azero }  // -0 to +0
  { shr $lane, $pivot, 1                     ; f32mul $a1, $diagonal, $diagonal }
  { cmpeq $lane, $lane, $id                  ; f32add $a0, $a0, $a1 }
  { ld32 $tail, $state, TAU                  ; and $a1, $diagonal, SIGN }
  brz $bits, .Lno_tail
  { ld32 $column, $state, COLUMN             ; f32sqrt $norm, $a0 }
  or $norm, $norm, $a1
  f32add $head, $diagonal, $norm
  { ld64 $values, $v, $at, 0                 ; f32oox $inverse, $head }
  f32v2mul $products, $inverse:B, $values
  REPEAT $moreGroups
  { ld64 $values, $v, $at, WORKERS           ; fnop }
  { st64step $products, $v, $at+=, WORKERS   ; f32v2mul $products, $inverse:B, $values }
  END_REPEAT
  st64 $products, $v, $at, 0

  // The rest falls to the worker that owns the diagonal element.
  { brz $lane, .Ldone                        ; or $a0, $azero, ONE }
  { st32 $a0, $v, $mzero, $pivot             ; f32div $a0, $head, $norm }
  { st32 $a0, $tail, 0                       ; f32sub $norm, $azero, $norm }
  f32mul $norm, $norm, $unit
  st32 $norm, $column, $mzero, $pivot
.Ldone:
  exitz $mzero
.Lno_tail:
  brz $lane, .Ldone
  st32 $mzero, $tail, 0
  exitz $mzero
END_VERTEX QrReflector
