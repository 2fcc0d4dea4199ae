// The heart of the histogram vertices: for each of a series of levels, count the elements of a span
// that are below it.
//
// A comparison leaves a mask, the mask selects a 1.0, and the accumulators add those up. A tile
// holds fewer than 2^24 elements, so the sums are exact. A NaN is below no level.
//
// A span may start and end anywhere, and nothing outside it is read. It falls into loose elements
// before and after its whole 8-byte vectors, pairs of vectors, and perhaps one odd vector.
//
// Cost: with e loose elements, o odd vectors and p pairs, a level takes
//   P = 11 + 3 (e + o) + 5 p  slots, or with absolute values
//   P = 11 + 4 (e + o) + 7 p.
// Halves take 3 more. ipu1 takes 5 more, and 6 for each further 4095 pairs.
#pragma once

#include "../vertex.h"

// The types, as the logarithm of their size.
.set F16, 1
.set F32, 2

#define first      m0  // the span's address
#define end        m1  // the address after it, until CUT_SPAN
#define tailFirst  m1  // the address after its last whole vector
#define head       m2  // loose elements before the vectors
#define tail       m3  // and after them
#define odd        m4
#define pairs      m5
#define at         m6
#define tailAt     m7
#define nextLevel  m8
#define out        m9
#define levelsLeft m10 // after the current one

// $a0:3 holds elements, then masks, then the ones and zeros that the next bundle accumulates.
#define level a4
#define below a5
#define ones  a6:7

// Opens a vertex for elements of `type`, which counts their absolute values if `absolute` is 1.
.macro HISTOGRAM_VERTEX class, mode, type, absolute
  .set .Ltype, \type
  .set .Labsolute, \absolute
  VERTEX \class, \mode
.endm

// Defines the four classes of one kind with the macro `define`.
.macro FOR_EACH_VARIANT define, stem
  \define \stem\()F32, F32, 0
  \define \stem\()F16, F16, 0
  \define \stem\()AbsF32, F32, 1
  \define \stem\()AbsF16, F16, 1
.endm

// Loads three words of the state, while it sets $ones and clears the accumulators. Takes 5 slots.
.macro PREPARE r0, field0, r1, field1, r2, field2
  CLEAR_ACCUMULATORS $a0
  .if .Ltype == F16
    { ld32 \r0, $mvertex_base, \field0 ; or $a6, $azero, 0x3c000000 }
    { ld32 \r1, $mvertex_base, \field1 ; sort4x16hi $a6, $a6, $a6 }
  .else
    { ld32 \r0, $mvertex_base, \field0 ; or $a6, $azero, 0x3f800000 }
    { ld32 \r1, $mvertex_base, \field1 ; fnop }
  .endif
  { ld32 \r2, $mvertex_base, \field2   ; mov $a7, $a6 }
.endm

// Sets an A register to the float of the integer in an M register. Takes 3 slots.
.macro TO_FLOAT to, from
  st32 \from, $mworker_base, 0
  ld32 \to, $mworker_base, 0
  f32fromui32 \to, \to
.endm

// Cuts the span from $first to $end into its parts. Takes 14 slots.
.macro CUT_SPAN
  { add $at, $first, 7 ; zero $a0:1 }
  { andc $at, $at, 7   ; zero $a2:3 }
  min $at, $at, $end
  sub $head, $at, $first
  shr $head, $head, .Ltype
  sub $pairs, $end, $at
  and $tail, $pairs, 7
  sub $tailFirst, $end, $tail
  shr $tail, $tail, .Ltype
  shr $odd, $pairs, 3
  and $odd, $odd, 1
  shr $pairs, $pairs, 4
  mov $at, $first
  mov $tailAt, $tailFirst
.endm

// A bundle of a main instruction and the accumulation of $a0:3.
.macro ACCUMULATE main:vararg
  .if .Ltype == F16
    { \main ; f16v8acc $a0:3 }
  .else
    { \main ; f32v4acc $a0:3 }
  .endif
.endm

