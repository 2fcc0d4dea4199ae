// Element-wise arithmetic on halves. map.h has the fields and the cost formula. A group is 4 elements.
//
//   AddF16 SubF16 MulF16 MinF16 MaxF16   out = a op b   s = 3, or 2 if a step is 0
//   DivF16                               out = a / b    s <= 19
//   NegF16, AbsF16                       out = op a     s = 3, 2
//   SqrtF16                              out = op a     s <= 25
//
// Quotients and roots are found in float, which has enough bits for rounding twice to do no harm.

#include "sign.h"

DRIVER unary_f16, 1, 2, 2, 4
DRIVER binary_f16, 2, 2, 2, 4

VECTOR_LOOP AddF16, binary_f16, f16v4add
VECTOR_LOOP SubF16, binary_f16, f16v4sub
VECTOR_LOOP MulF16, binary_f16, f16v4mul
VECTOR_LOOP MinF16, binary_f16, f16v4min
VECTOR_LOOP MaxF16, binary_f16, f16v4max
NEG_LOOP NegF16, unary_f16, 0x8000
ABS_LOOP AbsF16, unary_f16, 0x8000

LOOP DivF16, binary_f16
  REPEAT $groups
  MAIN ld64step $left, $mzero, $aAt+=, $aStep
  { ld64step $right, $mzero, $bAt+=, $bStep  ; f16v2tof32 $result, $a0 }
  AUX f16v2tof32 $spare, $a2
  AUX f32div $a4, $a4, $a6
  AUX f32div $a5, $a5, $a7
  AUX f16v2tof32 $spare, $a1
  AUX f16v2tof32 $right, $a3
  AUX f32div $a6, $a6, $a2
  AUX f32div $a7, $a7, $a3
  AUX f32v4tof16 $left, $a4:7
  MAIN st64step $left, $mzero, $outAt+=, 1
  END_REPEAT
END_LOOP DivF16

LOOP SqrtF16, unary_f16
  REPEAT $groups
  MAIN ld64step $left, $mzero, $aAt+=, $aStep
  AUX f16v2tof32 $result, $a0
  AUX f16v2tof32 $spare, $a1
  .irp lane, $a4, $a5, $a6, $a7
    AUX f32sqrt \lane, \lane
  .endr
  AUX f32v4tof16 $left, $a4:7
  MAIN st64step $left, $mzero, $outAt+=, 1
  END_REPEAT
END_LOOP SqrtF16
