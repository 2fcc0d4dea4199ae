// ReduceF16, a multi-vertex: y is the sums of the columns of x, added as floats. Strips of eight
// columns go to the workers in turn, and a row of a strip takes one slot.

#include "../../../../kernels/asm/vertex.h"

FIELDS X, Y, ROWS, COLUMNS

#define x       m0
#define y       m1
#define rows    m2  // less one
#define bytes   m3  // of a row
#define stride  m4  // the same in 16 bytes
#define strip   m5  // its byte offset
#define at      m6

VERTEX ReduceF16
  CLEAR_ACCUMULATORS $a0
  ld32 $x, $mvertex_base, X
  ld32 $y, $mvertex_base, Y
  ld32 $rows, $mvertex_base, ROWS
  ld32 $bytes, $mvertex_base, COLUMNS
  add $rows, $rows, -1
  shr $stride, $bytes, 3
  shl $bytes, $bytes, 1
  WORKER_ID $strip
  shl $strip, $strip, 4
  bri .Ltest
.Lstrip:
  mov $at, $strip
  ld128step $a0:3, $x, $at+=, $stride
  REPEAT $rows
  { ld128step $a0:3, $x, $at+=, $stride ; f16v8acc $a0:3 }
  END_REPEAT
  f16v8acc $a0:3
  f16v2gina $a0, $azero, 0
  f16v2gina $a1, $azero, 0
  { st64 $a0:1, $y, $strip, 0           ; f16v2gina $a2, $azero, 0 }
  f16v2gina $a3, $azero, 0
  st64 $a2:3, $y, $strip, 1
  add $strip, $strip, 16 * WORKERS
.Ltest:
  cmpult $at, $strip, $bytes
  brnz $at, .Lstrip
  exitz $mzero
END_VERTEX ReduceF16
