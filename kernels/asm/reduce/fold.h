// What the reducing vertices share: their fields, and how each operation folds in a value.
//
// A vertex holds one copy of its loop for each operation. While that copy is assembled, .Ltype is
// the type of the input, .Lsize the log2 of its bytes, and .Loperation the operation.
//
// A floating-point loop folds in the vector that its previous pass loaded. It starts from a vector
// of identities, and unused lanes hold identities too, so it reads nothing beyond its input.
#pragma once

#include "../vertex.h"

FIELDS IN, OUT, OPERATION, ROWS, HEIGHT, WIDTH

#define SUM         0
#define SUM_SQUARES 1
#define MAX         2
#define MIN         3
#define MAX_ABS     4

#define F32 0
#define F16 1
#define I32 2
#define U32 3

#define IS_INTEGER (.Ltype >= I32)
// The log2 of the lanes in 8 bytes.
#define LANE_BITS (3 - .Lsize)
// What one rpt can count on every chip.
#define MAX_REPEAT 4095

#define in      m0
#define out     m1
#define lastRow m2
#define height  m3
#define row     m4  // the first row of the current batch
#define at      m5  // bytes from $in to the next element
#define left    m6  // loads that the current result still needs
#define scratch m7
#define total   m8  // integers only
#define value   m9

#define values     a0:1
#define identities a2:3
#define totals     a4:5  // lanes 0 and 1
#define totalsHigh a6:7  // lanes 2 and 3

// Loads the fields that all the vertices have, but for the operation. Takes 5 slots.
.macro LOAD_FIELDS type
  .set .Ltype, \type
  .set .Lsize, 2
  .if .Ltype == F16
    .set .Lsize, 1
  .endif
  ld32 $in, $mvertex_base, IN
  ld32 $out, $mvertex_base, OUT
  ld32 $lastRow, $mvertex_base, ROWS
  ld32 $height, $mvertex_base, HEIGHT
  add $lastRow, $lastRow, -1
.endm

// Goes to the copy of `body` for the vertex's operation. An unknown one ends the worker with false.
.macro FOR_THE_OPERATION body
  ld32 $scratch, $mvertex_base, OPERATION
  .irp operation, SUM, SUM_SQUARES, MAX, MIN, MAX_ABS
    .set .Loperation, \operation
    .if .Loperation != MAX_ABS || .Ltype < I32
      brnzdec $scratch, 8f
      PREPARE
      \body
8:
    .endif
  .endr
  exitnz $mzero
9:
  exitz $mzero
.endm

// Sets $identities, and clears the accumulators if they are used. Reading them out clears them again.
.macro PREPARE
  .if .Ltype < I32
    .if .Loperation == MAX || .Loperation == MIN
      .if .Ltype == F32
        or $a2, $azero, 0x7f800000 + ((MIN - .Loperation) << 31)
      .else
        setzi $a2, 0x7c00 + ((MIN - .Loperation) << 15)
        sort4x16lo $a2, $a2, $a2
      .endif
      mov $a3, $a2
    .else
      mov $identities, $azeros
      .if .Loperation == SUM_SQUARES || (.Loperation == SUM && .Ltype == F16)
        CLEAR_ACCUMULATORS $a0
      .endif
    .endif
  .endif
.endm

// Starts a result: sets $left to the rows of the batch at $row, or ends the worker if there is none.
.macro START
  sub $left, $lastRow, $row
  brneg $left, 9f
  .if IS_INTEGER
    add $left, $left, 1
    min $left, $left, $height
    .if .Loperation == MAX && .Ltype == I32
      or $total, $mzero, 0x80000000
    .elseif .Loperation == MIN
      add $total, $mzero, -1
      .if .Ltype == I32
        shr $total, $total, 1
      .endif
    .else
      setzi $total, 0
    .endif
  .else
    { add $left, $left, 1        ; mov $values, $identities }
    { min $left, $left, $height  ; mov $totals, $identities }
  .endif
.endm

// One bundle: folds in $values, beside the instruction `main`.
.macro FOLD main:vararg
  .if .Ltype == F32
    .if .Loperation == SUM
      { \main ; f32v2add $totals, $totals, $values }
    .elseif .Loperation == SUM_SQUARES
      { \main ; f32v2mac $values, $values }
    .elseif .Loperation == MAX
      { \main ; f32v2max $totals, $totals, $values }
    .elseif .Loperation == MIN
      { \main ; f32v2min $totals, $totals, $values }
    .else
      { \main ; f32v2absmax $totals, $totals, $values }
    .endif
  .elseif .Loperation == SUM
    { \main ; f16v4acc $values }
  .elseif .Loperation == SUM_SQUARES
    { \main ; f16v8sqacc $a0:3 }  // $values, and four zeros
  .elseif .Loperation == MAX
    { \main ; f16v4max $totals, $totals, $values }
  .elseif .Loperation == MIN
    { \main ; f16v4min $totals, $totals, $values }
  .else
    { \main ; f16v4absmax $totals, $totals, $values }
  .endif
.endm

// The bundles that take one element, and move on by `step` elements. A half fills lanes 0 and 1.
.macro TAKE_ELEMENT step
  .if .Ltype == F32
    FOLD ld32step $a0, $in, $at+=, \step
  .elseif .Ltype == F16
    FOLD ldb16step $a0, $in, $at+=, \step
  .else
    { ld32step $value, $in, $at+=, \step ; fnop }
    .if .Loperation == SUM_SQUARES
      { mul $value, $value, $value ; fnop }
    .endif
    .if .Loperation <= SUM_SQUARES
      { add $total, $total, $value ; fnop }
    .elseif .Ltype == U32
      .if .Loperation == MAX
        { cmpult $scratch, $total, $value ; fnop }
      .else
        { cmpult $scratch, $value, $total ; fnop }
      .endif
      { movnz $total, $scratch, $value ; fnop }
    .elseif .Loperation == MAX
      { max $total, $total, $value ; fnop }
    .else
      { min $total, $total, $value ; fnop }
    .endif
  .endif
.endm

// The bundle that takes 8 bytes, and moves on by `step` times as many.
.macro TAKE_VECTOR step
  FOLD ld64step $values, $in, $at+=, \step
.endm

// Runs `take` $left times. Takes 4 slots more for each MAX_REPEAT of them.
.macro TAKE_ALL take, step
7:
  min $scratch, $left, MAX_REPEAT
  sub $left, $left, $scratch
  REPEAT $scratch
  \take \step
  END_REPEAT
  brnz $left, 7b
.endm

// Folds in the last vector beside `main`. Leaves each lane as a float in $totals and $totalsHigh.
.macro FINISH main:vararg
  FOLD \main
  .if .Ltype == F32
    .if .Loperation == SUM_SQUARES
      f32v2gina $totals, $azeros, 0
    .endif
  .elseif .Loperation <= SUM_SQUARES
    f32v2gina $totals, $azeros, 0
    f32v2gina $totalsHigh, $azeros, 0
  .else
    f16v2tof32 $totalsHigh, $a5
    f16v2tof32 $totals, $a4
  .endif
.endm
