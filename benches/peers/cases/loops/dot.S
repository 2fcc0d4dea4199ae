// The dot product of TRIPS pairs at $m0 and $m1, stored after y, $m2 times over.

#include "start.h"

VERTEX Dot
  START
  .align 8
1:
  tapack $m4:5, $m0, $m1, $mzero
  ld2x64pace $a0:1, $a2:3, $m4:5+=, $mzero, 0
  { rpt TRIPS, 0                                ; fnop }
  { ld2x64pace $a0:1, $a2:3, $m4:5+=, $mzero, 0 ; f32v2mac $a0:1, $a2:3 }
  f32v2gina $a4:5, $azeros, 0
  f32add $a4, $a4, $a5
  st32 $a4, $m1, 256
  brnzdec $m2, 1b
  exitz $mzero
END_VERTEX Dot
