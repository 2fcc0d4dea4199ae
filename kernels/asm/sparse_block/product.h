// The forward and GradA vertices, which are supervisor vertices. R[X, Y] is the blocks of one
// sub-group id in some buckets:
//
//   SparseBlockForward<B><types>   q[Z, X] += s[Z, Y] transpose(R)
//   SparseBlockGradA<B><types>     q[Z, Y] += s[Z, X] R
//
// With inputs T and partials P, the types are F32 (B = 4, 8), and F16F32 and F16 (B = 4, 8, 16).
//
//   Vector<Input<Vector<T, ONE_PTR, 8>>, ONE_PTR>         r           the values of each bucket
//   Vector<Input<Vector<unsigned short, ONE_PTR>>, SPAN>  metaInfo    their meta-information
//   Input<Vector<T, ONE_PTR, 8>>                          s           numZ rows
//   InOut<Vector<P, ONE_PTR, 8, true>>                    q           numZ rows
//   unsigned                                              subGroupId  others are skipped
//   unsigned                                              zeroCount   elements of q to clear first
//   unsigned                                              numZ        0 to 16384
//   unsigned                                              sStride     elements from row to row
//   unsigned                                              qStride     elements from row to row
//   Output<Vector<T, ONE_PTR, 8>>                         scratch     GradA only: a bucket long
//
// The strides are multiples of B, and at most 4096 bytes, or 4088 where B elements are 8 bytes.
// zeroCount is a multiple of 4; 0 accumulates. elem(*s) != elem(*q). Nothing is over-read.
//
// The supervisor loads each block as weights and launches the workers. Each of them keeps a run of
// the rows of s and q, and its registers, for the whole vertex, and follows the block rows itself.
// GradA first transposes the blocks of a sub-group into `scratch`.
//
// Cost: `SparseBlock::cycles` has the formula. A row of s costs a block SWEEPS * STEPS cycles.
#pragma once

#include "../deal.h"
#include "bucket.h"
#include "sweep.h"
#include "transpose.h"

FIELDS R, META_INFO, BUCKET_COUNT, S, Q, SUB_GROUP_ID, ZERO_COUNT, NUM_Z, S_STRIDE, Q_STRIDE, SCRATCH

// The supervisor's registers, beside those of bucket.h.
#define blocksLeft   m4
#define entry        m5
#define secondEntry  m6

// Launches the workers for every block of the sub-group.
.macro MULTIPLY_SUB_GROUP
  setzi $entry, .Lfirst_row
  setzi $secondEntry, .Lsecond_sweep
1:
  ldz16 $blocksLeft, $row, ROW_BLOCKS
  add $row, $row, ROW_BYTES
2:
  sync SYNC_LOCAL
  LOAD_WEIGHTS
  runall $entry, $sp, 0
  .if SWEEPS == 2
    sync SYNC_LOCAL
    LOAD_WEIGHTS
    runall $secondEntry, $sp, 0
  .endif
  setzi $entry, .Lblock
  add $row, $row, 2
  brnzdec $blocksLeft, 2b
  setzi $entry, .Lrow
  brnzdec $rowsLeft, 1b
.endm

.macro PRODUCT_SUPERVISOR transposed
  setzi $entry, .Lset_up
  add $sp, $sp, -FRAME_BYTES
  ld32 $m1, $m0, SUB_GROUP_ID
  setzi $m2, 0
  CLEAR_SPARE_WEIGHTS $m3
  runall $entry, $m0, 0
  st32 $m0, $sp, STATE
  st32 $m1, $sp, WANTED
  st32 $m2, $sp, BUCKET
.Lbucket:
  ld32 $m0, $sp, STATE
  ld32 $m2, $sp, BUCKET
  ld32 $m3, $m0, BUCKET_COUNT
  ld32 $m4, $m0, META_INFO
  ld32 $m5, $m0, R
  add $m6, $m2, 1
  cmpeq $m3, $m3, $m2
  st32 $m6, $sp, BUCKET
  brnz $m3, .Lreturn
  ld32 $header, $m4, $mzero, $m2
  ld32 $values, $m5, $mzero, $m2
.Lfind:
  FIND_SUB_GROUP IN_BYTES, .Lbucket
  .if \transposed
    ld32 $m0, $sp, STATE
    setzi $entry, .Ltranspose
    ld32 $values, $m0, SCRATCH
    runall $entry, $sp, 0
  .endif
  put $CCCSLOAD, $values
  MULTIPLY_SUB_GROUP
  NEXT_SUB_GROUP .Lfind
