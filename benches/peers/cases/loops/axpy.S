// y += a * x over TRIPS pairs, again and again. The sign of a alternates, so y stays bounded.
// Each worker has its own x at $m0 and y at $m1, and $m2 counts the rows.

#include "start.h"

VERTEX Axpy
  START
  ld32 $a6, $m0, 0
  .align 8
1:
  { mov $m3, $m0                          ; f32sub $a6, $azero, $a6 }
  { mov $m4, $m1                          ; fnop }
  mov $m5, $m1
  ld64step $a0:1, $mzero, $m3+=, 1
  { rpt TRIPS, 2                          ; fnop }
  { ld64step $a2:3, $mzero, $m4+=, 1      ; f32v2mul $a4:5, $a6:B, $a0:1 }
  { ld64step $a0:1, $mzero, $m3+=, 1      ; f32v2add $a2:3, $a2:3, $a4:5 }
  { st64step $a2:3, $mzero, $m5+=, 1      ; fnop }
  brnzdec $m2, 1b
  exitz $mzero
END_VERTEX Axpy
