// LuCore, a supervisor vertex: factors a diagonal block in place, without pivoting. U takes the
// upper triangle, and L, whose diagonal of ones is not stored, takes the rest.
//
//   InOut<Vector<float, ONE_PTR, 8>>  core        depth rows of depth elements
//   unsigned                          coreStride  elements from one row to the next; even
//   unsigned                          depth       even, at least 2
//
// Each pivot needs the row that the pivot before it finished, so the supervisor launches the six
// workers once a pivot and waits for them. The rows below the pivot are dealt out in turn.
//
// Cost: pivot k, for k = 0 .. depth - 2, takes the busiest worker
//   S(k) = 23 + ceil((depth - 1 - k) / 6) * (3 + the slots of ELIMINATE)
// slots, and the vertex takes at most 20 + the sum of 6 S(k) + 22 cycles.

#include "eliminate.h"

FIELDS CORE, CORE_STRIDE, DEPTH

// What the supervisor hands the workers, on its stack.
FIELDS STEP_STATE, STEP_PIVOT
#define STEP_BYTES 8

#define state      m0
#define pivot      m1
#define lastPivot  m2
#define entry      m3
#define more       m4

VERTEX LuCore, supervisor
  ld32 $lastPivot, $state, DEPTH
  add $sp, $sp, -STEP_BYTES
  zero $pivot
  setzi $entry, .Lworker
  add $lastPivot, $lastPivot, -2
  st32 $state, $sp, STEP_STATE
.Lpivot:
  st32 $pivot, $sp, STEP_PIVOT
  cmpslt $more, $pivot, $lastPivot
  add $pivot, $pivot, 1
  runall $entry, $sp, 0
  sync SYNC_LOCAL
  brnz $more, .Lpivot
  add $sp, $sp, STEP_BYTES
  br $lr

#define fields     m6
#define stride     m7  // in bytes
#define y          m8
#define rowsAfter  m9  // rows of the block below this worker's current one

.worker
.Lworker:
  ld32 $fields, $mvertex_base, STEP_STATE
  ld32 $column, $mvertex_base, STEP_PIVOT
  ld32 $pivotRow, $fields, CORE
  ld32 $stride, $fields, CORE_STRIDE
  ld32 $lastPair, $fields, DEPTH
  shl $stride, $stride, 2

  WORKER_ID $y
  add $y, $y, $column
  sub $rowsAfter, $lastPair, $y
  add $rowsAfter, $rowsAfter, -2
  brneg $rowsAfter, .Ldone

  // $row starts six rows early, since the loop begins by stepping it.
  add $y, $y, 1 - WORKERS
  mul $row, $y, $stride
  add $row, $row, $pivotRow
  mul $scratch, $column, $stride
  add $pivotRow, $pivotRow, $scratch
  mul $stride, $stride, WORKERS
  shl $column, $column, 2
  shl $lastPair, $lastPair, 2
  add $lastPair, $lastPair, -8
.Lrow:
  add $row, $row, $stride
  ELIMINATE
  add $rowsAfter, $rowsAfter, -WORKERS
  brpos $rowsAfter, .Lrow
.Ldone:
  exitz $mzero
END_VERTEX LuCore
