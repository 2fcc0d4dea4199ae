// Element-wise comparisons, with bool results: out = a op b. map.h has the fields and the cost formula.
// A group is 4 elements. The names are Equal, NotEqual, Less and LessEqual, and then the type:
//
//   F32        s = 10
//   F16        s = 8
//   I32, U32   s = 17, and 18 for LessEqual
//
// Swap the operands for the other two relations. With a NaN, only NotEqual is true.

#include "map.h"

#define trues conditionAt

DRIVER compare_words, 2, 4, 1, 4
DRIVER compare_halves, 2, 2, 1, 4

// Stores the four 16-bit masks in $x and $a5 as bools.
.macro STORE_MASKS
  MAIN atom $y, $a5
  MAIN sort8x8lo $x, $x, $y
  MAIN and $x, $x, $trues
  MAIN st32step $x, $mzero, $outAt+=, 1
.endm

.macro FLOATS name, relation
  LOOP \name\()F32, compare_words
  FOUR_TRUES $trues
  REPEAT $groups
  { ld64step $left, $mzero, $aAt+=, $aStep   ; fnop }
  { ld64step $right, $mzero, $bAt+=, $bStep  ; fnop }
  { ld64step $left, $mzero, $aAt+=, $aStep   ; f32v2cmp\relation $result, $left, $right }
  { ld64step $right, $mzero, $bAt+=, $bStep  ; sort4x16lo $a4, $a4, $a5 }
  { nop                                      ; f32v2cmp\relation $spare, $left, $right }
  { atom $x, $a4                             ; sort4x16lo $a5, $a6, $a7 }
  STORE_MASKS
  END_REPEAT
  END_LOOP \name\()F32

  LOOP \name\()F16, compare_halves
  FOUR_TRUES $trues
  REPEAT $groups
  MAIN ld64step $left, $mzero, $aAt+=, $aStep
  MAIN ld64step $right, $mzero, $bAt+=, $bStep
  AUX f16v4cmp\relation $result, $left, $right
  MAIN atom $x, $a4
  STORE_MASKS
  END_REPEAT
  END_LOOP \name\()F16
.endm

// With `converse`, the result is: not (b op a).
.macro INTEGERS class, op, converse=0
  LOOP \class, compare_words
  .if \converse
    FOUR_TRUES $trues
  .endif
  REPEAT $groups
  .rept 4
    MAIN ld32step $x, $mzero, $aAt+=, $aStep
    MAIN ld32step $y, $mzero, $bAt+=, $bStep
    .if \converse
      MAIN \op $x, $y, $x
    .else
      MAIN \op $x, $x, $y
    .endif
    MAIN roll8r $z, $z, $x
  .endr
  .if \converse
    MAIN xor $z, $z, $trues
  .endif
  MAIN st32step $z, $mzero, $outAt+=, 1
  END_REPEAT
  END_LOOP \class
.endm

FLOATS Equal, eq
FLOATS NotEqual, ne
FLOATS Less, lt
FLOATS LessEqual, le

INTEGERS EqualI32, cmpeq
INTEGERS NotEqualI32, cmpne
INTEGERS LessI32, cmpslt
INTEGERS LessEqualI32, cmpslt, 1
SAME_LOOP EqualU32, EqualI32, compare_words
SAME_LOOP NotEqualU32, NotEqualI32, compare_words
INTEGERS LessU32, cmpult
INTEGERS LessEqualU32, cmpult, 1
