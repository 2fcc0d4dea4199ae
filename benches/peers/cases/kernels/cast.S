// CastToF16, a multi-vertex: y = x, from floats to halves. The workers take chunks of y, and the
// tail comes last. A word of y takes two slots.

#include "share.h"

FIELDS X, Y, LENGTH

#define x         m2
#define y         m3
#define from      m8
#define stride    m9
#define pointers  m0:1

VERTEX CastToF16
  IN_CHUNKS LENGTH, 2
  ld32 $x, $mvertex_base, X
  ld32 $y, $mvertex_base, Y
  shl $from, $at, 1
  add $from, $from, $x
  add $m0, $from, 3 * 8
  add $at, $at, $y
  tapack $pointers, $m0, $mzero, $at
  setzi $stride, 2
  add $count, $count, -1
  ld64 $a2:3, $from, 1
  ld64step $a0:1, $mzero, $from+=, 2
  REPEAT $count
  { ld64step $a0:1, $mzero, $from+=, 2                    ; f32v4tof16 $a4:5, $a0:3 }
  { ldst64pace $a2:3, $a4:5, $pointers+=, $stride, 0b0001 ; fnop }
  END_REPEAT
  f32v4tof16 $a4:5, $a0:3
  st64pace $a4:5, $pointers+=, $stride, 0
  brz $hasTail, 1f
  shl $from, $tail, 1
  ld64 $a0:1, $x, $from, 0
  f32v2tof16 $a0, $a0:1
  st32 $a0, $y, $tail, 0
1:
  exitz $mzero
END_VERTEX CastToF16
