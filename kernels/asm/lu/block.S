// LuBlock, a multi-vertex: updates a block of the trailing matrix from the two finished panels.
//
//   block -= left * top
//
//   Input<Vector<float, ONE_PTR, 8>>  left         height rows of depth elements, from LuColumn
//   Input<Vector<float, ONE_PTR, 8>>  top          depth rows of width elements, from LuRow
//   InOut<Vector<float, ONE_PTR, 8>>  block        height rows of width elements
//   unsigned                          leftStride   elements from one row to the next; even
//   unsigned                          topStride    the same
//   unsigned                          blockStride  the same
//   unsigned                          depth        even
//   unsigned                          width        even, at least 2
//   unsigned                          height
//
// Pairs of rows are dealt out in turn. A worker sums each 2x2 patch in its accumulators by outer
// products, at two multiply-adds a slot, and subtracts the sums at the end. Neither panel needs
// transposing, and they may share a memory element.
//
// Cost: a worker with r pairs of rows takes 20 + r (18 + (width / 2) (11 + 2 depth)) slots.
// Worker 0 has ceil(height / 12) pairs.

#include "../vertex.h"

FIELDS LEFT, TOP, BLOCK, LEFT_STRIDE, TOP_STRIDE, BLOCK_STRIDE, DEPTH, WIDTH, HEIGHT

#define left0      m0   // the current two rows of each matrix
#define left1      m1
#define block0     m2
#define block1     m3
#define rowsAfter  m4   // rows of the block below $block0
#define topStride  m5   // in pairs
#define termPairs  m6
#define lastPair   m7   // byte offset of a row's last two elements
#define scratch    m8

// Along the rows.
#define x          m9   // in bytes
#define k          m10  // in bytes
#define topAt      m11

// Between them, the same three registers.
#define gap        m9   // rows from the first of the two to the second
#define skip       m10  // rows to move down by
#define stride     m11

#define row0       a0:1
#define row1       a2:3
#define lefts      a4:5  // (left0[k], left1[k])
#define tops       a6:7  // (top[k][x], top[k][x + 1])
#define sums       a4:5

// Moves two row pointers down a matrix. Takes 6 slots.
.macro MOVE_DOWN first, second, field
  ld32 $stride, $mvertex_base, \field
  shl $stride, $stride, 2
  mul $scratch, $stride, $skip
  add \first, \first, $scratch
  mul $scratch, $stride, $gap
  add \second, \first, $scratch
.endm

VERTEX LuBlock
  CLEAR_ACCUMULATORS $a0
  WORKER_ID $skip
  shl $skip, $skip, 1
  ld32 $left0, $mvertex_base, LEFT
  ld32 $block0, $mvertex_base, BLOCK
  ld32 $topStride, $mvertex_base, TOP_STRIDE
  ld32 $termPairs, $mvertex_base, DEPTH
  ld32 $lastPair, $mvertex_base, WIDTH
  ld32 $rowsAfter, $mvertex_base, HEIGHT
  shr $topStride, $topStride, 1
  shr $termPairs, $termPairs, 1
  shl $lastPair, $lastPair, 2
  add $lastPair, $lastPair, -8
  add $rowsAfter, $rowsAfter, -1

.Lrows:
  sub $rowsAfter, $rowsAfter, $skip
  brneg $rowsAfter, .Ldone
  // An odd last row pairs with itself: both copies are loaded before either is stored.
  min $gap, $rowsAfter, 1
  MOVE_DOWN $left0, $left1, LEFT_STRIDE
  MOVE_DOWN $block0, $block1, BLOCK_STRIDE
  zero $x

  // Each pass finishes the odd term of the pass before it, which is zero at first.
.Lpatch:
  { ld32 $topAt, $mvertex_base, TOP           ; zero $row0 }
  { zero $k                                   ; zero $row1 }
  { rpt $termPairs, (2f - 1f) / 8 - 1         ; zero $tops }
1:
  { ld64 $row0, $left0, $k, 0                 ; sort4x32hi $lefts, $row0, $row1 }
  { ld64step $row1, $left1, $k+=, 1           ; f32v2aop $tops, $lefts, 0 }
  { ld64step $tops, $x, $topAt+=, $topStride  ; sort4x32lo $lefts, $row0, $row1 }
  { ld64step $tops, $x, $topAt+=, $topStride  ; f32v2aop $tops, $lefts, 0 }
2:
  { ld64 $row0, $block0, $x, 0                ; sort4x32hi $lefts, $row0, $row1 }
  { ld64 $row1, $block1, $x, 0                ; f32v2aop $tops, $lefts, 0 }

  // Reading the sums shifts zeros in, ready for the next patch.
  { cmpult $scratch, $x, $lastPair            ; f32v2gina $sums, $azeros, 0 }
  f32v2sub $row0, $row0, $sums
  { st64 $row0, $block0, $x, 0                ; f32v2gina $sums, $azeros, 0 }
  f32v2sub $row1, $row1, $sums
  st64step $row1, $block1, $x+=, 1
  brnz $scratch, .Lpatch

  setzi $skip, 2 * WORKERS
  bri .Lrows
.Ldone:
  exitz $mzero
END_VERTEX LuBlock
