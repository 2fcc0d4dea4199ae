// HistogramBySearchF32, HistogramBySearchF16 and their Abs forms, supervisor vertices: the bin of each
// element is found by bisection. The first W workers each count in a row of their own. When all have
// ended, the six workers add up those rows.
//
//   Input<Vector<T, SPAN>>             data      at any address
//   Input<Vector<T, SPAN>>             levels    L of them, in ascending order
//   Output<Vector<float, ONE_PTR, 8>>  rows      scratch: W rows of 20 + 8 ceil((L + 1) / 8) words
//   Output<Vector<float, ONE_PTR>>     counts    L + 1 bins; bin i is levels[i - 1] <= x < levels[i]
//   unsigned                           rowCount  W, from 1 to 6
//
// While an element may be in any of n bins, a step compares it with the level above the first
// floor(n / 2) of them, and leaves ceil(n / 2) in doubt. Every element therefore takes the same
// S = ceil(log2(L + 1)) steps, with no branch, and a row starts with a table of their lengths.
// A NaN is below no level, so it ends in the last bin.
//
// The elements are dealt out in groups of four, and those that are left over one by one.
//
// Cost: with g groups and e other elements, 467 + 6 (C + A) cycles, and 24 fewer if 12 divides L.
//   C = 6 S + 5 ceil((L + 1) / 8) + ceil(g / W) (21 + 14 S) + ceil(e / W) (8 + 7 S)  slots to count,
//   A = ceil((L + 1) / 12) (9 + W)                                                   slots to add up.

#include "stages.h"

// The first fields are those of stages.h.
.set ROWS, BELOW
.set ROW_COUNT, COUNTS + 1

#define TABLE_BYTES 80  // more steps than the levels in a tile can need

// Words of the worker's scratch.
#define TABLE  0  // the address of its table
#define STRIDE 1  // the bytes from one of its groups to the next

// For each element of a group, the address of the level below the first bin that it may be in.
#define low0    m0
#define low1    m1
#define low2    m2
#define low3    m3
#define length  m4  // of a step, in bytes of levels
#define move    m5
#define table   m6
#define steps   m7
#define bottom  m8  // the address before the first level
#define toBins  m9  // the words from a `low`, which is doubled for halves, to its counter
#define stop    m10 // the address after the groups, and later after all the data
#define cursor  m11 // bytes from `stop`, so it is negative

// $a0:3 holds the group. $a4 to $a6 hold levels, then masks, and then moves.
#define stepLength a7

// Sets a register to the bytes in a row. Takes 3 slots.
.macro ROW_BYTES bytes, levels
  or \bytes, \levels, 7
  shl \bytes, \bytes, 2
  add \bytes, \bytes, 4 + TABLE_BYTES
.endm

// Starts the steps, while it takes the absolute value of the last element, if the class does so.
.macro REPEAT_STEPS absmax, last
  .if .Labsolute
    { rpt $steps, (9002f - 9001f) / 8 - 1 ; \absmax \last, \last, \last }
9001:
  .else
    REPEAT $steps
  .endif
  { ld32step $stepLength, $mzero, $table+=, 1 ; fnop }
  { atom $length, $stepLength                 ; fnop }
.endm

// Loads an element of a group, while it takes the absolute value of the one before.
.macro LOAD_NEXT load, absmax, to, index, before
  .if .Labsolute
    { \load \to, $stop, $cursor, \index ; \absmax \before, \before, \before }
  .else
    { \load \to, $stop, $cursor, \index ; fnop }
  .endif
.endm

// Adds 1 to a counter. Takes 3 slots, the second of which has room for a main instruction.
.macro COUNT low, main:vararg
  .if .Ltype == F16
    COUNT_AT \low, \low, \main
  .else
    COUNT_AT \low, $mzero, \main
  .endif
.endm

.macro COUNT_AT base, delta, main:vararg
  { ld32 $a4, \base, \delta, $toBins ; or $a5, $azero, 0x3f800000 }
  { \main                            ; f32add $a4, $a4, $a5 }
  { st32 $a4, \base, \delta, $toBins ; fnop }
.endm

// Makes the table, clears the counters, and sets the registers that all elements share.
.macro PREPARE_ROW
  ld32 $low1, $mvertex_base, LEVEL_COUNT
  ROW_BYTES $table, $low1
  mul $table, $table, $id
  ld32 $low0, $mvertex_base, ROWS
  add $table, $table, $low0
  st32 $table, $mworker_base, TABLE
  setzi $steps, 0
  add $low0, $low1, 1  // the bins in doubt
  bri 11f
10:
  sub $low0, $low0, $length
  shl $length, $length, .Ltype
  stm32 $length, $table, $steps
  add $steps, $steps, 1
11:
  shr $length, $low0, 1
  brnz $length, 10b

  add $low0, $table, TABLE_BYTES
  ld32 $bottom, $mvertex_base, LEVELS
  add $bottom, $bottom, -(1 << .Ltype)
  shl $toBins, $bottom, F32 - .Ltype
  sub $toBins, $low0, $toBins
  shrs $toBins, $toBins, 2
  shr $low1, $low1, 3
12:
  .rept 4
    st64step $azeros, $mzero, $low0+=, 1
  .endr
  brnzdec $low1, 12b
.endm

// `load`, `above` and `absmax` are the type's instructions.
.macro SEARCH class, load, above, absmax
  LAUNCH_BOTH 1f, 6f
