// Element-wise arithmetic on floats. map.h has the fields and the cost formula. A group is 2 elements.
//
//   AddF32 SubF32 MulF32 MinF32 MaxF32   out = a op b   s = 3, or 2 if a step is 0
//   DivF32                               out = a / b    s <= 9
//   NegF32, AbsF32                       out = op a     s = 3, 2
//   SqrtF32                              out = op a     s <= 12

#include "sign.h"

DRIVER unary_f32, 1, 4, 4, 2
DRIVER binary_f32, 2, 4, 4, 2

VECTOR_LOOP AddF32, binary_f32, f32v2add
VECTOR_LOOP SubF32, binary_f32, f32v2sub
VECTOR_LOOP MulF32, binary_f32, f32v2mul
VECTOR_LOOP MinF32, binary_f32, f32v2min
VECTOR_LOOP MaxF32, binary_f32, f32v2max
NEG_LOOP NegF32, unary_f32, 0
ABS_LOOP AbsF32, unary_f32, 0

LOOP DivF32, binary_f32
  REPEAT $groups
  MAIN ld64step $left, $mzero, $aAt+=, $aStep
  MAIN ld64step $right, $mzero, $bAt+=, $bStep
  AUX f32div $a4, $a0, $a2
  AUX f32div $a5, $a1, $a3
  MAIN st64step $result, $mzero, $outAt+=, 1
  END_REPEAT
END_LOOP DivF32

LOOP SqrtF32, unary_f32
  REPEAT $groups
  MAIN ld64step $left, $mzero, $aAt+=, $aStep
  AUX f32sqrt $a4, $a0
  AUX f32sqrt $a5, $a1
  MAIN st64step $result, $mzero, $outAt+=, 1
  END_REPEAT
END_LOOP SqrtF32
