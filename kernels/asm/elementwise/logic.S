// Element-wise logic on bools, each 0 or 1. map.h has the fields and the cost formula. A group is 4 elements.
//
//   AndBool OrBool XorBool   out = a op b   s = 4
//   NotBool                  out = not a    s = 3

#include "map.h"

DRIVER unary_bool, 1, 1, 1, 4
DRIVER binary_bool, 2, 1, 1, 4

WORD_LOOP AndBool, binary_bool, and
WORD_LOOP OrBool, binary_bool, or
WORD_LOOP XorBool, binary_bool, xor

LOOP NotBool, unary_bool
  FOUR_TRUES $y
  REPEAT $groups
  MAIN ld32step $x, $mzero, $aAt+=, $aStep
  MAIN xor $x, $x, $y
  MAIN st32step $x, $mzero, $outAt+=, 1
  END_REPEAT
END_LOOP NotBool
