// What the element-wise multi-vertices share: their fields, and the driver that feeds their loops.
//
//   Output<Vector<R, ONE_PTR, 8>>    out        count results; may be the same memory as an operand
//   unsigned                         count      any number
//   Input<Vector<T, ONE_PTR, 8>>     a
//   unsigned                         aStep      1, or 0 if `a` is one element that serves for all
//   Input<Vector<T, ONE_PTR, 8>>     b          with two or three operands
//   unsigned                         bStep      as aStep
//   Input<Vector<bool, ONE_PTR, 8>>  condition  with three operands: count elements
//
// A loop works on groups of 1, 2 or 4 elements, whose results fill whole words. Each worker takes a
// run of consecutive groups. The last worker also copies what is left to its scratch memory, and
// makes a group of it by repeating the last element. So nothing past an operand is read, and no
// lane raises a flag that the data does not. The rest of the last word of `out` is kept.
//
// Cost: a worker takes s ceil(groups / 6) slots, where each source gives s, and at most 60 more.
// A last, partial group adds at most s + 75, and each further 4095 groups of a worker at most 15.
#pragma once

#include "../vertex.h"

FIELDS OUT, COUNT, A, A_STEP, B, B_STEP, CONDITION

// A loop handles $groups > 0 groups, moves the pointers past them and returns. It may overwrite
// $groups, $x, $y, $z, the A registers and, without a condition, $conditionAt.
#define outAt        m0
#define aAt          m1
#define bAt          m2
#define aStep        m3
#define bStep        m4
#define groups       m5
#define x            m6
#define y            m7
#define z            m8
#define conditionAt  m9
#define loopEntry    m11

#define left         a0:1
#define right        a2:3
#define result       a4:5
#define spare        a6:7

// Words of the worker's scratch memory.
#define STAGED_A          0
#define STAGED_B          4
#define STAGED_CONDITION  8
#define STAGED_OUT        STAGED_A  // a loop loads before it stores
#define GROUPS_LEFT       9
#define SAVED_OUT         10

#define MOST_REPEATS 4095  // on ipu1

// Opens a class whose loop follows. END_LOOP closes it.
.macro LOOP class, driver
  VERTEX \class
  setzi $loopEntry, .Lloop_\class
  bri \driver
.Lloop_\class:
.endm

.macro END_LOOP class
  br $lr
  END_VERTEX \class
.endm

// A class that uses the loop of another.
.macro SAME_LOOP class, other, driver
  VERTEX \class
  setzi $loopEntry, .Lloop_\other
  bri \driver
  END_VERTEX \class
.endm

// A bundle that uses one pipe.
.macro MAIN instruction:vararg
  { \instruction; fnop }
.endm

.macro AUX instruction:vararg
  { nop; \instruction }
.endm

// Goes on from a first result, with one operand that changes and one that stays in its registers.
.macro STREAM_ONE op, operand, at, step
  REPEAT $groups
  { ld64step \operand, $mzero, \at+=, \step   ; fnop }
  { st64step $result, $mzero, $outAt+=, 1     ; \op $result, $left, $right }
  END_REPEAT
  st64step $result, $mzero, $outAt+=, 1
.endm

// A class with one instruction on two 64-bit operands. s = 3, or 2 if either is a lone element.
.macro VECTOR_LOOP class, driver, op
  LOOP \class, \driver
  ld64step $left, $mzero, $aAt+=, $aStep
  ld64step $right, $mzero, $bAt+=, $bStep
  { add $groups, $groups, -1                  ; \op $result, $left, $right }
  brz $bStep, .Llone_b\@
  brz $aStep, .Llone_a\@
  REPEAT $groups
  { ld64step $left, $mzero, $aAt+=, 1         ; fnop }
  { ld64step $right, $mzero, $bAt+=, 1        ; fnop }
  { st64step $result, $mzero, $outAt+=, 1     ; \op $result, $left, $right }
  END_REPEAT
  st64step $result, $mzero, $outAt+=, 1
  br $lr
.Llone_a\@:
  STREAM_ONE \op, $right, $bAt, $bStep
  br $lr
.Llone_b\@:
  STREAM_ONE \op, $left, $aAt, $aStep
  END_LOOP \class
.endm

// A class with one integer instruction on two words. s = 4.
.macro WORD_LOOP class, driver, op
  LOOP \class, \driver
  REPEAT $groups
  MAIN ld32step $x, $mzero, $aAt+=, $aStep
  MAIN ld32step $y, $mzero, $bAt+=, $bStep
  MAIN \op $x, $x, $y
  MAIN st32step $x, $mzero, $outAt+=, 1
  END_REPEAT
  END_LOOP \class
.endm

// Four bools that are true. Takes 2 slots.
.macro FOUR_TRUES to
  setzi \to, 0x10101
  or \to, \to, 0x1000000
.endm

// Points at this worker's first group, number $z. A lone element is repeated in scratch memory.
.macro START_OPERAND at, step, field, bytes, lanes, staged
  ld32 \at, $mvertex_base, \field
  ld32 \step, $mvertex_base, \field + 1
  brnz \step, .Lvector\@
  .if \lanes > 1
    .if \bytes == 1
      ldz8 $x, \at, 0
      mul $x, $x, 0x101
      sort4x16lo $x, $x, $x
      st32 $x, $mworker_base, \staged
    .else
      .if \bytes == 2
        ldb16 $a0, \at, 0
      .else
        ld32 $a0, \at, 0
      .endif
      st32 $a0, $mworker_base, \staged
      st32 $a0, $mworker_base, \staged + 1
    .endif
    add \at, $mworker_base, 4 * \staged
  .endif
  bri .Lstarted\@
