// Loops that change only sign bits, so that NaNs, infinities and denormals pass unharmed.
#pragma once

#include "map.h"

// Sets $right to the sign bits of 64 bits of elements. `low` is the low half of each word.
.macro SIGN_BITS low
  setzi $a2, \low
  or $a2, $a2, 0x80000000
  mov $a3, $a2
.endm

// s = 2.
.macro ABS_LOOP class, driver, low
  LOOP \class, \driver
  SIGN_BITS \low
  ld64step $left, $mzero, $aAt+=, $aStep
  { add $groups, $groups, -1                ; andc64 $result, $left, $right }
  REPEAT $groups
  { ld64step $left, $mzero, $aAt+=, $aStep  ; fnop }
  { st64step $result, $mzero, $outAt+=, 1   ; andc64 $result, $left, $right }
  END_REPEAT
  st64step $result, $mzero, $outAt+=, 1
  END_LOOP \class
.endm

// The aux pipe has no xor: it is (x or y) and not (x and y). s = 3.
.macro NEG_LOOP class, driver, low
  LOOP \class, \driver
  SIGN_BITS \low
  ld64step $left, $mzero, $aAt+=, $aStep
  { add $groups, $groups, -1                ; or64 $result, $left, $right }
  REPEAT $groups
  { ld64step $left, $mzero, $aAt+=, $aStep  ; and64 $spare, $left, $right }
  { nop                                     ; andc64 $result, $result, $spare }
  { st64step $result, $mzero, $outAt+=, 1   ; or64 $result, $left, $right }
  END_REPEAT
  and64 $spare, $left, $right
  andc64 $result, $result, $spare
  st64step $result, $mzero, $outAt+=, 1
  END_LOOP \class
.endm
