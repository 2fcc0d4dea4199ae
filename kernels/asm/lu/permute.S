// PermuteRows, a multi-vertex: to[i] = from[order[i]], for each row i.
//
//   Input<Vector<float, ONE_PTR>>     from    height rows of width elements
//   Input<Vector<unsigned, ONE_PTR>>  order   height rows of `from`
//   Output<Vector<float, ONE_PTR>>    to      height rows of width elements
//   unsigned                          width   below 4096
//   unsigned                          height
//
// An index of `height` or more gives a row of NaNs. Rows are dealt out in turn.
//
// Cost: a worker with r rows takes 13 + r (9 + 2 width) slots. Worker 0 has ceil(height / 6) rows.

#include "../vertex.h"

FIELDS FROM, ORDER, TO, WIDTH, HEIGHT

#define QUIET_NAN 0x7fc00000

#define from    m0
#define order   m1
#define to      m2
#define width   m3
#define height  m4
#define bytes   m5  // in a row
#define row     m6
#define source  m7
#define target  m8
#define flag    m9

VERTEX PermuteRows
  WORKER_ID $row
  ld32 $from, $mvertex_base, FROM
  ld32 $order, $mvertex_base, ORDER
  ld32 $to, $mvertex_base, TO
  ld32 $width, $mvertex_base, WIDTH
  ld32 $height, $mvertex_base, HEIGHT
  { shl $bytes, $width, 2; or $a1, $azero, QUIET_NAN }
  bri .Lmore
.Lrow:
  ld32 $source, $order, $row
  mul $target, $row, $bytes
  add $row, $row, WORKERS
  cmpult $flag, $source, $height
  brz $flag, .Lmissing
  mul $source, $source, $bytes
  REPEAT $width
  { ld32step $a0, $from, $source+=, 1  ; fnop }
  { st32step $a0, $to, $target+=, 1    ; fnop }
  END_REPEAT
.Lmore:
  cmpult $flag, $row, $height
  brnz $flag, .Lrow
  exitz $mzero
.Lmissing:
  REPEAT $width
  { st32step $a1, $to, $target+=, 1    ; fnop }
  END_REPEAT
  bri .Lmore
END_VERTEX PermuteRows
