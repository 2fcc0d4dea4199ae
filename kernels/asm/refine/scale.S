// ScaleFloats, a multi-vertex: to[i][j] = from[i][j] / 2^(rows[i] + columns[j]).
//
//   Input<Vector<float, ONE_PTR>>   from     height rows of width elements
//   Output<Vector<float, ONE_PTR>>  to       as many
//   Input<Vector<int, ONE_PTR>>     rows     height elements
//   Input<Vector<int, ONE_PTR>>     columns  width elements
//   unsigned                        height
//   unsigned                        width    at least 1
//
// The power need not fit a float. A result that does not is zero or an infinity. Zeros, denormals,
// infinities and NaNs are copied.
//
// Cost: a worker with e elements takes at most about 12 + 35e + 5 height slots.

#include "each.h"

FIELDS FROM, TO, ROWS, COLUMNS, HEIGHT, WIDTH

#define bits      m5
#define old       m6
#define exponent  m7

VERTEX ScaleFloats
  FOR_EACH_ELEMENT
  LOAD $bits, FROM, $at
  shr $old, $bits, 23
  and $old, $old, 255
  add $exponent, $old, -1
  cmpult $temp, $exponent, 254
  brz $temp, .Lstore
  LOWER_EXPONENT $exponent
  cmpult $temp, $exponent, 254
  add $exponent, $exponent, 1
  brnz $temp, .Lreplace
  // Out of range, so the fraction goes.
  shr $bits, $bits, 23
  shl $bits, $bits, 23
  max $exponent, $exponent, $mzero
  min $exponent, $exponent, 255
.Lreplace:
  xor $exponent, $exponent, $old
  shl $exponent, $exponent, 23
  xor $bits, $bits, $exponent
.Lstore:
  STORE_BITS $bits, TO, $at
  END_FOR_EACH
END_VERTEX ScaleFloats