.Lvector\@:
  mul $x, $z, \bytes * \lanes
  add \at, \at, $x
.Lstarted\@:
.endm

// Makes a group in scratch memory of elements 0 to $z, and points at it.
.macro STAGE at, bytes, lanes, staged
  .irp lane, 0, 1, 2, 3
    .if \lane < \lanes
      min $x, $z, \lane
      .if \bytes == 4
        ld32 $a0, \at, $mzero, $x
        st32 $a0, $mworker_base, \staged + \lane
      .elseif \bytes == 1
        ldz8 $x, \at, $mzero, $x
        roll8r $y, $y, $x
      .elseif \lane % 2 == 0
        ldb16 $a0, \at, $mzero, $x
      .else
        ldb16 $a1, \at, $mzero, $x
        sort4x16lo $a0, $a0, $a1
        st32 $a0, $mworker_base, \staged + \lane / 2
      .endif
    .endif
  .endr
  .if \bytes == 1
    shr $y, $y, 32 - 8 * \lanes
    st32 $y, $mworker_base, \staged
  .endif
  add \at, $mworker_base, 4 * \staged
.endm

// Copies the results of the partial group to $outAt, and keeps the bytes after them.
.macro UNSTAGE bytes, lanes, done
  ld32 $x, $mworker_base, STAGED_OUT
  .if \bytes < 4 && \lanes == 4
    ld32 $z, $mvertex_base, COUNT
  .endif
  .if \bytes == 1
    and $z, $z, 3
    shl $z, $z, 3
    ld32 $y, $outAt, 0
    shr $y, $y, $z
    shl $y, $y, $z
    sub $z, 32, $z
    shl $x, $x, $z
    shr $x, $x, $z
    or $x, $x, $y
  .elseif \bytes == 2
    .if \lanes == 4
      and $y, $z, 2
      brz $y, .Lhalf\@
      st32step $x, $mzero, $outAt+=, 1
      and $y, $z, 1
      brz $y, \done
      ld32 $x, $mworker_base, STAGED_OUT + 1
.Lhalf\@:
    .endif
    ldz16 $y, $outAt, 1
    sort4x16lo $x, $x, $y
  .endif
  st32 $x, $outAt, 0
.endm

// Runs the loop on the partial group at the pointers, if there is one and this is the last worker.
.macro PARTIAL_GROUP operands, inBytes, outBytes, lanes
  ld32 $z, $mvertex_base, COUNT
  and $z, $z, \lanes - 1
  brz $z, .Lnone\@
  WORKER_ID $x
  cmpeq $x, $x, WORKERS - 1
  brz $x, .Lnone\@
  add $z, $z, -1
  brz $aStep, .Lstaged_a\@
  STAGE $aAt, \inBytes, \lanes, STAGED_A
.Lstaged_a\@:
  .if \operands > 1
    brz $bStep, .Lstaged_b\@
    STAGE $bAt, \inBytes, \lanes, STAGED_B
.Lstaged_b\@:
  .endif
  .if \operands > 2
    STAGE $conditionAt, 1, \lanes, STAGED_CONDITION
  .endif
  setzi $groups, 1
  st32 $outAt, $mworker_base, SAVED_OUT
  add $outAt, $mworker_base, 4 * STAGED_OUT
  setzi $lr, .Lstaged_out\@
  br $loopEntry
.Lstaged_out\@:
  ld32 $outAt, $mworker_base, SAVED_OUT
  UNSTAGE \outBytes, \lanes, .Lnone\@
.Lnone\@:
.endm

// The driver of loops with so many operands, bytes in an element, and elements in a group.
.macro DRIVER name, operands, inBytes, outBytes, lanes
  .section .text.\name, "ax", @progbits
  .worker
  .align 4
\name:
  ld32 $y, $mvertex_base, COUNT
  .if \lanes > 1
    shr $y, $y, \lanes / 2
  .endif
  add $groups, $y, WORKERS - 1
  mul $groups, $groups, 10923  // 2^16 / 6, rounded up: a share is never too small
  shr $groups, $groups, 16
  WORKER_ID $z
  mul $z, $z, $groups
  min $z, $z, $y
  sub $y, $y, $z
  min $y, $y, $groups

  ld32 $outAt, $mvertex_base, OUT
  mul $x, $z, \outBytes * \lanes
  add $outAt, $outAt, $x
  START_OPERAND $aAt, $aStep, A, \inBytes, \lanes, STAGED_A
  .if \operands > 1
    START_OPERAND $bAt, $bStep, B, \inBytes, \lanes, STAGED_B
  .endif
  .if \operands > 2
    ld32 $conditionAt, $mvertex_base, CONDITION
    mul $x, $z, \lanes
    add $conditionAt, $conditionAt, $x
  .endif

  brz $y, .Lwhole\@
  setzi $lr, .Lreturn\@
.Lrun\@:
  min $groups, $y, MOST_REPEATS
  sub $y, $y, $groups
  st32 $y, $mworker_base, GROUPS_LEFT
  br $loopEntry
.Lreturn\@:
  ld32 $y, $mworker_base, GROUPS_LEFT
  brnz $y, .Lrun\@
.Lwhole\@:
  .if \lanes > 1
    PARTIAL_GROUP \operands, \inBytes, \outBytes, \lanes
  .endif
  exitz $mzero
  .type \name, @function
  .size \name, . - \name
.endm
