// A 16-bit shift register picks one of two paths, $m2 times. Each worker starts in another state.
// One path adds an entry of the table at $m0 to a sum, and the other mixes the state in.

#include "start.h"

VERTEX Diverging
  START
  get $m3, $WSR
  mul $m3, $m3, 9973
  add $m3, $m3, 1
  setzi $m7, 0xb400
1:
  and $m4, $m3, 1
  shr $m3, $m3, 1
  brz $m4, 2f
  xor $m3, $m3, $m7
  and $m4, $m3, 15
  ldz8 $m4, $m0, $m4
  add $m5, $m5, $m4
  bri 3f
2:
  xor $m5, $m5, $m3
3:
  brnzdec $m2, 1b
  st32 $m5, $m1, 0
  exitz $mzero
END_VERTEX Diverging
