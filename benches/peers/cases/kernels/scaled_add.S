// ScaledAddF32 and ScaledAddF16, multi-vertices that work in place: y += a x for floats, and
// y = a x + b y for halves. The workers take chunks, and the one with the tail does that first.
// A word takes one slot.

#include "share.h"

FIELDS X, Y, LENGTH, SCALES

#define x         m2
#define y         m3
#define pointers  m0:1

.macro TAIL_F32
  f32mul $a0, $a6, $a0
  f32add $a2, $a2, $a0
.endm

.macro TAIL_F16
  f16v2mul $a0, $a6:BL, $a0
  f16v2mul $a2, $a6:BU, $a2
  f16v2add $a2, $a2, $a0
.endm

// `step` gives the result of the step before it, and `drain` that of the last.
.macro SCALED_ADD type, size, step, drain:vararg
VERTEX ScaledAdd\type
  IN_CHUNKS LENGTH, \size
  CLEAR_ACCUMULATORS $a0
  ld32 $a6, $mvertex_base, SCALES
  ld32 $x, $mvertex_base, X
  { ld32 $y, $mvertex_base, Y ; uput $TAS, $a6 }
  brz $hasTail, 1f
  ld32 $a0, $x, $tail, 0
  ld32 $a2, $y, $tail, 0
  TAIL_\type
  st32 $a2, $y, $tail, 0
1:
  add $x, $x, $at
  add $y, $y, $at
  tapack $pointers, $x, $y, $y
  add $count, $count, -3
  ld2x64pace $a0:1, $a2:3, $pointers+=, $mzero, 0
  { ld2x64pace $a0:1, $a2:3, $pointers+=, $mzero, 0   ; \step $a4:5, $a0:1, $a2:3 }
  { ld2x64pace $a0:1, $a2:3, $pointers+=, $mzero, 0   ; \step $a4:5, $a0:1, $a2:3 }
  REPEAT $count
  { ld2xst64pace $a0:3, $a4:5, $pointers+=, $mzero, 0 ; \step $a4:5, $a0:1, $a2:3 }
  END_REPEAT
  { st64pace $a4:5, $pointers+=, $mzero, 0            ; \step $a4:5, $a0:1, $a2:3 }
  { st64pace $a4:5, $pointers+=, $mzero, 0            ; \drain }
  st64pace $a4:5, $pointers+=, $mzero, 0
  exitz $mzero
END_VERTEX ScaledAdd\type
.endm

SCALED_ADD F32, 4, f32v2axpy, f32v2gina $a4:5, $azeros, 0
SCALED_ADD F16, 2, f16v4mix, f16v4gacc $a4:5
