// SubtractWideProduct, a multi-vertex: C -= A X, where each number is the sum of two floats.
//
//   InOut<Vector<float, ONE_PTR>>  cHigh, cLow  height rows of width elements
//   Input<Vector<float, ONE_PTR>>  aHigh, aLow  height rows of depth elements
//   Input<Vector<float, ONE_PTR>>  xHigh, xLow  depth rows of width elements
//   unsigned                       height
//   unsigned                       width        at least 1
//   unsigned                       depth        below 4096
//
// Each term keeps about 46 bits. The chip has no fused multiply-add, so the rounding error of a
// product comes from halves of 12 bits (Dekker), and that of a sum from Knuth's two-sum.
//
// Cost: a worker with e elements of C takes about 16 + e (24 + 26 depth) + 5 height slots.

#include "each.h"

FIELDS C_HIGH, C_LOW, A_HIGH, A_LOW, X_HIGH, X_LOW, HEIGHT, WIDTH, DEPTH

#define aHigh  m5
#define aLow   m6
#define xHigh  m7
#define xLow   m8
#define inA    m9   // byte offsets
#define inX    m10

#define sum      a0
#define carry    a1  // what the sum leaves out
#define pair     a2:3
#define left     a2
#define right    a3
#define lows     a4:5
#define error    a4
#define product  a5
#define heads    a6:7
#define rough    a6  // the sum before it takes in the carry

VERTEX SubtractWideProduct
  ld32 $aHigh, $mvertex_base, A_HIGH
  ld32 $aLow, $mvertex_base, A_LOW
  ld32 $xHigh, $mvertex_base, X_HIGH
  ld32 $xLow, $mvertex_base, X_LOW
  FOR_EACH_ELEMENT
  LOAD $rough, C_HIGH, $at
  LOAD $carry, C_LOW, $at
  ld32 $temp, $mvertex_base, DEPTH
  mul $inA, $row, $temp
  shl $inA, $inA, 2
  shl $inX, $column, 2
  REPEAT $temp
  { ld32 $a5, $aLow, $inA, 0                   ; f32add $sum, $rough, $carry }
  { ld32 $a4, $xLow, $inX, 0                   ; f32sub $rough, $sum, $rough }
  { ld32step $left, $aHigh, $inA+=, 1          ; f32sub $carry, $carry, $rough }
  { ld32step $right, $xHigh, $inX+=, $width    ; andc $a6, $left, 0xfff }
  // The terms with one low word.
  { nop; f32v2mul $lows, $lows, $pair }
  { nop; f32add $error, $a4, $a5 }
  { nop; f32sub $carry, $carry, $error }
  // The product of the high words, and its error.
  { nop; f32mul $product, $left, $right }
  { nop; andc $a7, $right, 0xfff }
  { nop; f32v2sub $pair, $pair, $heads }
  { nop; f32mul $error, $a6, $a7 }
  { nop; f32sub $error, $error, $product }
  { nop; f32mul $a6, $a6, $right }
  { nop; f32add $error, $error, $a6 }
  { nop; f32mul $a7, $a7, $left }
  { nop; f32add $error, $error, $a7 }
  { nop; f32mul $a7, $left, $right }
  { nop; f32add $error, $error, $a7 }
  { nop; f32sub $carry, $carry, $error }
  // The difference, and its error.
  { nop; f32sub $rough, $sum, $product }
  { nop; f32sub $a7, $rough, $sum }
  { nop; f32sub $error, $rough, $a7 }
  { nop; f32sub $error, $sum, $error }
  { nop; f32add $a7, $a7, $product }
  { nop; f32sub $error, $error, $a7 }
  { nop; f32add $carry, $carry, $error }
  END_REPEAT
  f32add $sum, $rough, $carry
  f32sub $rough, $sum, $rough
  f32sub $carry, $carry, $rough
  STORE $sum, C_HIGH, $at
  STORE $carry, C_LOW, $at
  END_FOR_EACH
END_VERTEX SubtractWideProduct
