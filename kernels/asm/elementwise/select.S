// Element-wise choice, bit for bit: out = condition ? a : b. map.h has the fields and the cost formula.
//
//   SelectF32 SelectI32 SelectU32   a group is 1 element    s = 5
//   SelectF16                       2 elements              s = 9
//   SelectBool                      4 elements              s = 7

#include "map.h"

DRIVER select_words, 3, 4, 4, 1
DRIVER select_halves, 3, 2, 2, 2
DRIVER select_bools, 3, 1, 1, 4

LOOP SelectF32, select_words
  REPEAT $groups
  MAIN ldz8step $z, $mzero, $conditionAt+=, 1
  MAIN ld32step $x, $mzero, $aAt+=, $aStep
  MAIN ld32step $y, $mzero, $bAt+=, $bStep
  MAIN movnz $y, $z, $x
  MAIN st32step $y, $mzero, $outAt+=, 1
  END_REPEAT
END_LOOP SelectF32
SAME_LOOP SelectI32, SelectF32, select_words
SAME_LOOP SelectU32, SelectF32, select_words

// Stores a word with the bits of a where $z has ones, and those of b elsewhere.
.macro BLEND
  MAIN ld32step $x, $mzero, $aAt+=, $aStep
  MAIN ld32step $y, $mzero, $bAt+=, $bStep
  MAIN xor $x, $x, $y
  MAIN and $x, $x, $z
  MAIN xor $x, $x, $y
  MAIN st32step $x, $mzero, $outAt+=, 1
.endm

LOOP SelectF16, select_halves
  REPEAT $groups
  MAIN ldz16step $z, $mzero, $conditionAt+=, 1
  MAIN shuf8x8lo $z, $z, $z
  MAIN mul $z, $z, 0xff
  BLEND
  END_REPEAT
END_LOOP SelectF16

LOOP SelectBool, select_bools
  REPEAT $groups
  MAIN ld32step $z, $mzero, $conditionAt+=, 1
  BLEND
  END_REPEAT
END_LOOP SelectBool
