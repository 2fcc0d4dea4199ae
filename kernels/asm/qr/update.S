// QrUpdate, a supervisor vertex: applies a Householder reflector to the end of each row,
//
//   row -= tau * dot(v, row) * v
//
//   InOut<Vector<float, ONE_PTR, 8>>   rows    count rows of stride elements
//   Input<Vector<float, ONE_PTR, 8>>   v       length elements, in no memory element of rows
//   Input<float>                       tau
//   Input<Vector<unsigned, ONE_PTR>>   step    two words from QrReflector: finished, groups
//   Output<Vector<float, ONE_PTR, 8>>  dots    scratch: 6 for each row
//   unsigned                           first   the number of the first row
//   unsigned                           count
//   unsigned                           stride  even
//   unsigned                           length  even
//
// Only the last `groups` groups of v and of each row are used; there is at least one. Rows whose
// number is below `finished` are left alone, and so are all if tau is +0.
//
// In the first launch each worker takes its part of every dot product. In the second it adds the
// six parts, and subtracts. Nothing outside the fields is read.
//
// Cost: for r rows of g groups, a worker takes 30 + r (17 + 3g) slots in the two launches,
// and the vertex 101 cycles more than those slots.

#include "group.h"

FIELDS ROWS, V, TAU, STEP, DOTS, FIRST, COUNT, STRIDE, LENGTH

// What the supervisor hands the workers, on its stack. Counts are one less than the number.
FIELDS AT_ROW, AT_V, AT_DOTS, MORE_ROWS, MORE_GROUPS, ROW_BYTES, FACTOR
#define FRAME_BYTES 32

#define state    m0
#define rows     m1
#define more     m2
#define stride   m3
#define groups   m4
#define skipped  m5
#define value    m6
#define other    m7

VERTEX QrUpdate, supervisor
  ld32 $other, $state, STEP
  ld32 $value, $state, TAU
  ld32 $rows, $state, FIRST
  ld32 $more, $state, COUNT
  ld32 $stride, $state, STRIDE
  add $sp, $sp, -FRAME_BYTES
  ld32 $skipped, $other, STEP_FINISHED
  ld32 $groups, $other, STEP_GROUPS
  ld32 $value, $value, 0
  add $more, $more, -1
  shl $stride, $stride, 2
  ld32 $other, $state, LENGTH
  sub $skipped, $skipped, $rows
  ld32 $rows, $state, ROWS
  brz $value, .Lreturn
  st32 $value, $sp, FACTOR
  st32 $stride, $sp, ROW_BYTES
  add $value, $groups, -1
  max $skipped, $skipped, 0
  mul $groups, $groups, GROUP_BYTES
  shl $other, $other, 2
  add $rows, $rows, $stride
  st32 $value, $sp, MORE_GROUPS
  ld32 $value, $state, V
  sub $more, $more, $skipped
  mul $skipped, $skipped, $stride
  sub $other, $other, $groups
  sub $rows, $rows, $groups
  ld32 $groups, $state, DOTS
  brneg $more, .Lreturn
  add $rows, $rows, $skipped
  add $value, $value, $other
  st32 $more, $sp, MORE_ROWS
  st32 $groups, $sp, AT_DOTS
  st32 $rows, $sp, AT_ROW
  st32 $value, $sp, AT_V
  LAUNCH .Ldots, $other
  LAUNCH .Lsubtract, $other
.Lreturn:
  add $sp, $sp, FRAME_BYTES
  br $lr

#define row         m0
#define v           m1
#define moreRows    m2
#define moreGroups  m3
#define rowBytes    m4
#define dots        m5
#define pointers    m6:7
#define strides     m8
#define offset      m9   // of the worker's pair in a group

#define vs          a0:1
#define values      a2:3
#define results     a4:5
#define factor      a6
#define tau         a7

// Takes 11 slots.
.macro LOAD_FRAME
  WORKER_ID $offset
  shl $offset, $offset, 3
  ld32 $row, $mvertex_base, AT_ROW
  ld32 $v, $mvertex_base, AT_V
  ld32 $dots, $mvertex_base, AT_DOTS
  ld32 $moreRows, $mvertex_base, MORE_ROWS
  ld32 $moreGroups, $mvertex_base, MORE_GROUPS
  ld32 $rowBytes, $mvertex_base, ROW_BYTES
  setzi $strides, WORKERS
.endm

.worker
.Ldots:
  LOAD_FRAME
  { add $row, $row, $offset                           ; setzi $a0, 1 << 3 }
  { add $v, $v, $offset                               ; uput $FP_CLR, $a0 }
  shr $offset, $offset, 1
.Ldot:
  tapack $pointers, $v, $row, $mzero
  ld2x64pace $vs, $values, $pointers+=, $strides, 0b0101
  REPEAT $moreGroups
  { ld2x64pace $vs, $values, $pointers+=, $strides, 0b0101 ; f32v2mac $vs, $values }
  END_REPEAT
  { add $row, $row, $rowBytes                         ; f32v2mac $vs, $values }
  f32v2gina $results, $azeros, 0  // zeros move up, ready for the next row
  f32add $a4, $a4, $a5
  st32step $a4, $dots, $offset+=, WORKERS
  brnzdec $moreRows, .Ldot
  exitz $mzero

.Lsubtract:
  LOAD_FRAME
  add $row, $row, $offset
  add $v, $v, $offset
  ld32 $tau, $mvertex_base, FACTOR
.Lrow:
  COMBINE add, $dots, 0
  { tapack $pointers, $v, $row, $row                  ; f32mul $factor, $tau, $a0 }
  ld2x64pace $vs, $values, $pointers+=, $strides, 0b0101
  { add $row, $row, $rowBytes                         ; f32v2mul $results, $factor:B, $vs }
  REPEAT $moreGroups
  { ld2x64pace $vs, $values, $pointers+=, $strides, 0b0101 ; f32v2sub $results, $values, $results }
  { st64pace $results, $pointers+=, $strides, 0b01    ; f32v2mul $results, $factor:B, $vs }
  END_REPEAT
  { add $dots, $dots, 4 * WORKERS                     ; f32v2sub $results, $values, $results }
  st64pace $results, $pointers+=, $strides, 0b01
  brnzdec $moreRows, .Lrow
  exitz $mzero
END_VERTEX QrUpdate
