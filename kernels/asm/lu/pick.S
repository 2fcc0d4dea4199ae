// LuPick, a multi-vertex: copies the rows of a panel's pivots out of one band of a strip, for LuSolve.
//
//   Input<Vector<float, ONE_PTR, 8>>   block   height rows of 16 elements
//   Input<Vector<unsigned, ONE_PTR>>   picks   17 words, which narrow.h describes
//   Output<Vector<float, ONE_PTR, 8>>  rows    for each 4 columns, those of the 16 pivots
//   unsigned                           first   the number of the band's first row
//   unsigned                           height
//   unsigned                           until   it does nothing once there are so many pivots
//
// The places of pivots from other bands are not written. Pivots are dealt out in turn.
//
// Cost: at most 94 slots.

#include "narrow.h"

FIELDS BLOCK, PICKS, ROWS, FIRST, HEIGHT, UNTIL

#define picks   m2
#define rows    m3
#define first   m4
#define height  m5
#define pivot   m6
#define flag    m7

VERTEX LuPick
  ld32 $picks, $mvertex_base, PICKS
  ld32 $at, $picks, PICKS_DONE
  ld32 $flag, $mvertex_base, UNTIL
  cmpult $flag, $at, $flag
  brz $flag, .Lexit
  WORKER_ID $pivot
  ld32 $panel, $mvertex_base, BLOCK
  ld32 $rows, $mvertex_base, ROWS
  ld32 $first, $mvertex_base, FIRST
  ld32 $height, $mvertex_base, HEIGHT
.Lpivot:
  ld32 $at, $picks, $mzero, $pivot
  shr $at, $at, 16
  sub $at, $at, $first
  cmpult $flag, $at, $height
  brz $flag, .Lnext
  shl $at, $at, ROW_SHIFT
  shl $flag, $pivot, 4
  .irp pair, 0, 1, 2, 3, 4, 5, 6, 7
    ld64 $values, $panel, $at, \pair
    st64 $values, $rows, $flag, (\pair / 2) * 2 * EDGE + (\pair & 1)
  .endr
.Lnext:
  add $pivot, $pivot, WORKERS
  cmpult $flag, $pivot, EDGE
  brnz $flag, .Lpivot
.Lexit:
  exitz $mzero
END_VERTEX LuPick
