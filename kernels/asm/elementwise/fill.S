// Sets every element of `out` to `a`, which is one element: aStep must be 0. map.h has the fields and
// the cost formula, with s = 1.
//
//   FillF32 FillI32 FillU32    a group is 2 elements
//   FillF16 FillU16 FillBool   4 elements

#include "map.h"

DRIVER fill_words, 1, 4, 4, 2
DRIVER fill_halves, 1, 2, 2, 4
DRIVER fill_bools, 1, 1, 1, 4

LOOP FillF32, fill_words
  ld64 $result, $aAt, 0
  REPEAT $groups
  MAIN st64step $result, $mzero, $outAt+=, 1
  END_REPEAT
END_LOOP FillF32
SAME_LOOP FillI32, FillF32, fill_words
SAME_LOOP FillU32, FillF32, fill_words
SAME_LOOP FillF16, FillF32, fill_halves
SAME_LOOP FillU16, FillF32, fill_halves

LOOP FillBool, fill_bools
  ld32 $x, $aAt, 0
  REPEAT $groups
  MAIN st32step $x, $mzero, $outAt+=, 1
  END_REPEAT
END_LOOP FillBool
