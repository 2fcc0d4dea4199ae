// GeluF16, a multi-vertex: y = x / 2 (1 + tanh(x (a + b x^2))). The argument is clamped, so that its
// cube cannot overflow. The workers take chunks, and there is no tail. A word takes ten slots.

#include "share.h"

FIELDS X, Y, LENGTH, BOUNDS, COEFFICIENTS, ONE_HALF

#define x   m2
#define y   m3
#define to  m8

#define input         a0:1
#define inner         a2:3
#define outer         a4:5
#define coefficients  a6
#define constant      a7  // the bounds and one half, in turn

// One word, with a main instruction for the first bundle. It reads the next word, which at the end goes unused.
.macro GELU first:vararg
  { \first                                  ; f16v4clamp $inner, $input, $constant }
  { ld32 $constant, $mvertex_base, ONE_HALF ; f16v4mul $outer, $inner, $inner }
  { nop                                     ; f16v4mul $outer, $coefficients:BU, $outer }
  { nop                                     ; f16v4add $outer, $coefficients:BL, $outer }
  { nop                                     ; f16v4mul $inner, $inner, $outer }
  { nop                                     ; f16v2tanh $a2, $a2 }
  { nop                                     ; f16v2tanh $a3, $a3 }
  { ld64step $input, $x, $at+=, 1           ; f16v4mul $outer, $constant:BL, $input }
  { ld32 $constant, $mvertex_base, BOUNDS   ; f16v4mul $inner, $inner, $outer }
  { nop                                     ; f16v4add $outer, $inner, $outer }
.endm

VERTEX GeluF16
  IN_CHUNKS LENGTH, 2
  ld32 $x, $mvertex_base, X
  ld32 $y, $mvertex_base, Y
  ld32 $coefficients, $mvertex_base, COEFFICIENTS
  ld32 $constant, $mvertex_base, BOUNDS
  mov $to, $at
  ld64step $input, $x, $at+=, 1
  GELU add $count, $count, -1
  REPEAT $count
  GELU st64step $outer, $y, $to+=, 1
  END_REPEAT
  st64 $outer, $y, $to, 0
  exitz $mzero
END_VERTEX GeluF16
