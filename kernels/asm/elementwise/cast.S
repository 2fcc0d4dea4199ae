// Element-wise conversions: out = a. map.h has the fields and the cost formula. A class is named
// Cast, the type of `a`, To, and the type of `out`.
//
//   F16ToF32 F32ToF16   a group is 2 elements   s = 2
//   F32ToI32 F32ToU32   2                       s = 6   rounds toward zero
//   I32ToF32 U32ToF32   2                       s = 4   rounds to nearest
//   I32ToU32 U32ToI32   2                       s = 2   keeps the bits
//   U16ToU32 BoolToU32  1                       s = 2
//   BoolToF32           1                       s = 3

#include "map.h"

#define TOWARD_ZERO 3
#define FLOAT_ONE   0x3f800000

DRIVER cast_widen, 1, 2, 4, 2
DRIVER cast_narrow, 1, 4, 2, 2
DRIVER cast_words, 1, 4, 4, 2
DRIVER cast_shorts, 1, 2, 4, 1
DRIVER cast_bools, 1, 1, 4, 1

.macro CONVERT class, driver, load, from, op, to, store
  LOOP \class, \driver
  \load \from, $mzero, $aAt+=, $aStep
  { add $groups, $groups, -1             ; \op \to, \from }
  REPEAT $groups
  { \load \from, $mzero, $aAt+=, $aStep  ; fnop }
  { \store \to, $mzero, $outAt+=, 1      ; \op \to, \from }
  END_REPEAT
  \store \to, $mzero, $outAt+=, 1
  END_LOOP \class
.endm

CONVERT CastF16ToF32, cast_widen, ld32step, $a0, f16v2tof32, $result, st64step
CONVERT CastF32ToF16, cast_narrow, ld64step, $left, f32v2tof16, $a4, st32step

.macro EACH_WORD class, op, truncate
  LOOP \class, cast_words
  REPEAT $groups
  MAIN ld64step $left, $mzero, $aAt+=, $aStep
  .irp lane, $a0, $a1
    .if \truncate
      AUX f32int \lane, \lane, TOWARD_ZERO
    .endif
    AUX \op \lane, \lane
  .endr
  MAIN st64step $left, $mzero, $outAt+=, 1
  END_REPEAT
  END_LOOP \class
.endm

EACH_WORD CastF32ToI32, f32toi32, 1
EACH_WORD CastF32ToU32, f32toui32, 1
EACH_WORD CastI32ToF32, f32fromi32, 0
EACH_WORD CastU32ToF32, f32fromui32, 0

.macro MOVE class, driver, load, through, store
  LOOP \class, \driver
  REPEAT $groups
  MAIN \load \through, $mzero, $aAt+=, $aStep
  MAIN \store \through, $mzero, $outAt+=, 1
  END_REPEAT
  END_LOOP \class
.endm

MOVE CastI32ToU32, cast_words, ld64step, $left, st64step
SAME_LOOP CastU32ToI32, CastI32ToU32, cast_words
MOVE CastU16ToU32, cast_shorts, ldz16step, $x, st32step
MOVE CastBoolToU32, cast_bools, ldz8step, $x, st32step

LOOP CastBoolToF32, cast_bools
  or $y, $mzero, FLOAT_ONE
  REPEAT $groups
  MAIN ldz8step $x, $mzero, $aAt+=, $aStep
  MAIN mul $x, $x, $y
  MAIN st32step $x, $mzero, $outAt+=, 1
  END_REPEAT
END_LOOP CastBoolToF32
