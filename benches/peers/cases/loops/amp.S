// TRIPS rows of 16 halves at $m0, times the 16x16 weights, plus the partials at $m1, $m2 times over.

#include <poplar/TileConstants.hpp>

#include "start.h"

VERTEX Amp
  START
  ld32 $m7, $mvertex_base, Z
  .align 8
1:
  add $m3, $m7, $m6
  tapack $m4:5, $m0, $m1, $m3
  { rpt TRIPS, 3                                   ; fnop }
  { ld2xst64pace $a0:3, $a4:5, $m4:5+=, $mzero, 0  ; f16v4hihov4amp $a4:5, $a0:1, $a2:3, TAMP_F16V4_E4_P0 }
  { ld2xst64pace $a0:3, $a4:5, $m4:5+=, $mzero, 0  ; f16v4hihov4amp $a4:5, $a0:1, $a2:3, TAMP_F16V4_E4_P1 }
  { ld2xst64pace $a0:3, $a4:5, $m4:5+=, $mzero, 0  ; f16v4hihov4amp $a4:5, $a0:1, $a2:3, TAMP_F16V4_E4_P2 }
  { ld2xst64pace $a0:3, $a4:5, $m4:5+=, $mzero, 0  ; f16v4hihov4amp $a4:5, $a0:1, $a2:3, TAMP_F16V4_E4_P3 }
  brnzdec $m2, 1b
  exitz $mzero
END_VERTEX Amp
