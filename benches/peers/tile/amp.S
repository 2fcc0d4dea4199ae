// TRIPS rows of 16 halves at $m0, times the 16x16 weights, plus the partials at $m1, $m2 times over.
// P0 to P3 are the AMP flags of the four phases.
.allow_optimizations
.align 8
1:
  add $m3, $m1, 0x8000
  tapack $m4:5, $m0, $m1, $m3
  { rpt TRIPS, 3                                   ; fnop }
  { ld2xst64pace $a0:3, $a4:5, $m4:5+=, $mzero, 0  ; f16v4hihov4amp $a4:5, $a0:1, $a2:3, P0 }
  { ld2xst64pace $a0:3, $a4:5, $m4:5+=, $mzero, 0  ; f16v4hihov4amp $a4:5, $a0:1, $a2:3, P1 }
  { ld2xst64pace $a0:3, $a4:5, $m4:5+=, $mzero, 0  ; f16v4hihov4amp $a4:5, $a0:1, $a2:3, P2 }
  { ld2xst64pace $a0:3, $a4:5, $m4:5+=, $mzero, 0  ; f16v4hihov4amp $a4:5, $a0:1, $a2:3, P3 }
  brnzdec $m2, 1b
  exitz $mzero
