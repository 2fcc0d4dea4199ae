// StaticSparseF32 and StaticSparseF16, multi-vertices: rows of a sparse matrix whose pattern is
// fixed, times a dense one.
//
//   out[r] := the sum, over the entries e of row r, of values[e] * the row of `in` at offsets[e]
//
//   Output<Vector<T, ONE_PTR, 8>>           out       rows of rowBytes bytes
//   Input<Vector<T, ONE_PTR, 8>>            in        rows of rowBytes bytes
//   Input<Vector<T, ONE_PTR>>               values    the entries, row after row
//   Input<Vector<unsigned short, ONE_PTR>>  offsets   for each entry, bytes into `in`; then one spare
//   Input<Vector<unsigned short, ONE_PTR>>  counts    each row's entries, maybe none; then one spare
//   Input<Vector<unsigned, ONE_PTR>>        work      for each worker: its first row, its rows, its
//                                                     first entry, and the first byte and the number
//                                                     of bytes that it takes of each row
//   unsigned                                rowBytes
//
// All byte counts are multiples of 8. `offsets` and `in` lie in different memory elements. One rpt
// takes a row, so on ipu1 it has at most 4095 entries. One element past `values` is read but not
// used. Halves are rounded after each product and at the end, and are summed in float.
//
// A worker sweeps its rows once for each strip of 16 bytes, and once more if 8 bytes remain.
//
// Cost in slots: about 35 for a worker, and 12 for each of its sweeps, and in a sweep
//
//                   an entry   a row of floats   a row of halves
//   of 16 bytes     3          6                 7
//   of 8 bytes      2          5                 5

#include "../vertex.h"

FIELDS OUT, IN, VALUES, OFFSETS, COUNTS, WORK, ROW_BYTES
FIELDS FIRST_ROW, ROWS, FIRST_ENTRY, FIRST_BYTE, BYTES, WORK_WORDS
// Where each sweep starts, in the worker's scratch space.
FIELDS START_VALUES, START_OFFSETS, START_COUNTS, LAST_ROW

#define strip   m0   // of `out`, in the worker's first row
#define work    m1
#define strips  m1   // of 16 bytes, still to do
#define left    m2   // bytes
#define stride  m3   // of `out`, in 8 bytes
#define skip    m3   // one less, in the wide sweeps
#define out     m4
#define in      m5
#define values  m6
#define offsets m7
#define counts  m8
#define rows    m9
#define offset  m10
#define count   m11

#define value   a0
#define clear   a1
#define result  a2:3
#define low     a4:5
#define high    a6:7
#define both    a4:7

// Saves the address of element `index` of a field, whose elements have 2^`size` bytes.
.macro SAVE_START slot, field, index, size
  ld32 $out, $mvertex_base, \field
  shl $count, \index, \size
  add $out, $out, $count
  st32 $out, $mworker_base, \slot
.endm

// Finds the worker's part. One that has no rows exits.
.macro FIND_WORK size
  WORKER_ID $count
  mul $count, $count, 4 * WORK_WORDS
  ld32 $work, $mvertex_base, WORK
  add $work, $work, $count
  { ld32 $rows, $work, ROWS ; setzi $clear, 1 << 3 }
  { brnzdec $rows, 1f ; uput $FP_CLR, $clear }
  exitz $mzero
1:
  st32 $rows, $mworker_base, LAST_ROW
  ld32 $offset, $work, FIRST_ENTRY
  SAVE_START START_VALUES, VALUES, $offset, \size
  SAVE_START START_OFFSETS, OFFSETS, $offset, 1
  ld32 $rows, $work, FIRST_ROW
  SAVE_START START_COUNTS, COUNTS, $rows, 1
  ld32 $stride, $mvertex_base, ROW_BYTES
  mul $rows, $rows, $stride
  shr $stride, $stride, 3
  ld32 $offset, $work, FIRST_BYTE
  ld32 $in, $mvertex_base, IN
  add $in, $in, $offset
  ld32 $strip, $mvertex_base, OUT
  add $strip, $strip, $offset
  add $strip, $strip, $rows
  ld32 $left, $work, BYTES
