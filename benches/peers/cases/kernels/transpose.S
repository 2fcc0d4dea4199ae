// TransposeF16, a multi-vertex: y is the transpose of x, whose rows are a multiple of 4 and whose
// columns are even. Each worker takes a run of strips of four rows. Two columns of a strip take six slots.

#include "../../../../kernels/asm/deal.h"

FIELDS X, Y, ROWS, COLUMNS

#define from    m0
#define to      m1
#define pairs   m2  // of columns, and so the 32-bit words from one row of x to the next
#define back    m3  // from the last row of a strip to the next pair in its first
#define strips  m4  // and so the 64-bit words from one row of y to the next
#define strip   m5
#define left    m6
#define x       m7
#define y       m8

VERTEX TransposeF16
  ld32 $strips, $mvertex_base, ROWS
  shr $strips, $strips, 2
  mov $m0, $strips
  DEAL $strip, $left, $m0, $m1, $m2
  ld32 $x, $mvertex_base, X
  ld32 $y, $mvertex_base, Y
  ld32 $pairs, $mvertex_base, COLUMNS
  shr $pairs, $pairs, 1
  mul $back, $pairs, -3
  add $back, $back, 1
  bri .Ltest
.Lstrip:
  mul $from, $strip, $pairs
  shl $from, $from, 4
  shl $to, $strip, 3
  ld32step $a0, $x, $from+=, $pairs
  REPEAT $pairs
  { ld32step $a1, $x, $from+=, $pairs  ; fnop }
  { ld32step $a2, $x, $from+=, $pairs  ; sort4x16lo $a4, $a0, $a1 }
  { ld32step $a3, $x, $from+=, $back   ; sort4x16hi $a6, $a0, $a1 }
  { ld32step $a0, $x, $from+=, $pairs  ; sort4x16lo $a5, $a2, $a3 }
  { st64step $a4:5, $y, $to+=, $strips ; sort4x16hi $a7, $a2, $a3 }
  { st64step $a6:7, $y, $to+=, $strips ; fnop }
  END_REPEAT
  add $strip, $strip, 1
.Ltest:
  brnzdec $left, .Lstrip
  exitz $mzero
END_VERTEX TransposeF16
