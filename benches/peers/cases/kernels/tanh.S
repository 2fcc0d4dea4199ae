// TanhF32 and TanhF16, multi-vertices: y = tanh(x). The workers are interleaved, and the one with
// the tail does that first. A word takes two bundles.

#include "share.h"

FIELDS X, Y, LENGTH

#define x   m2
#define y   m3
#define to  m8

.macro TANH type, size, tanh
VERTEX Tanh\type
  INTERLEAVED LENGTH, \size
  ld32 $x, $mvertex_base, X
  ld32 $y, $mvertex_base, Y
  brz $hasTail, 1f
  ld32 $a0, $x, $tail, 0
  \tanh $a0, $a0
  st32 $a0, $y, $tail, 0
1:
  mov $to, $at
  ld64step $a0:1, $x, $at+=, WORKERS
  { add $count, $count, -1             ; \tanh $a2, $a0 }
  REPEAT $count
  { ld64step $a0:1, $x, $at+=, WORKERS ; \tanh $a3, $a1 }
  { st64step $a2:3, $y, $to+=, WORKERS ; \tanh $a2, $a0 }
  END_REPEAT
  \tanh $a3, $a1
  st64 $a2:3, $y, $to, 0
  exitz $mzero
END_VERTEX Tanh\type
.endm

TANH F32, 4, f32tanh
TANH F16, 2, f16v2tanh