.endm

// The loops work one entry and one count ahead, so a sweep starts by fetching the first of each.
.macro START_SWEEP load
  ld32 $values, $mworker_base, START_VALUES
  ld32 $offsets, $mworker_base, START_OFFSETS
  ld32 $counts, $mworker_base, START_COUNTS
  ld32 $rows, $mworker_base, LAST_ROW
  mov $out, $strip
  \load $value, $mzero, $values+=, 1
  ldz16step $offset, $mzero, $offsets+=, 1
  { ldz16step $count, $mzero, $counts+=, 1 ; mov $low, $azeros }
.endm

// The sums of a row, but for the last products, which are left in `both`.
.macro WIDE_ROW load, multiply, by, accumulate
  { rpt $count, 2 ; mov $high, $azeros }
  { ld64 $high, $offset, $in, 1 ; \accumulate $both }
  { ldd16a64 $low, $offsets++, $in, $offset@ ; \multiply $high, \by, $high }
  { \load $value, $mzero, $values+=, 1 ; \multiply $low, \by, $low }
  { ldz16step $count, $mzero, $counts+=, 1 ; \accumulate $both }
.endm

.macro WIDE_SWEEP_F32
  .align 8
4:
  WIDE_ROW ld32step, f32v2mul, $value:B, f32v4acc
  f32v2gina $result, $azeros, 0
  { st64step $result, $mzero, $out+=, 1 ; f32v2gina $result, $azeros, 0 }
  { st64step $result, $mzero, $out+=, $skip ; mov $low, $azeros }
  brnzdec $rows, 4b
.endm

.macro WIDE_SWEEP_F16
  .align 8
4:
  WIDE_ROW ldb16step, f16v4mul, $value:BL, f16v8acc
  f16v2gina $a2, $azero, 0
  f16v2gina $a3, $azero, 0
  { st64step $result, $mzero, $out+=, 1 ; f16v4gacc $result }
  { st64step $result, $mzero, $out+=, $skip ; uput $FP_CLR, $clear }
  { brnzdec $rows, 4b ; mov $low, $azeros }
.endm

// `high` stays zero, so that four lanes can be added as well as two.
.macro NARROW_SWEEP_F32
  .align 8
4:
  { rpt $count, 1 ; mov $high, $azeros }
  { ldd16a64 $low, $offsets++, $in, $offset@ ; f32v4acc $both }
  { ld32step $value, $mzero, $values+=, 1 ; f32v2mul $low, $value:B, $low }
  { ldz16step $count, $mzero, $counts+=, 1 ; f32v4acc $both }
  f32v2gina $result, $azeros, 0
  { st64step $result, $mzero, $out+=, $stride ; mov $low, $azeros }
  brnzdec $rows, 4b
.endm

.macro NARROW_SWEEP_F16
  .align 8
4:
  { rpt $count, 1 ; mov $low, $azeros }
  { ldd16a64 $low, $offsets++, $in, $offset@ ; f16v4acc $low }
  { ldb16step $value, $mzero, $values+=, 1 ; f16v4mul $low, $value:BL, $low }
  { ldz16step $count, $mzero, $counts+=, 1 ; f16v4acc $low }
  f16v4gacc $result
  { st64step $result, $mzero, $out+=, $stride ; uput $FP_CLR, $clear }
  brnzdec $rows, 4b
.endm

.macro STATIC_SPARSE class, type, size, load
VERTEX \class
  FIND_WORK \size
  add $skip, $stride, -1
  shr $strips, $left, 4
  and $left, $left, 8
  brnzdec $strips, 2f
  bri 3f
2:
  START_SWEEP \load
  WIDE_SWEEP_\type
  add $strip, $strip, 16
  add $in, $in, 16
  brnzdec $strips, 2b
3:
  brz $left, 5f
  add $stride, $skip, 1
  START_SWEEP \load
  NARROW_SWEEP_\type
5:
  exitz $mzero
END_VERTEX \class
.endm

STATIC_SPARSE StaticSparseF32, F32, 2, ld32step
STATIC_SPARSE StaticSparseF16, F16, 1, ldb16step
