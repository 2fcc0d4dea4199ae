// LuSwap, a multi-vertex: repeats a panel's row swaps on another strip.
//
//   for k in 0 .. count: swap strip[k] and strip[pivots[k]]
//
//   InOut<Vector<float, ONE_PTR, 8>>  strip   rows of width elements
//   Input<Vector<unsigned, ONE_PTR>>  pivots  count rows of the strip, from LuPanel
//   unsigned                          width   even
//   unsigned                          count   below 4096
//
// The swaps depend on each other, but the columns do not. So pairs of columns are dealt out in turn.
//
// Cost: a worker with p pairs takes 13 + 6p (count + 1) slots. Worker 0 has ceil(width / 12) pairs.

#include "../vertex.h"

FIELDS STRIP, PIVOTS, WIDTH, COUNT

#define strip   m0
#define pairs   m1  // in a row
#define count   m2
#define column  m3  // in bytes
#define bytes   m4  // in a row
#define pivot   m5
#define upper   m6
#define lower   m7

VERTEX LuSwap
  WORKER_ID $column
  ld32 $strip, $mvertex_base, STRIP
  ld32 $pairs, $mvertex_base, WIDTH
  ld32 $count, $mvertex_base, COUNT
  shl $bytes, $pairs, 2
  shr $pairs, $pairs, 1
  shl $column, $column, 3
  bri .Lmore
.Lpair:
  ld32 $pivot, $mvertex_base, PIVOTS
  mov $upper, $column
  REPEAT $count
  { ld32step $lower, $mzero, $pivot+=, 1      ; fnop }
  { mul $lower, $lower, $pairs                ; fnop }
  { ld64 $a0:1, $strip, $upper, 0             ; fnop }
  { ld64 $a2:3, $strip, $column, $lower       ; fnop }
  { st64 $a0:1, $strip, $column, $lower       ; fnop }
  { st64step $a2:3, $strip, $upper+=, $pairs  ; fnop }
  END_REPEAT
  add $column, $column, 8 * WORKERS
.Lmore:
  cmpult $lower, $column, $bytes
  brnz $lower, .Lpair
  exitz $mzero
END_VERTEX LuSwap
