// LuCopy, a multi-vertex: copies columns out of a strip, since a matmul may not read its left
// operand from the memory that it updates.
//
//   Input<Vector<float, ONE_PTR, 8>>   from    height rows of width elements
//   Output<Vector<float, ONE_PTR, 8>>  to      the same rows, side by side
//   unsigned                           stride  elements from one row of `from` to the next; even
//   unsigned                           width   even, below 8192
//   unsigned                           height  below 32768
//
// Cost: a worker with r rows takes 28 + r (3 + width) slots. Worker 0 has ceil(height / 6) rows.

#include "../deal.h"

FIELDS FROM, TO, STRIDE, WIDTH, HEIGHT

#define from   m0
#define to     m1
#define gap    m2  // bytes from the end of a row of `from` to the next
#define pairs  m3
#define first  m4
#define rows   m5
#define temp   m6

VERTEX LuCopy
  ld32 $temp, $mvertex_base, HEIGHT
  DEAL $first, $rows, $temp, $from, $to
  ld32 $from, $mvertex_base, FROM
  ld32 $to, $mvertex_base, TO
  ld32 $gap, $mvertex_base, STRIDE
  ld32 $pairs, $mvertex_base, WIDTH
  shl $first, $first, 2
  mul $temp, $first, $gap
  add $from, $from, $temp
  mul $temp, $first, $pairs
  add $to, $to, $temp
  sub $gap, $gap, $pairs
  shl $gap, $gap, 2
  shr $pairs, $pairs, 1
  bri .Lmore
.Lrow:
  REPEAT $pairs
  { ld64step $a0:1, $mzero, $from+=, 1  ; fnop }
  { st64step $a0:1, $mzero, $to+=, 1    ; fnop }
  END_REPEAT
  add $from, $from, $gap
.Lmore:
  brnzdec $rows, .Lrow
  exitz $mzero
END_VERTEX LuCopy