.Lreturn:
  sync SYNC_LOCAL
  add $sp, $sp, FRAME_BYTES
  br $lr
.endm

// What a worker keeps from launch to launch, beside $strides and $workerId.
#define moreRows  m3  // its rows less FEWEST_LOOPED
#define sRows     m4  // its first row of s, and of q
#define qRows     m5
#define sBlock    m6  // the same rows, at this block
#define qBlock    m7
#define path      m8  // the sweep for its number of rows
#define cursor    m9  // the next word of meta-information

// Sets `start` to row $m6 of a matrix, and `jump` to the stride field for rows of `words`.
.macro LOCATE_ROWS start, jump, matrix, stride, bytes, words
  ld32 \jump, $mvertex_base, \stride
  mul \jump, \jump, \bytes
  mul $m1, \jump, $m6
  ld32 \start, $mvertex_base, \matrix
  add \start, \start, $m1
  shr \jump, \jump, 3
  add \jump, \jump, 1 - \words
.endm

// Sets `at` to the column of `rows` that the meta-information names, and moves on by `words`.
.macro READ_OFFSET at, rows, bytes, words
  ldz16step \at, $mzero, $cursor+=, \words
  mul \at, \at, \bytes
  add \at, \at, \rows
.endm

.macro PRODUCT_SET_UP
  START_WORKER Q, ZERO_COUNT
  ld32 $m2, $mvertex_base, NUM_Z
  DEAL $m6, $moreRows, $m2, $m0, $m1
  LOCATE_ROWS $sRows, $strides, S, S_STRIDE, IN_BYTES, A_WORDS
  LOCATE_ROWS $qRows, $m0, Q, Q_STRIDE, OUT_BYTES, C_WORDS
  shl $m0, $m0, 10
  or $strides, $strides, $m0
  setzi $path, .Lsweep_many
  add $moreRows, $moreRows, -FEWEST_LOOPED
  brpos $moreRows, 1f
  .irp rows, 0, 1, 2, 3
    .if \rows < FEWEST_LOOPED
      setzi $path, .Lsweep_\rows
      cmpeq $m0, $moreRows, \rows - FEWEST_LOOPED
      brnz $m0, 1f
    .endif
  .endr
1:
.Lsweep_0:
  exitz $mzero
.endm

.macro PRODUCT_WORKERS transposed
  .worker
.Lset_up:
  PRODUCT_SET_UP

  .if \transposed
.Ltranspose:
    ld32 $destination, $mvertex_base, STATE
    ld32 $destination, $destination, SCRATCH
    TRANSPOSE_BLOCKS IN_BYTES
  .endif

.Lfirst_row:
  ld32 $cursor, $mvertex_base, ROWS
.Lrow:
  .if \transposed
    READ_OFFSET $sBlock, $sRows, IN_BYTES, 2
.Lblock:
    READ_OFFSET $qBlock, $qRows, OUT_BYTES, 1
  .else
    READ_OFFSET $qBlock, $qRows, OUT_BYTES, 2
.Lblock:
    READ_OFFSET $sBlock, $sRows, IN_BYTES, 1
  .endif
  tapack $pointers, $sBlock, $qBlock, $qBlock
  br $path

.Lsecond_sweep:
  .if SWEEPS == 2
    add $m0, $qBlock, 8 * C_WORDS
    tapack $pointers, $sBlock, $m0, $m0
    br $path
  .endif

  .irp rows, 1, 2, 3
    .if \rows < FEWEST_LOOPED
.Lsweep_\rows:
      SWEEP_ROWS \rows
      exitz $mzero
    .endif
  .endr
.Lsweep_many:
  SWEEP_ROWS FEWEST_LOOPED, $moreRows
  exitz $mzero
.endm

.macro FORWARD class, block, inBytes, outBytes
  PRODUCT \class, \block, \inBytes, \outBytes, 0
.endm

.macro GRAD_A class, block, inBytes, outBytes
  PRODUCT \class, \block, \inBytes, \outBytes, 1
.endm

.macro PRODUCT class, block, inBytes, outBytes, transposed
  SHAPE \block, \inBytes, \outBytes, (\block * \inBytes)
  VERTEX \class, supervisor
    PRODUCT_SUPERVISOR \transposed
    PRODUCT_WORKERS \transposed
  END_VERTEX \class
.endm
