// NormalF16, a multi-vertex: fills y with normal random numbers of a given mean and deviation. The
// workers are interleaved, and there is no tail. A word takes four slots.
//
// Moments, a multi-vertex on the same fields: each worker gives the sum of a chunk of y, and the sum
// of its squares. They are what a case can expect of random numbers.

#include "share.h"

FIELDS Y, LENGTH, MEAN_AND_DEVIATION, SUMS, SQUARES

#define y  m2

// One word, with a main instruction for the first bundle.
.macro DRAW first:vararg
  { \first ; f16v2grand $a0 }
  { nop    ; f16v2grand $a1 }
  { nop    ; f16v4mul $a0:1, $a6:BU, $a0:1 }
  { nop    ; f16v4add $a0:1, $a6:BL, $a0:1 }
.endm

VERTEX NormalF16
  INTERLEAVED LENGTH, 2
  ld32 $y, $mvertex_base, Y
  ld32 $a6, $mvertex_base, MEAN_AND_DEVIATION
  DRAW add $count, $count, -1
  REPEAT $count
  DRAW st64step $a0:1, $y, $at+=, WORKERS
  END_REPEAT
  st64 $a0:1, $y, $at, 0
  exitz $mzero
END_VERTEX NormalF16

VERTEX Moments
  IN_CHUNKS LENGTH, 2
  { ld32 $y, $mvertex_base, Y    ; zero $a4:5 }
  { shl $count, $count, 1        ; zero $a6:7 }
  REPEAT $count
  { ld32step $a0, $y, $at+=, 1   ; fnop }
  { nop                          ; f16v2tof32 $a0:1, $a0 }
  { nop                          ; f32v2add $a4:5, $a4:5, $a0:1 }
  { nop                          ; f32v2mul $a0:1, $a0:1, $a0:1 }
  { nop                          ; f32v2add $a6:7, $a6:7, $a0:1 }
  END_REPEAT
  WORKER_ID $m1
  { ld32 $m0, $mvertex_base, SUMS    ; f32add $a4, $a4, $a5 }
  { ld32 $m2, $mvertex_base, SQUARES ; f32add $a6, $a6, $a7 }
  st32 $a4, $m0, $mzero, $m1
  st32 $a6, $m2, $mzero, $m1
  exitz $mzero
END_VERTEX Moments
