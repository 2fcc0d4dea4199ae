// Typical lines, to be assembled and never run.
.globl scale_\id
scale_\id:
  ld32 $m0, $mvertex_base, $mzero, 0   // the input
  ld32 $m1, $mvertex_base, $mzero, 1   // the output
  ld32 $m2, $mvertex_base, $mzero, 8 / 4
  ld32 $a6, $mvertex_base, $mzero, 3
  brz $m2, .Ldone_\id
  shl $m3, $m2, 3
  add $m3, $m3, $m0

.Lloop_\id:
  { ld64step $a0:1, $mzero, $m0+=, 1
    f32v2add $a4:5, $a4:5, $a2:3 }
  { ld64 $a2:3, $m1, $mzero, 0
    f32v2mul $a0:1, $a6:B, $a0:1 }
  f32v2add $a2:3, $a2:3, $a0:1
  st64step $a2:3, $mzero, $m1+=, 1
  cmpult $m4, $m0, $m3
  brnz $m4, .Lloop_\id
.Ldone_\id:
  setzi $m5, (\id & 255) + 1
  add $m6, $m6, $m5
  st32 $m6, $mvertex_base, $mzero, 4
  exitz $mzero
