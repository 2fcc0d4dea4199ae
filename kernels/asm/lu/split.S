// LuSplit, a multi-vertex: puts rows of a factored strip into their places in a band of L and of U.
//
//   Input<Vector<float, ONE_PTR, 8>>  from    count rows of 16 elements
//   Input<Vector<unsigned, ONE_PTR>>  order   for each place of the band, its row of the matrix
//   InOut<Vector<float, ONE_PTR, 8>>  lower   height rows of 16 elements
//   InOut<Vector<float, ONE_PTR, 8>>  upper   the same
//   Input<unsigned>                   first   the number of the first row of `from`
//   unsigned                          count
//   unsigned                          height
//   int                               below   the band's first place, less the strip's first column
//
// Only the places whose rows are in `from` are written, and only the triangle of each factor. L gets
// its ones. Places are dealt out in turn.
//
// Cost: a worker with r places takes at most 18 + 51 r slots.

#include "narrow.h"

FIELDS FROM, ORDER, LOWER, UPPER, FIRST, COUNT, HEIGHT, BELOW

#define ONE 0x3f800000

#define from    m0
#define order   m2
#define lower   m3
#define upper   m4
#define place   m5
#define source  m6
#define columns m7
#define flag    m8
#define first   m9
#define count   m10

VERTEX LuSplit
  WORKER_ID $place
  ld32 $first, $mvertex_base, FIRST
  ld32 $first, $first, 0
  ld32 $count, $mvertex_base, COUNT
  ld32 $from, $mvertex_base, FROM
  ld32 $order, $mvertex_base, ORDER
  ld32 $lower, $mvertex_base, LOWER
  { ld32 $upper, $mvertex_base, UPPER; or $a1, $azero, ONE }
  bri .Lmore
.Lplace:
  ld32 $source, $order, $mzero, $place
  sub $source, $source, $first
  cmpult $flag, $source, $count
  brz $flag, .Lnext
  shl $source, $source, ROW_SHIFT
  shl $at, $place, ROW_SHIFT
  ld32 $flag, $mvertex_base, BELOW
  add $flag, $flag, $place
  max $columns, $flag, 0
  min $columns, $columns, EDGE
  cmpult $flag, $flag, EDGE
  REPEAT $columns
  { ld32step $a0, $from, $source+=, 1  ; fnop }
  { st32step $a0, $lower, $at+=, 1     ; fnop }
  END_REPEAT
  brz $flag, 1f
  st32 $a1, $lower, $at, 0
1:
  sub $columns, EDGE, $columns
  REPEAT $columns
  { ld32step $a0, $from, $source+=, 1  ; fnop }
  { st32step $a0, $upper, $at+=, 1     ; fnop }
  END_REPEAT
.Lnext:
  add $place, $place, WORKERS
.Lmore:
  ld32 $flag, $mvertex_base, HEIGHT
  cmpult $flag, $place, $flag
  brnz $flag, .Lplace
  exitz $mzero
END_VERTEX LuSplit
