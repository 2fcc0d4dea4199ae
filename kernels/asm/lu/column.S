// LuColumn, a multi-vertex: turns the panel below a factored diagonal block into its part of L.
//
//   panel := panel * inverse(U)
//
//   Input<Vector<float, ONE_PTR, 8>>  core         depth rows of depth elements, from LuCore
//   InOut<Vector<float, ONE_PTR, 8>>  panel        height rows of depth elements
//   unsigned                          coreStride   elements from one row to the next; even
//   unsigned                          panelStride  the same
//   unsigned                          depth        even, at least 2
//   unsigned                          height
//
// The rows are independent, and are dealt out in turn.
//
// Cost: with h = depth / 2, a worker with r > 0 rows takes 19 + r (3h^2 + 35h + 1) slots, or less
// if it divides zeros. Worker 0 has ceil(height / 6) rows.

#include "eliminate.h"

FIELDS CORE, PANEL, CORE_STRIDE, PANEL_STRIDE, DEPTH, HEIGHT

#define coreStride   m6  // in bytes
#define panelStride  m7  // in bytes
#define rowsAfter    m8  // rows of the panel below this worker's current one
#define rowBytes     m9

VERTEX LuColumn
  WORKER_ID $scratch
  ld32 $rowsAfter, $mvertex_base, HEIGHT
  sub $rowsAfter, $rowsAfter, $scratch
  add $rowsAfter, $rowsAfter, -1
  brneg $rowsAfter, .Ldone

  ld32 $row, $mvertex_base, PANEL
  ld32 $coreStride, $mvertex_base, CORE_STRIDE
  ld32 $panelStride, $mvertex_base, PANEL_STRIDE
  ld32 $rowBytes, $mvertex_base, DEPTH
  shl $coreStride, $coreStride, 2
  shl $rowBytes, $rowBytes, 2
  add $lastPair, $rowBytes, -8
  mul $scratch, $scratch, $panelStride
  shl $scratch, $scratch, 2
  add $row, $row, $scratch
  mul $panelStride, $panelStride, 4 * WORKERS

.Lrow:
  ld32 $pivotRow, $mvertex_base, CORE
  zero $column
.Lpivot:
  ELIMINATE
  add $pivotRow, $pivotRow, $coreStride
  add $column, $column, 4
  cmpult $scratch, $column, $rowBytes
  brnz $scratch, .Lpivot

  add $row, $row, $panelStride
  add $rowsAfter, $rowsAfter, -WORKERS
  brpos $rowsAfter, .Lrow
.Ldone:
  exitz $mzero
END_VERTEX LuColumn
