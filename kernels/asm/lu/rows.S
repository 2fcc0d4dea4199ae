// LuRows, a multi-vertex: eliminates in rows of a panel of 16 columns, with the pivots of LuCorner.
//
//   InOut<Vector<float, ONE_PTR, 8>>   panel   height rows of 16 elements
//   Output<Vector<float, ONE_PTR, 8>>  left    as many: their multipliers, and zeros elsewhere
//   Input<Vector<float, ONE_PTR, 8>>   core    from LuCorner
//   Input<unsigned>                    done    the number of pivots, with the 16 of this panel
//   unsigned                           first   the number of the first row
//   unsigned                           height
//
// A row meets only the pivots above it. Rows are dealt out in turn.
//
// Cost: a worker with r rows takes at most 14 + 336 r slots.

#include "narrow.h"

FIELDS PANEL, LEFT, CORE, DONE, FIRST, HEIGHT

#define core    m4
#define end     m5
#define above   m6  // the pivots of the panel that lie above the row, if there were no end to them
#define pivots  m7

VERTEX LuRows
  WORKER_ID $at
  ld32 $panel, $mvertex_base, PANEL
  ld32 $left, $mvertex_base, LEFT
  ld32 $core, $mvertex_base, CORE
  ld32 $end, $mvertex_base, DONE
  ld32 $end, $end, 0
  ld32 $above, $mvertex_base, FIRST
  sub $above, $above, $end
  add $above, $above, $at
  add $above, $above, EDGE - WORKERS
  ld32 $end, $mvertex_base, HEIGHT
  shl $end, $end, ROW_SHIFT
  add $at, $at, -WORKERS
  shl $at, $at, ROW_SHIFT
.Lnext:
  add $at, $at, WORKERS * ROW_BYTES
  add $above, $above, WORKERS
  cmpult $pivots, $at, $end
  brz $pivots, .Lexit
  cmpslt $pivots, $above, EDGE
  brz $pivots, .Leliminate
  .irp pair, 0, 1, 2, 3, 4, 5, 6, 7
    st64 $azeros, $left, $at, \pair
  .endr
.Leliminate:
  min $pivots, $above, EDGE
  max $pivots, $pivots, 0
  .irp column, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    add $pivotRow, $core, \column * ROW_BYTES
    ld32 $divisor, $core, $mzero, EDGE * EDGE + \column
    brnzdec $pivots, 1f
    bri .Lnext
    .align 8
1:
    ELIMINATE_COLUMN \column, 1
  .endr
  bri .Lnext
.Lexit:
  exitz $mzero
END_VERTEX LuRows
