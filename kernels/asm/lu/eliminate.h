// One step of Gaussian elimination on one row, which LuCore and LuColumn share.
#pragma once

#include "../vertex.h"

// Arguments, which ELIMINATE keeps. Both rows are 8-byte aligned.
#define row       m0
#define pivotRow  m1
#define column    m2  // byte offset of the pivot in its row
#define lastPair  m3  // byte offset of a row's last two elements

// Overwritten.
#define at        m4
#define scratch   m5
#define value     a0
#define values    a0:1
#define above     a2
#define aboves    a2:3
#define product   a4
#define products  a4:5
#define factor    a6

// With the pivot in column k:
//
//   row[k] /= pivotRow[k]
//   row[x] -= row[k] * pivotRow[x]    for every x > k
//
// Slots: 11, plus 4 if k is even, plus 2 + 3p if p > 0 whole pairs lie right of column k.
// A zero, infinite or NaN operand of the division saves 2.
.macro ELIMINATE
  ld32 $value, $row, $column, 0
  ld32 $above, $pivotRow, $column, 0
  { mov $at, $column                  ; f32div $factor, $value, $above }
  st32step $factor, $row, $at+=, 1

  // One element alone, if that is what it takes to reach a pair.
  and $scratch, $at, 4
  brz $scratch, .Lpairs\@
  ld32 $above, $pivotRow, $at, 0
  { ld32 $value, $row, $at, 0         ; f32mul $product, $factor, $above }
  f32sub $value, $value, $product
  st32step $value, $row, $at+=, 1

  // The first pair is loaded before the loop and the last stored after it, so that no load
  // strays into the next row, which may be another worker's.
.Lpairs\@:
  sub $scratch, $lastPair, $at
  shrs $scratch, $scratch, 3
  brneg $scratch, .Leliminated\@
  ld64 $aboves, $pivotRow, $at, 0
  { ld64 $values, $row, $at, 0        ; f32v2mul $products, $factor:B, $aboves }
  REPEAT $scratch
  { ld64 $aboves, $pivotRow, $at, 1   ; f32v2sub $values, $values, $products }
  { st64step $values, $row, $at+=, 1  ; f32v2mul $products, $factor:B, $aboves }
  { ld64 $values, $row, $at, 0        ; fnop }
  END_REPEAT
  f32v2sub $values, $values, $products
  st64 $values, $row, $at, 0
.Leliminated\@:
.endm
