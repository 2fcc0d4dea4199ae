// The body of every AMP matmul, a supervisor vertex: c = a b, or c += a b.
//
//   Input<Vector<T, ONE_PTR, 8>>         a        height rows of depth elements
//   Input<Vector<T, ONE_PTR, 16, true>>  b        depth x width, packed as below
//   InOut<Vector<P, ONE_PTR, 8, true>>   c        height rows of width elements
//   unsigned                             aStride  elements from one row to the next
//   unsigned                             bStride  elements from one panel to the next
//   unsigned                             cStride  elements from one row to the next
//   unsigned                             height   below 32768; may be 0
//   unsigned                             depth    a positive multiple of BLOCK_DEPTH
//   unsigned                             width    a positive multiple of BLOCK_WIDTH
//   unsigned                             mode     0 assigns, 1 adds
//
// b is cut into panels of BLOCK_WIDTH columns, and a panel into blocks of BLOCK_DEPTH rows, which
// follow one another. A block lies by columns, each the 32 bytes of one AMP unit.
//
// aStride is a multiple of 8 bytes, and bStride and cStride of 16. aStride and cStride are at least
// a row, and at most 4096 bytes. elem(*a) != elem(*c). Nothing outside the three matrices is read
// or written.
//
// Zeros are multiplied by b as the pipeline fills and drains, so an infinity in b raises the
// invalid flag. That does not change the result.
//
// The supervisor loads one block of weights and launches the workers, each of which keeps a run of
// rows, and its registers, for the whole vertex.
//
// Cost: with R = STEPS and W = BLOCK_WIDTH, P panels of D blocks, and n = ceil(height / 6), it
// takes at most
//   430 + P (6R + 24) + P D (6R (n + 1) + 2W + 75)
// cycles. When n is 1 or 2, count one more. A row costs a block R cycles, which is the chip's peak.
//
// The including file defines:
//   IN_BYTES, OUT_BYTES  the sizes of T and P
//   BLOCK_WIDTH          8 for one set of units, 16 for two
//   STEPS                AMP instructions in a round
//   AMP                  a macro of (phase, result, word of a, its half for this step, partials)
//   SUBTRACTS            if mode 2 subtracts
#pragma once

#include <poplar/TileConstants.hpp>

#define BLOCK_DEPTH (32 / IN_BYTES)
#define C_WORDS     (BLOCK_WIDTH * OUT_BYTES / 8)

#include "../deal.h"
#include "block.h"
#include "sweep.h"

FIELDS A, B, C, A_STRIDE, B_STRIDE, C_STRIDE, HEIGHT, DEPTH, WIDTH, MODE, MORE_FIELDS
#define MODE_SUBTRACT 2

#define F16_PHASE(p) (TAMP_F16V4_E4_P0 + (p) * (TAMP_F16V4_E4_P1 - TAMP_F16V4_E4_P0))

// With two sets, pairs of columns go to the sets in turn (manual 3.7.3.3.18).
.macro LOAD_WEIGHTS
  .set .Lcolumn, 0
  .rept BLOCK_WIDTH
    .if BLOCK_WIDTH == 16
      .set .Lunit, (.Lcolumn & 2) * 4 + (.Lcolumn / 4) * 2 + (.Lcolumn & 1)
    .else
      .set .Lunit, .Lcolumn
    .endif
    ld128putcs 4 * .Lunit
    ld128putcs 4 * .Lunit + 2
    .set .Lcolumn, .Lcolumn + 1
  .endr
.endm

#define state       m0
#define panel       m1
#define panelBytes  m2
#define entry       m3
#define depthLeft   m4
#define widthLeft   m5
#define subtracts   m6

// The supervisor's part, up to the end of the last worker. It keeps $m0 and $m7 upward.
.macro MATMUL_SUPERVISOR
  setzi $entry, .Lset_up
  ld32 $panelBytes, $state, B_STRIDE
  ld32 $panel, $state, B
  ld32 $widthLeft, $state, WIDTH
  ld32 $subtracts, $state, MODE
  ld32 $depthLeft, $state, DEPTH
  runall $entry, $state, 0
  mul $panelBytes, $panelBytes, IN_BYTES
  cmpeq $subtracts, $subtracts, MODE_SUBTRACT
.Lpanel:
  put $CCCSLOAD, $panel
  setzi $entry, .Lfirst_block
  add $panel, $panel, $panelBytes
  add $widthLeft, $widthLeft, -BLOCK_WIDTH
