// SparseBlockGradW<B><types>, supervisor vertices: rGrad += transpose(qGrad[Z, X]) s[Z, Y], at the
// blocks of one sub-group id in one bucket. The classes are named as in product.h.
//
//   InOut<Vector<P, ONE_PTR, 8, true>>      rGrad       laid out as the bucket's values
//   Input<Vector<unsigned short, ONE_PTR>>  metaInfo    the bucket's, with or without GradW entries
//   Input<Vector<T, ONE_PTR, 8>>            qGrad       numZ x numX, packed as pack.S does
//   Input<Vector<T, ONE_PTR, 8>>            s           numZ x numY, packed likewise
//   Input<unsigned short>                   subGroupId  others are skipped
//   unsigned                                zeroCount   elements of rGrad to clear first
//   unsigned                                numZ        0 to 16384, before or after padding
//   unsigned                                numX        the width that qGrad was packed with
//   unsigned                                numY        the width that s was packed with
//
// zeroCount is 0, which accumulates, or a multiple of 4 that covers all the bucket's values.
// elem(*s) != elem(*rGrad). Nothing is over-read.
//
// Cost: `SparseBlock::cycles` has the formula.
//
// For each block row and each slab of Z, the supervisor loads the columns of qGrad as weights, and
// each worker sweeps the columns of s for every sixth block. That gives the transposes of the
// blocks, so they are transposed afterwards and, unless they were just cleared, beforehand.
#pragma once

#include "bucket.h"
#include "sweep.h"
#include "transpose.h"

FIELDS R_GRAD, META_INFO, Q_GRAD, S, SUB_GROUP_ID, ZERO_COUNT, NUM_Z, NUM_X, NUM_Y

#define COLUMN_BYTES 32  // of a slab
#define BLOCK_BYTES  (BLOCK * BLOCK * OUT_BYTES)

// The supervisor's registers, beside those of bucket.h.
#define state      m0
#define weights    m1
#define zLeft      m4
#define entry      m5
#define slabBytes  m6

// Launches the workers for every block row of the sub-group and every slab.
.macro MULTIPLY_SUB_GROUP
  ld32 $slabBytes, $state, NUM_X
  setzi $entry, .Lfirst_row
  mul $slabBytes, $slabBytes, COLUMN_BYTES
1:
  ldz16 $weights, $row, ROW_FIRST
  ld32 $zLeft, $state, Q_GRAD
  mul $weights, $weights, COLUMN_BYTES
  add $weights, $weights, $zLeft
  ld32 $zLeft, $state, NUM_Z
2:
  put $CCCSLOAD, $weights
  add $weights, $weights, $slabBytes
  add $zLeft, $zLeft, -COLUMN_BYTES / IN_BYTES
  sync SYNC_LOCAL
  LOAD_WEIGHTS
  max $zLeft, $zLeft, 0
  runall $entry, $sp, 0
  .if SWEEPS == 2
    setzi $entry, .Lsecond_sweep
    sync SYNC_LOCAL
    LOAD_WEIGHTS
    runall $entry, $sp, 0
  .endif
  setzi $entry, .Lslab
  brnz $zLeft, 2b
  ldz16 $zLeft, $row, ROW_BLOCKS
  add $row, $row, ROW_BYTES + 2
  setzi $entry, .Lrow
  shl $zLeft, $zLeft, 1
  add $row, $row, $zLeft
  brnzdec $rowsLeft, 1b
.endm

.macro GRAD_W_SUPERVISOR
  setzi $entry, .Lset_up
  add $sp, $sp, -FRAME_BYTES
  ld32 $m2, $state, SUB_GROUP_ID
  ld32 $zLeft, $state, NUM_Z
  ld32 $values, $state, R_GRAD
  runall $entry, $state, 0
  ldz16 $m2, $m2, 0
  st32 $state, $sp, STATE
  ld32 $header, $state, META_INFO
  brz $zLeft, .Lreturn
  st32 $m2, $sp, WANTED
.Lfind:
  FIND_SUB_GROUP OUT_BYTES, .Lreturn
  ld32 $state, $sp, STATE
  setzi $entry, .Ltranspose
  ld32 $m4, $state, ZERO_COUNT
  brnz $m4, 3f
  runall $entry, $sp, 0
3:
  MULTIPLY_SUB_GROUP
  setzi $entry, .Ltranspose
  sync SYNC_LOCAL
  runall $entry, $sp, 0
  NEXT_SUB_GROUP .Lfind
.Lreturn:
  sync SYNC_LOCAL
  add $sp, $sp, FRAME_BYTES
  br $lr
.endm

// What a worker keeps from launch to launch, beside $strides and $workerId.
#define index       m3   // of the block in its row
#define slab        m4   // of s
#define rowValues   m5
#define columns     m6   // of this row's blocks, in the meta-information
#define rowBlocks   m7
#define partials    m8   // of this block
#define firstSlab   m9
#define sSlabBytes  m10

.macro GRAD_W_WORKERS
  .worker
.Lset_up:
  START_WORKER R_GRAD, ZERO_COUNT
  setzi $strides, 1 | ((BLOCK * OUT_BYTES / 8 + 1 - C_WORDS) << 10)
  ld32 $firstSlab, $mvertex_base, S
  ld32 $sSlabBytes, $mvertex_base, NUM_Y
  mul $sSlabBytes, $sSlabBytes, COLUMN_BYTES
  exitz $mzero

.Ltranspose:
  ld32 $destination, $mvertex_base, VALUES
  TRANSPOSE_BLOCKS OUT_BYTES

.Lfirst_row:
  ld32 $columns, $mvertex_base, ROWS
  ld32 $rowValues, $mvertex_base, VALUES
  setzi $rowBlocks, 0
.Lrow:
  mul $m0, $rowBlocks, BLOCK_BYTES
  add $rowValues, $rowValues, $m0
  shl $m0, $rowBlocks, 1
  add $columns, $columns, $m0
  ldz16 $rowBlocks, $columns, ROW_BLOCKS
  add $rowBlocks, $rowBlocks, 1
  add $columns, $columns, ROW_BYTES
  sub $slab, $firstSlab, $sSlabBytes
.Lslab:
  add $slab, $slab, $sSlabBytes
  mul $partials, $workerId, BLOCK_BYTES
1:
  add $partials, $partials, $rowValues
  mov $index, $workerId
  bri 3f
2:
  ldz16 $m0, $columns, $mzero, $index
  mul $m0, $m0, COLUMN_BYTES
  add $m0, $m0, $slab
  tapack $pointers, $m0, $partials, $partials
  SWEEP_ROWS FEWEST_LOOPED, (BLOCK - FEWEST_LOOPED)
  add $partials, $partials, WORKERS * BLOCK_BYTES
  add $index, $index, WORKERS
3:
  cmpult $m0, $index, $rowBlocks
  brnz $m0, 2b
  exitz $mzero

  .if SWEEPS == 2
.Lsecond_sweep:
    mul $partials, $workerId, BLOCK_BYTES
    add $partials, $partials, 8 * C_WORDS
    bri 1b
  .endif
.endm

.macro GRAD_W class, block, inBytes, outBytes
  SHAPE \block, \inBytes, \outBytes, COLUMN_BYTES
  VERTEX \class, supervisor
    GRAD_W_SUPERVISOR
    GRAD_W_WORKERS
  END_VERTEX \class
.endm