1:
  WORKER_ID $id
  ld32 $low3, $mvertex_base, ROW_COUNT
  cmpult $move, $id, $low3
  brz $move, 5f
  PREPARE_ROW
  shl $low3, $low3, .Ltype + 2
  st32 $low3, $mworker_base, STRIDE
  ld32 $low0, $mvertex_base, DATA_COUNT
  andc $low0, $low0, 3
  shl $low0, $low0, .Ltype
  ld32 $stop, $mvertex_base, DATA
  add $stop, $stop, $low0
  shl $cursor, $id, .Ltype + 2
  sub $cursor, $cursor, $low0
  .irp low, $low0, $low1, $low2, $low3
    mov \low, $bottom
  .endr
  brpos $cursor, 3f
  .align 8
2:
  { \load $a0, $stop, $cursor, 0 ; fnop }
  LOAD_NEXT \load, \absmax, $a1, 1, $a0
  LOAD_NEXT \load, \absmax, $a2, 2, $a1
  LOAD_NEXT \load, \absmax, $a3, 3, $a2
  REPEAT_STEPS \absmax, $a3
  { \load $a4, $low0, $length, 0 ; fnop }
  { \load $a5, $low1, $length, 0 ; \above $a4, $a4, $a0 }
  { \load $a6, $low2, $length, 0 ; andc $a4, $stepLength, $a4 }
  { atom $move, $a4              ; \above $a5, $a5, $a1 }
  { \load $a4, $low3, $length, 0 ; andc $a5, $stepLength, $a5 }
  { add $low0, $low0, $move      ; \above $a6, $a6, $a2 }
  { atom $move, $a5              ; andc $a6, $stepLength, $a6 }
  { add $low1, $low1, $move      ; \above $a4, $a4, $a3 }
  { atom $move, $a6              ; andc $a4, $stepLength, $a4 }
  { add $low2, $low2, $move      ; fnop }
  { atom $move, $a4              ; fnop }
  { add $low3, $low3, $move      ; fnop }
  END_REPEAT
  COUNT $low0, ld32 $move, $mworker_base, STRIDE
  COUNT $low1, mov $low0, $bottom
  COUNT $low2, mov $low1, $bottom
  COUNT $low3, mov $low2, $bottom
  mov $low3, $bottom
  ld32 $table, $mworker_base, TABLE
  add $cursor, $cursor, $move
  brneg $cursor, 2b

3:
  ld32 $low1, $mvertex_base, DATA_COUNT
  and $low1, $low1, 3
  shl $low1, $low1, .Ltype
  add $stop, $stop, $low1
  WORKER_ID $id
  shl $cursor, $id, .Ltype
  sub $cursor, $cursor, $low1
  ld32 $low1, $mvertex_base, ROW_COUNT
  shl $low1, $low1, .Ltype
  brpos $cursor, 5f
  .align 8
4:
  { \load $a0, $stop, $cursor, 0 ; fnop }
  REPEAT_STEPS \absmax, $a0
  { \load $a4, $low0, $length, 0 ; fnop }
  { nop                          ; \above $a4, $a4, $a0 }
  { nop                          ; andc $a4, $stepLength, $a4 }
  { atom $move, $a4              ; fnop }
  { add $low0, $low0, $move      ; fnop }
  END_REPEAT
  COUNT $low0, add $cursor, $cursor, $low1
  mov $low0, $bottom
  ld32 $table, $mworker_base, TABLE
  brneg $cursor, 4b
5:
  exitz $mzero
6:
  ADD_ROWS
END_VERTEX \class
.endm

#define rowPairs m0  // pairs of words in a row
#define rowCount m1

// The second launch. The pairs of bins are dealt out in turn.
.macro ADD_ROWS
  WORKER_ID $id
  ld32 $binsLeft, $mvertex_base, LEVEL_COUNT
  ROW_BYTES $rowPairs, $binsLeft
  shr $rowPairs, $rowPairs, 3
  ld32 $rowCount, $mvertex_base, ROW_COUNT
  ld32 $row, $mvertex_base, ROWS
  add $row, $row, TABLE_BYTES
  ld32 $out, $mvertex_base, COUNTS
  shl $id, $id, 1
  sub $binsLeft, $binsLeft, $id
  shl $id, $id, 2  // from here on, the bytes before the pair
  brneg $binsLeft, 8f
  .align 8
7:
  { mov $at, $id                           ; zero $a0:1 }
  { rpt $rowCount, 0                       ; zero $a2:3 }
  { ld64step $a2:3, $row, $at+=, $rowPairs ; f32v2add $a0:1, $a0:1, $a2:3 }
  { nop                                    ; f32v2add $a0:1, $a0:1, $a2:3 }
  st32 $a0, $out, $id, 0
  brz $binsLeft, 8f
  st32 $a1, $out, $id, 1
  add $id, $id, 8 * WORKERS
  add $binsLeft, $binsLeft, -2 * WORKERS
  brpos $binsLeft, 7b
8:
  exitz $mzero
.endm

.macro BY_SEARCH class, type, absolute
HISTOGRAM_VERTEX \class, supervisor, \type, \absolute
  .if \type == F16
    SEARCH \class, ldb16, f16v2cmpgt, f16v2absmax
  .else
    SEARCH \class, ld32, f32cmpgt, f32absmax
  .endif
.endm

FOR_EACH_VARIANT BY_SEARCH, HistogramBySearch