.Lblock:
  add $depthLeft, $depthLeft, -BLOCK_DEPTH
  sync SYNC_LOCAL
  LOAD_WEIGHTS
  runall $entry, $state, 0
  setzi $entry, .Lnext_block
  brnz $depthLeft, .Lblock
  ld32 $depthLeft, $state, DEPTH
  brnz $widthLeft, .Lpanel
#ifdef SUBTRACTS
  setzi $entry, .Lnegate
  brz $subtracts, .Llast_sync
  sync SYNC_LOCAL
  runall $entry, $state, 0
.Llast_sync:
#endif
  sync SYNC_LOCAL
.endm

// What a worker keeps from launch to launch, beside $strides, $loops and $rewind.
#define aRows      m4   // its first row of a
#define cRows      m5   // its first row of c
#define aBlock     m6   // the same rows, at the next block and at this panel
#define cPanel     m7
#define cUnstaged  m11  // the first row of $cPanel that a pass does not stage for the next
#define firstPath  m8   // the sweep for the first block of a panel, and for the others
#define nextPath   m9

// Sets `start` to row `first` of a matrix, `rowBytes` to its stride, and `jump` to the stride field
// that leads from the last of `words` words to the next row. Overwrites $m1.
.macro LOCATE start, rowBytes, jump, first, matrix, stride, bytes, words
  ld32 \rowBytes, $mvertex_base, \stride
  mul \rowBytes, \rowBytes, \bytes
  mul $m1, \rowBytes, \first
  ld32 \start, $mvertex_base, \matrix
  add \start, \start, $m1
  shr \jump, \rowBytes, 3
  add \jump, \jump, 1 - \words
.endm

// The workers' part.
.macro MATMUL_WORKERS
  .worker
.Lset_up:
  ld32 $m2, $mvertex_base, HEIGHT
  DEAL $aBlock, $loops, $m2, $m0, $m1
  setzi $firstPath, .Lidle
  setzi $nextPath, .Lidle
  add $loops, $loops, -3
  cmpeq $m0, $loops, -3
  brnz $m0, .Lidle
  LOCATE $aRows, $m0, $strides, $aBlock, A, A_STRIDE, IN_BYTES, A_WORDS
  LOCATE $cRows, $cUnstaged, $m0, $aBlock, C, C_STRIDE, OUT_BYTES, C_WORDS
  shl $m0, $m0, 10
  // f32sisov2amp multiplies by $TAS, which may hold a signalling NaN.
  { or $strides, $strides, $m0; uput $TAS, $azero }
  sub $rewind, -2, $loops
  mul $rewind, $rewind, $cUnstaged
  add $rewind, $rewind, -8 * (C_WORDS - 1)
  shr $m0, $loops, 31
  movnz $cUnstaged, $m0, $mzero
  add $cPanel, $cRows, -8 * C_WORDS
  add $cUnstaged, $cUnstaged, $cPanel
  CHOOSE_SWEEP $nextPath, MEMORY, STAGED
  ld32 $m0, $mvertex_base, MODE
  brnz $m0, .Laccumulate
  CHOOSE_SWEEP $firstPath, ZEROS, ZEROS
.Lidle:
  exitz $mzero
.Laccumulate:
  CHOOSE_SWEEP $firstPath, MEMORY, MEMORY
#ifdef SUBTRACTS
  ld32 $m0, $mvertex_base, MODE
  cmpeq $m0, $m0, MODE_SUBTRACT
  brnz $m0, .Lnegate
#endif
  exitz $mzero

  .align 8
.Lfirst_block:
  { add $cPanel, $cPanel, 8 * C_WORDS; setzi $a0, 1 << CSR_W_FP_CLR__ZAACC__SHIFT }
  { add $cUnstaged, $cUnstaged, 8 * C_WORDS; uput $FP_CLR, $a0 }
  tapack $pointers, $aRows, $cPanel, $cPanel
  add $aBlock, $aRows, 8 * A_WORDS
  br $firstPath

.Lnext_block:
  tapack $pointers, $aBlock, $cUnstaged, $cPanel
  add $aBlock, $aBlock, 8 * A_WORDS
  br $nextPath

  .irp count, 1, 2, 3
    SWEEP ZEROS, \count
    SWEEP MEMORY, \count
  .endr
  SWEEP STAGED, 3
.endm
