// SparseGradWF32 and SparseGradWF16, supervisor vertices: rGrad += qGrad transpose(s), at the
// entries of the sub-groups with one id in one forward bucket with GradW entries. T is float or half.
//
//   Input<Vector<T, ONE_PTR, 8>>            qGrad       rows of R x numZ, by rows
//   InOut<Vector<float, ONE_PTR, 8>>        rGrad       laid out like the bucket's values
//   Input<Vector<unsigned short, ONE_PTR>>  metaInfo    the bucket
//   Input<Vector<T, ONE_PTR, 8>>            s           columns of R x numZ, by rows
//   Input<unsigned short>                   subGroupId  a tensor, so that it can travel with the operands
//   unsigned                                zeroInfo    64-bit words of rGrad to clear first
//   unsigned                                numZ        even, and that of the meta-information
//
// s lies in no memory element of qGrad or metaInfo. Nothing past an operand is read. Products are
// exact or rounded to float, and summed in float.
//
// Each sub-group is one launch, in which a worker takes the run of values that its GradW entry names.
//
// Cost, in slots of a worker for an entry, by the bytes b in a row of s:
//   4 or 8    16    other multiples of 8    others
//      4       5          8 + b / 8        8 + b / 2
// A row takes about 12 more. ipu1 takes 3 more for each row, or in the last two cases for each entry.

#include "elements.h"

FIELDS Q_GRAD, R_GRAD, META_INFO, S, SUB_GROUP_ID, ZERO_INFO, NUM_Z

// A worker's GradW entry, in 16-bit words. The entries follow the forward ones and their own count.
#define RUN_VALUES     0
#define RUN_FIRST_ROW  1
#define RUN_SKIPPED    2
#define RUN_COUNT      3
#define RUN_BYTES      8

#define meta      m0  // the next word of meta-information
#define gradient  m1
#define offset    m2  // the word before $meta: an entry's offset or, after a row, the next row's index
#define count     m3  // of this row's entries; less one in the loops
#define qBase     m4
#define sBase     m5
#define rowBytes  m6
#define left      m7  // entries after this row
#define qRow      m8
#define scratch   m9
#define qAt       m10
#define sAt       m11
#define cursors   m10:11

#define qLow    a0:1
#define qHigh   a2:3
#define sPart   a4:5
#define old     a4
#define sums    a6:7
#define sum     a6
#define oddSum  a7

// The dot product of one entry with a row of qGrad that lies in registers. Its first bundles finish
// and store the entry before it, unless it is the `first`.
.macro SHORT_DOT bytes, mac, first
.if \first
  .if \bytes == 16
  ld64 $sPart, $sBase, $offset, 1
  { ldd16a64 $sPart, $meta++, $sBase, $offset@ ; \mac $qHigh, $sPart }
  .elseif \bytes == 8
  ldd16a64 $sPart, $meta++, $sBase, $offset@
  .else
  ldd16a32 $a4, $meta++, $sBase, $offset@
  .endif
  \mac $qLow, $sPart
.else
  .if \bytes == 16
  { ld64 $sPart, $sBase, $offset, 1            ; f32add $sum, $sum, $oddSum }
  { ldd16a64 $sPart, $meta++, $sBase, $offset@ ; \mac $qHigh, $sPart }
  .elseif \bytes == 8
  { ldd16a64 $sPart, $meta++, $sBase, $offset@ ; f32add $sum, $sum, $oddSum }
  .else
  { ldd16a32 $a4, $meta++, $sBase, $offset@    ; f32add $sum, $sum, $oddSum }
  .endif
  { st32step $sum, $mzero, $gradient+=, 1      ; \mac $qLow, $sPart }
.endif
  { ld32 $old, $gradient, 0                    ; f32v2gina $sums, $azeros, 0 }
  { nop                                        ; f32add $sum, $sum, $old }
.endm

.macro SHORT_DOTS bytes, mac
.if \bytes == 4
  { ld32 $a0, $qRow, 0 ; zero $a1 }
  zero $a5
.else
  ld64 $qLow, $qRow, 0
.endif
.if \bytes == 16
  ld64 $qHigh, $qRow, 1
.endif
  SHORT_DOT \bytes, \mac, 1
  REPEAT_LONG $count, $scratch
  SHORT_DOT \bytes, \mac, 0
  END_REPEAT_LONG $count
  f32add $sum, $sum, $oddSum
  st32step $sum, $mzero, $gradient+=, 1
.endm

// In the worker's scratch memory: the loads of each row that a long dot product makes, less one.
FIELDS PASSES

.macro LONG_ROWS bytes, mac
  shr $scratch, $rowBytes, 2 + \bytes / 8
  add $scratch, $scratch, -1
  st32 $scratch, $mworker_base, PASSES
  EACH_ROW LONG_DOTS, \bytes, \mac
.endm

