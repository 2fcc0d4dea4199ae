// SparseForwardF32, SparseForwardF16, SparseGradAF32 and SparseGradAF16, supervisor vertices:
// q += R s, where R is the sub-groups with one id in a list of element-wise buckets. T is float or half.
//
//   Vector<Input<Vector<T, ONE_PTR>>, ONE_PTR>                 r           the values of each bucket
//   Vector<Input<Vector<unsigned short, ONE_PTR>>, SHORT_SPAN> metaInfo    as many buckets, at least 1
//   Input<Vector<T, ONE_PTR, 8>>                               s           columns of R x numZ, by rows
//   InOut<Vector<float, ONE_PTR, 8>>                           q           rows of R x numZ, by rows
//   unsigned                                                   subGroupId  not 0
//   unsigned                                                   zeroInfo    64-bit words of q to clear first
//
// The first step of a pass lists all the buckets of its rectangle and clears q. A step of
// propagation lists one bucket and has zeroInfo 0.
//
// SparseForward takes the values in the order of the entries. SparseGradA reads separate GradA
// buckets, whose entries give each value's byte offset; R is then the transpose of the weights.
//
// numZ comes from the meta-information, and is even, as is each worker's share. s lies in no memory
// element of metaInfo, nor does r for SparseGradA. Nothing past an operand is read. Products of
// halves are rounded to half, and summed in float.
//
// Each sub-group is one launch, in which a worker takes the rows and columns that its entry names,
// one strip of columns at a time. Halves take strips of 2 unless numZ is a multiple of 4.
//
// Cost, in slots of a worker for one strip:
//   float     half    an entry   a row, at most
//     4        8          3      13; 17 for half
//     2        4          2      11; 13 for half
//              2          2      11
// ipu1 takes 3 more for a row.

#include "strips.h"

// A worker's entry, in 16-bit words.
#define SHARE_VALUES     0
#define SHARE_NUM_Z      1
#define SHARE_OFFSET_Z   2
#define SHARE_LAST_ROW   3
#define SHARE_FIRST_ROW  4

#define value    a0
#define partial  a2:3
#define low      a4:5
#define high     a6:7
#define both     a4:7

// Loads an entry's value, and meanwhile runs an aux instruction. An indexed entry gives its offset.
.macro LOAD_VALUE size, indexed, aux:vararg
.if \indexed && \size == 4
  { ldd16a32 $value, $meta++, $values, $offset@ ; \aux }
.elseif \indexed
  { ldd16b16 $value, $meta++, $values, $offset@ ; \aux }
.elseif \size == 4
  { ld32step $value, $mzero, $values+=, 1       ; \aux }
.else
  { ldb16step $value, $mzero, $values+=, 1      ; \aux }
.endif
.endm

// The three loops add a row's products to the accumulators, and load the row's first partials. Each
// pass finishes the entry before it, so they start from zeros in all their registers.
.macro SUM_16_BYTES size, indexed, multiply, lane, accumulate
  REPEAT_LONG $count, $scratch
  LOAD_VALUE \size, \indexed, \multiply $low, $value:\lane, $low
  { ld64 $high, $in, $offset, 1           ; \accumulate $both }
  { ldd16a64 $low, $meta++, $in, $offset@ ; \multiply $high, $value:\lane, $high }
  END_REPEAT_LONG $count
  { shl $row, $row, 2                     ; \multiply $low, $value:\lane, $low }
  { ld64 $partial, $out, $row, 0          ; \accumulate $both }
.endm

.macro SUM_8_BYTES size, indexed, multiply, lane, accumulate, products
  REPEAT_LONG $count, $scratch
  LOAD_VALUE \size, \indexed, \multiply $low, $value:\lane, $partial
  { ldd16a64 $partial, $meta++, $in, $offset@ ; \accumulate \products }
  END_REPEAT_LONG $count
  { shl $row, $row, 2                         ; \multiply $low, $value:\lane, $partial }
  { ld64 $partial, $out, $row, 0              ; \accumulate \products }
.endm

.macro SUM_4_BYTES indexed
  REPEAT_LONG $count, $scratch
  LOAD_VALUE 2, \indexed, f16v2mul $a4, $value, $a2
  { ldd16a32 $a2, $meta++, $in, $offset@ ; f16v4acc $low }
  END_REPEAT_LONG $count
  { shl $row, $row, 2                    ; f16v2mul $a4, $value, $a2 }
  { ld64 $partial, $out, $row, 0         ; f16v4acc $low }
.endm

// Adds the accumulators to the row of partials, and leaves them clear.
.macro DRAIN pairs
  f32v2gina $low, $azeros, 0
  .set .Lpair, 0
.rept \pairs - 1
  { ld64 $partial, $out, $row, .Lpair + 1 ; f32v2add $high, $partial, $low }
  { st64 $high, $out, $row, .Lpair        ; f32v2gina $low, $azeros, 0 }
  .set .Lpair, .Lpair + 1
.endr
  f32v2add $high, $partial, $low
  { st64 $high, $out, $row, .Lpair        ; zero $partial }
.endm

.macro GATHER_STRIP size, width, indexed
  ldz16 $meta, $share, SHARE_FIRST_ROW
  ldz16 $values, $share, SHARE_VALUES
  ldz16 $rowsLeft, $share, SHARE_LAST_ROW
  ld32 $scratch, $mvertex_base, STEP_VALUES
  shl $meta, $meta, 1
  add $meta, $meta, $share
  mul $values, $values, \size
  add $values, $values, $scratch
  { ldz16step $offset, $mzero, $meta+=, 1 ; zero $partial }
.Lrow\@:
  { mul $row, $offset, $numZ              ; zero $value }
  { ldz16step $count, $mzero, $meta+=, 1  ; zero $low }
  { ldz16step $offset, $mzero, $meta+=, 1 ; zero $high }
.if \size == 4 && \width == 4
  SUM_16_BYTES 4, \indexed, f32v2mul, B, f32v4acc
.elseif \size == 4
  SUM_8_BYTES 4, \indexed, f32v2mul, B, f32v4acc, $both
.elseif \width == 8
  SUM_16_BYTES 2, \indexed, f16v4mul, BL, f16v8acc
.elseif \width == 4
  SUM_8_BYTES 2, \indexed, f16v4mul, BL, f16v4acc, $low
.else
  SUM_4_BYTES \indexed
.endif
  DRAIN \width/2
  brnzdec $rowsLeft, .Lrow\@
.endm

.macro GATHER class, size, indexed
VERTEX \class, supervisor
  EACH_BUCKET \size, Q, LAUNCH, .Lwork\@
.worker
.Lwork\@:
  WORKER_ID $row
  ld32 $share, $mvertex_base, STEP_GROUP
  ldz16 $count, $share, GROUP_WORKERS
  cmpult $count, $row, $count
  brz $count, .Lidle\@
  CLEAR_ACCUMULATORS $value
  ldz16 $numZ, $share, GROUP_NUM_Z
  mul $row, $row, SHARE_BYTES
  add $share, $share, $row
  add $share, $share, GROUP_BYTES
  ldz16 $zLeft, $share, SHARE_NUM_Z
  brz $zLeft, .Lidle\@
  ldz16 $row, $share, SHARE_OFFSET_Z
  FIRST_STRIP \size, S, Q, $row
  EACH_STRIP \size, GATHER_STRIP, \indexed
.Lidle\@:
  exitz $mzero
END_VERTEX \class
.endm

GATHER SparseForwardF32, 4, 0
GATHER SparseForwardF16, 2, 0
GATHER SparseGradAF32, 4, 1
GATHER SparseGradAF16, 2, 1
