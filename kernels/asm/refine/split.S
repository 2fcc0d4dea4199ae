// SplitDoubles, a multi-vertex: scales doubles by powers of two, and turns each into a sum of two floats.
//
//   InOut<Vector<float, ONE_PTR>>  high     the doubles' upper words; then the nearest floats
//   InOut<Vector<float, ONE_PTR>>  low      their lower words; then what those floats leave out
//   Input<Vector<int, ONE_PTR>>    rows     height elements
//   Input<Vector<int, ONE_PTR>>    columns  width elements
//   unsigned                       height
//   unsigned                       width    at least 1
//
// Element (i, j) is multiplied by 2^(1023 - rows[i] - columns[j]). The result must be below 2^127.
// It keeps 48 bits, and a part that is below the range of float becomes zero.
//
// Cost: a worker with e elements takes about 13 + 54e + 5 height slots.

#include "each.h"

FIELDS HIGH, LOW, ROWS, COLUMNS, HEIGHT, WIDTH

#define ONE       0x3f800000
#define LAST_BIT  0x25800000  // 2^-52

#define upper     m5
#define lower     m6
#define exponent  m7
#define bits      m8

#define head    a0
#define tail    a1
#define factor  a2
#define sum     a3
#define unit    a4

VERTEX SplitDoubles
  or $unit, $azero, LAST_BIT
  FOR_EACH_ELEMENT
  LOAD $upper, HIGH, $at
  LOAD $lower, LOW, $at

  // The factor has the sign and the scaled exponent. Words reach the A registers through memory.
  shr $exponent, $upper, 20
  and $exponent, $exponent, 0x7ff
  cmpne $bits, $exponent, $mzero
  LOWER_EXPONENT $exponent
  add $exponent, $exponent, 127
  max $exponent, $exponent, $mzero
  mul $exponent, $exponent, $bits
  shr $bits, $upper, 31
  shl $bits, $bits, 8
  or $bits, $bits, $exponent
  shl $bits, $bits, 23
  STORE_BITS $bits, HIGH, $at
  ld32 $factor, $temp, $mzero, $at

  // The head has the first 23 bits of the fraction, and the tail the other 29.
  shl $upper, $upper, 12
  shr $upper, $upper, 9
  shr $bits, $lower, 29
  or $bits, $bits, $upper
  stm32 $bits, $temp, $at
  ld32 $head, $temp, $mzero, $at
  shl $lower, $lower, 3
  { shr $lower, $lower, 3             ; or $head, $head, ONE }
  stm32 $lower, $temp, $at
  ld32 $tail, $temp, $mzero, $at
  f32fromui32 $tail, $tail
  f32mul $tail, $tail, $unit

  f32add $sum, $head, $tail
  f32sub $head, $sum, $head
  f32sub $tail, $tail, $head
  f32mul $sum, $sum, $factor
  { st32 $sum, $temp, $mzero, $at     ; f32mul $tail, $tail, $factor }
  STORE $tail, LOW, $at
  END_FOR_EACH
END_VERTEX SplitDoubles