// Takes `count` elements from `pointer`. $a1 to $a3 must be zero.
.macro TAKE_LOOSE count, pointer
  REPEAT \count
  .if .Ltype == F16
    ACCUMULATE ldb16step $a0, $mzero, \pointer+=, 1
    .if .Labsolute
      { nop ; f16v2absmax $a0, $a0, $a0 }
    .endif
    { nop ; f16v2cmpgt $a0, $level, $a0 }
    { nop ; and $a0, $a0, 0x3c000000 }
  .else
    ACCUMULATE ld32step $a0, $mzero, \pointer+=, 1
    .if .Labsolute
      { nop ; f32absmax $a0, $a0, $a0 }
    .endif
    { nop ; f32cmpgt $a0, $level, $a0 }
    { nop ; and $a0, $a0, 0x3f800000 }
  .endif
  END_REPEAT
.endm

// Turns a vector into ones and zeros. The last bundle but one has the main instruction. Unlike
// absadd, absmax keeps a half infinity.
.macro MARK vector, main:vararg
  .if .Ltype == F16
    .if .Labsolute
      { nop ; f16v4absmax \vector, \vector, \vector }
    .endif
    { \main ; f16v4cmpgt \vector, $level:BL, \vector }
  .else
    .if .Labsolute
      { nop ; f32v2absmax \vector, \vector, \vector }
    .endif
    { \main ; f32v2cmpgt \vector, $level:B, \vector }
  .endif
  { nop ; and64 \vector, \vector, $ones }
.endm

.macro TAKE_PAIRS count
  REPEAT \count
  ACCUMULATE ld64step $a0:1, $mzero, $at+=, 1
  MARK $a0:1, ld64step $a2:3, $mzero, $at+=, 1
  MARK $a2:3, nop
  END_REPEAT
.endm

.macro TAKE_SPAN
  TAKE_LOOSE $tail, $tailAt
  TAKE_LOOSE $head, $at
  REPEAT $odd
  ACCUMULATE ld64step $a0:1, $mzero, $at+=, 1
  MARK $a0:1, nop
  END_REPEAT
#if __IPU_ARCH_VERSION__ == 1
  // One rpt counts 4095 pairs here. On later chips it counts more than a tile holds.
8:
  { sub $tailAt, $tailFirst, $at    ; fnop }
  { shr $tailAt, $tailAt, 4         ; fnop }
  { min $tailAt, $tailAt, 4095      ; fnop }
  TAKE_PAIRS $tailAt
  { cmpne $tailAt, $at, $tailFirst  ; fnop }
  { brnz $tailAt, 8b                ; fnop }
#else
  TAKE_PAIRS $pairs
#endif
.endm

// Counts the span for every `levelStep`th level from $nextLevel on, until $levelsLeft is negative.
// The counts go to every `outStep`th word from $out on, or are added there, at one slot more.
// Besides the levels it takes 1 slot, or 2 if there are none.
.macro COUNT_LEVELS levelStep, outStep, add=0
  brpos $levelsLeft, 6f
  bri 7f
  .align 8
61:
  { st32step $below, $mzero, $out+=, \outStep ; zero $a0:1 }
6:
  .if .Ltype == F16
    { ldb16step $level, $mzero, $nextLevel+=, \levelStep ; zero $a2:3 }
  .else
    { ld32step $level, $mzero, $nextLevel+=, \levelStep  ; zero $a2:3 }
  .endif
  TAKE_SPAN
  ACCUMULATE add $levelsLeft, $levelsLeft, -\levelStep
  // Each gina shifts zeros in, so the accumulators are clear for the next level.
  .if .Ltype == F16
    { nop ; f32v2gina $a0:1, $azeros, 0 }
    { nop ; f32v2gina $a2:3, $azeros, 0 }
    { nop ; f32v4acc $a0:3 }
  .endif
  { mov $at, $first         ; f32v2gina $a0:1, $azeros, 0 }
  { mov $tailAt, $tailFirst ; f32v2gina $a2:3, $azeros, 0 }
  .if \add
    { ld32 $a2, $out, 0     ; f32v2add $a0:1, $a0:1, $a2:3 }
    { nop                   ; f32add $a0, $a0, $a2 }
  .else
    { nop                   ; f32v2add $a0:1, $a0:1, $a2:3 }
  .endif
  { brpos $levelsLeft, 61b  ; f32add $below, $a0, $a1 }
  st32step $below, $mzero, $out+=, \outStep
7:
.endm