// Dot products that stream both rows, `bytes` at a time. While one is summed, the next one's addresses
// are formed. Words of 4 bytes leave the upper halves of the operands zero.
.macro LONG_DOTS bytes, mac
  { add $sAt, $sBase, $offset               ; zero $qLow }
  { mov $qAt, $qRow                         ; zero $sPart }
.Ldot\@:
  ld32 $scratch, $mworker_base, PASSES
.if \bytes == 8
  ld2x64pace $qLow, $sPart, $cursors+=, $mzero, 0
  REPEAT_LONG $scratch, $offset
  { ld2x64pace $qLow, $sPart, $cursors+=, $mzero, 0 ; \mac $qLow, $sPart }
.else
  ld32step $a0, $mzero, $qAt+=, 1
  ld32step $a4, $mzero, $sAt+=, 1
  REPEAT_LONG $scratch, $offset
  { ld32step $a0, $mzero, $qAt+=, 1         ; \mac $qLow, $sPart }
  { ld32step $a4, $mzero, $sAt+=, 1         ; fnop }
.endif
  END_REPEAT_LONG $scratch
  { ld32 $old, $gradient, 0                 ; \mac $qLow, $sPart }
  { ldz16step $offset, $mzero, $meta+=, 1   ; f32v2gina $sums, $azeros, 0 }
  { add $sAt, $sBase, $offset               ; f32add $sum, $sum, $oddSum }
  { mov $qAt, $qRow                         ; f32add $sum, $sum, $old }
  st32step $sum, $mzero, $gradient+=, 1
  brnzdec $count, .Ldot\@
.endm

// Runs the macro `dots` on each row of the worker's run, and exits. The first row's index is in $offset,
// and the rest of its entries in $count.
.macro EACH_ROW dots, bytes, mac
.Lrow\@:
  min $count, $count, $left
  sub $left, $left, $count
  mul $qRow, $offset, $rowBytes
  add $qRow, $qRow, $qBase
  ldz16step $offset, $mzero, $meta+=, 1
  add $count, $count, -1
  brneg $count, .Lempty\@
  \dots \bytes, \mac
.Lempty\@:
  brz $left, .Lend\@
  ldz16step $count, $mzero, $meta+=, 1
  bri .Lrow\@
.Lend\@:
  exitz $mzero
.endm

// Does the work and exits if a row of s has this many bytes.
.macro IF_SHORT bytes, mac
  cmpeq $scratch, $rowBytes, \bytes
  brz $scratch, .Lother\@
  EACH_ROW SHORT_DOTS, \bytes, \mac
.Lother\@:
.endm

#define run  m10
#define id   m11

.macro GRAD_W class, size, mac
VERTEX \class, supervisor
  BEGIN_PASS R_GRAD, ZERO_INFO
  ld32 $wanted, $state, SUB_GROUP_ID
  ld32 $group, $state, META_INFO
  ld32 $groupValues, $state, R_GRAD
  ldz16 $wanted, $wanted, 0
  EACH_SUB_GROUP 4, LAUNCH, .Lwork\@
  END_PASS
.worker
.Lwork\@:
  WORKER_ID $id
  ld32 $run, $mvertex_base, STEP_GROUP
  ldz16 $count, $run, GROUP_WORKERS
  mul $count, $count, SHARE_BYTES
  add $run, $run, $count
  ldz16 $count, $run, GROUP_BYTES / 2
  cmpult $count, $id, $count
  brnz $count, .Lbusy\@
  exitz $mzero
.Lbusy\@:
  CLEAR_ACCUMULATORS $a0
  mul $id, $id, RUN_BYTES
  add $run, $run, $id
  add $run, $run, GROUP_BYTES + 2
  ld32 $scratch, $mvertex_base, STEP_STATE
  ld32 $qBase, $scratch, Q_GRAD
  ld32 $sBase, $scratch, S
  ld32 $rowBytes, $scratch, NUM_Z
  mul $rowBytes, $rowBytes, \size
  ld32 $gradient, $mvertex_base, STEP_VALUES
  ldz16 $scratch, $run, RUN_VALUES
  shl $scratch, $scratch, 2
  add $gradient, $gradient, $scratch
  ldz16 $left, $run, RUN_COUNT
  ldz16 $meta, $run, RUN_FIRST_ROW
  shl $meta, $meta, 1
  add $meta, $meta, $run
  ldz16step $offset, $mzero, $meta+=, 1
  ldz16step $count, $mzero, $meta+=, 1
  ldz16 $scratch, $run, RUN_SKIPPED
  sub $count, $count, $scratch
  ldz16step $mzero, $mzero, $meta+=, $scratch
  IF_SHORT 8, \mac
  IF_SHORT 16, \mac
.if \size == 2
  IF_SHORT 4, \mac
  and $scratch, $rowBytes, 4
  brz $scratch, .Laligned\@
  LONG_ROWS 4, \mac
.Laligned\@:
.endif
  LONG_ROWS 8, \mac
END_VERTEX \class
.endm

GRAD_W SparseGradWF32, 4, f32v2mac
GRAD_W SparseGradWF16, 2, f16v4cmac
