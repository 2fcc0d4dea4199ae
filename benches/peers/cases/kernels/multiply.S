// MultiplyF32 and MultiplyF16, multi-vertices: z = x y. The workers are interleaved, and the tail
// comes last. A word takes two slots.

#include "share.h"

FIELDS X, Y, Z, LENGTH

#define x         m2
#define y         m3
#define z         m8
#define stride    m9
#define pointers  m0:1

.macro MULTIPLY type, size, wide, narrow
VERTEX Multiply\type
  INTERLEAVED LENGTH, \size
  ld32 $x, $mvertex_base, X
  ld32 $y, $mvertex_base, Y
  ld32 $z, $mvertex_base, Z
  add $m0, $x, $at
  add $m1, $y, $at
  add $at, $z, $at
  tapack $pointers, $m0, $m1, $at
  setzi $stride, WORKERS
  add $count, $count, -1
  ld2x64pace $a0:1, $a2:3, $pointers+=, $stride, 0b0101
  REPEAT $count
  { ld2x64pace $a0:1, $a2:3, $pointers+=, $stride, 0b0101 ; \wide $a4:5, $a0:1, $a2:3 }
  { st64pace $a4:5, $pointers+=, $stride, 0b01            ; fnop }
  END_REPEAT
  \wide $a4:5, $a0:1, $a2:3
  st64pace $a4:5, $pointers+=, $stride, 0b01
  brz $hasTail, 1f
  ld32 $a0, $x, $tail, 0
  ld32 $a2, $y, $tail, 0
  \narrow $a4, $a0, $a2
  st32 $a4, $z, $tail, 0
1:
  exitz $mzero
END_VERTEX Multiply\type
.endm

MULTIPLY F32, 4, f32v2mul, f32mul
MULTIPLY F16, 2, f16v4mul, f16v2mul
