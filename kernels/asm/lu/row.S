// LuRow, a multi-vertex: turns the panel right of a factored diagonal block into its part of U.
//
//   panel := inverse(L) * panel
//
//   Input<Vector<float, ONE_PTR, 8>>  core         depth rows of depth elements, from LuCore
//   InOut<Vector<float, ONE_PTR, 8>>  panel        depth rows of width elements
//   unsigned                          coreStride   elements from one row to the next; even
//   unsigned                          panelStride  the same
//   unsigned                          depth        at least 2
//   unsigned                          width        even
//
// Each row needs the rows above it, but the columns are independent. So pairs of columns are dealt
// out in turn, and a worker reads no result but its own.
//
// Cost: a worker with p > 0 pairs takes 17 + p (5 + (depth - 1) (depth + 12)) slots. Worker 0 has
// ceil(width / 12) pairs.

#include "../vertex.h"

FIELDS CORE, PANEL, CORE_STRIDE, PANEL_STRIDE, DEPTH, WIDTH

#define top          m0  // the current pair of columns, in the panel's first row
#define coreRow      m1
#define coreStride   m2  // in bytes
#define panelStride  m3  // in pairs
#define depth        m4
#define pairsAfter   m5  // pairs of columns right of the current one
#define y            m6
#define target       m7  // pairs from $top to row y
#define factorAt     m8
#define aboveAt      m9
#define scratch      m10

#define values       a0:1
#define aboves       a2:3
#define products     a4:5
#define factor       a6

VERTEX LuRow
  WORKER_ID $scratch
  ld32 $pairsAfter, $mvertex_base, WIDTH
  shr $pairsAfter, $pairsAfter, 1
  sub $pairsAfter, $pairsAfter, $scratch
  add $pairsAfter, $pairsAfter, -1
  brneg $pairsAfter, .Ldone

  ld32 $top, $mvertex_base, PANEL
  ld32 $coreStride, $mvertex_base, CORE_STRIDE
  ld32 $panelStride, $mvertex_base, PANEL_STRIDE
  ld32 $depth, $mvertex_base, DEPTH
  shl $coreStride, $coreStride, 2
  shr $panelStride, $panelStride, 1
  shl $scratch, $scratch, 3
  add $top, $top, $scratch

.Lpair:
  ld32 $coreRow, $mvertex_base, CORE
  setzi $y, 1

  // panel[y] -= core[y][i] * panel[i], for each i < y. The loop loads one term ahead, so it ends
  // by loading core[y][y] and panel[y], which it does not use.
.Lrow:
  add $coreRow, $coreRow, $coreStride
  mul $target, $y, $panelStride
  ld64 $values, $top, $target
  mov $factorAt, $coreRow
  mov $aboveAt, $top
  ld32step $factor, $mzero, $factorAt+=, 1
  ld64step $aboves, $mzero, $aboveAt+=, $panelStride
  REPEAT $y
  { ld32step $factor, $mzero, $factorAt+=, 1            ; f32v2mul $products, $factor:B, $aboves }
  { ld64step $aboves, $mzero, $aboveAt+=, $panelStride  ; f32v2sub $values, $values, $products }
  END_REPEAT
  st64 $values, $top, $target
  add $y, $y, 1
  cmpult $scratch, $y, $depth
  brnz $scratch, .Lrow

  add $top, $top, 8 * WORKERS
  add $pairsAfter, $pairsAfter, -WORKERS
  brpos $pairsAfter, .Lpair
.Ldone:
  exitz $mzero
END_VERTEX LuRow
