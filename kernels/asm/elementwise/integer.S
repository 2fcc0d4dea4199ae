// Element-wise arithmetic on 32-bit integers, which wraps. map.h has the fields and the cost formula.
// A group is 1 element. Each name ends in I32 or U32.
//
//   Add Sub Mul And Or Xor, MinI32 MaxI32   out = a op b   s = 4
//   MinU32 MaxU32                           out = a op b   s = 5

#include "map.h"

DRIVER binary_word, 2, 4, 4, 1

.macro BOTH_SIGNS name, op
  WORD_LOOP \name\()I32, binary_word, \op
  SAME_LOOP \name\()U32, \name\()I32, binary_word
.endm

BOTH_SIGNS Add, add
BOTH_SIGNS Sub, sub
BOTH_SIGNS Mul, mul
BOTH_SIGNS And, and
BOTH_SIGNS Or, or
BOTH_SIGNS Xor, xor
WORD_LOOP MinI32, binary_word, min
WORD_LOOP MaxI32, binary_word, max

// The chip's min and max are signed. This takes b where `lower` < `upper`.
.macro UNSIGNED_CHOICE class, lower, upper
  LOOP \class, binary_word
  REPEAT $groups
  MAIN ld32step $x, $mzero, $aAt+=, $aStep
  MAIN ld32step $y, $mzero, $bAt+=, $bStep
  MAIN cmpult $z, \lower, \upper
  MAIN movnz $x, $z, $y
  MAIN st32step $x, $mzero, $outAt+=, 1
  END_REPEAT
  END_LOOP \class
.endm

UNSIGNED_CHOICE MinU32, $y, $x
UNSIGNED_CHOICE MaxU32, $x, $y
