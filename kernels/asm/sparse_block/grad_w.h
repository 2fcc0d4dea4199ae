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
// each worker sweeps the columns of s for every sixth block. In a row of up to three blocks, two or
// four workers share each. The sweeps give the transposes of the blocks, so these are transposed
// afterwards and, unless they were just cleared, beforehand.
#pragma once

#include "bucket.h"
#include "sweep.h"
#include "transpose.h"

FIELDS R_GRAD, META_INFO, Q_GRAD, S, SUB_GROUP_ID, ZERO_COUNT, NUM_Z, NUM_X, NUM_Y

#define COLUMN_BYTES 32  // of a slab
#define BLOCK_BYTES  (BLOCK * BLOCK * OUT_BYTES)
#define S_SLAB_BYTES BUCKET  // a word of the frame that one bucket leaves free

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
  ld32 $m3, $state, NUM_Y
  runall $entry, $state, 0
  ldz16 $m2, $m2, 0
  mul $m3, $m3, COLUMN_BYTES
  st32 $state, $sp, STATE
  ld32 $header, $state, META_INFO
  brz $zLeft, .Lreturn
  st32 $m2, $sp, WANTED
  st32 $m3, $sp, S_SLAB_BYTES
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
#define split       m9   // 2 to this power workers share a block
#define moreRows    m10  // the columns of s in a sweep, less FEWEST_LOOPED

// Sets $split and $moreRows for a row, and $slab to the worker's part of a block in the first slab.
.macro SPLIT_BLOCKS
  ld32 $slab, $mvertex_base, STATE
  ld32 $slab, $slab, S
  .if BLOCK > 4
    cmpult $split, $rowBlocks, 4
    .if BLOCK > 8
      cmpult $m0, $rowBlocks, 2
      add $split, $split, $m0
    .endif
    setzi $m0, BLOCK
    shr $m0, $m0, $split
    add $moreRows, $m0, -FEWEST_LOOPED
    mul $m0, $m0, $workerId
    and $m0, $m0, BLOCK - 1
    mul $m0, $m0, COLUMN_BYTES
    add $slab, $slab, $m0
  .endif
.endm

// Sets $partials to the offset of the worker's first rows among the row's values.
.macro FIRST_PARTIALS
  mul $partials, $workerId, BLOCK_BYTES
  .if BLOCK > 4
    shr $partials, $partials, $split
  .endif
.endm

.macro GRAD_W_WORKERS
  .worker
.Lset_up:
  START_WORKER R_GRAD, ZERO_COUNT
  setzi $strides, 1 | ((BLOCK * OUT_BYTES / 8 + 1 - C_WORDS) << 10)
  setzi $split, 0
  setzi $moreRows, BLOCK - FEWEST_LOOPED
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
  SPLIT_BLOCKS
  bri .Lfirst_sweep
.Lslab:
  ld32 $m0, $mvertex_base, S_SLAB_BYTES
  add $slab, $slab, $m0
.Lfirst_sweep:
  FIRST_PARTIALS
.Lsweep:
  add $partials, $partials, $rowValues
  shr $index, $workerId, $split
  bri .Lmore_blocks
.Lblock:
  ldz16 $m0, $columns, $mzero, $index
  mul $m0, $m0, COLUMN_BYTES
  add $m0, $m0, $slab
  tapack $pointers, $m0, $partials, $partials
  SWEEP_ROWS FEWEST_LOOPED, $moreRows
  add $partials, $partials, WORKERS * BLOCK_BYTES
  add $index, $index, WORKERS
.Lmore_blocks:
  cmpult $m0, $index, $rowBlocks
  brnz $m0, .Lblock
  exitz $mzero

  .if SWEEPS == 2
.Lsecond_sweep:
    FIRST_PARTIALS
    add $partials, $partials, 8 * C_WORDS
    bri .Lsweep
  .endif
.endm

.macro GRAD_W class, block, inBytes, outBytes
  SHAPE \block, \inBytes, \outBytes, COLUMN_BYTES
  VERTEX \class, supervisor
    GRAD_W_SUPERVISOR
    GRAD_W_WORKERS
  END_VERTEX \class
.endm
