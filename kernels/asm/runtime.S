// The runtime of a compiled graph: the supervisor's launcher, and the on-tile copies.
#include "vertex.h"

.macro ROUTINE name, mode
  .\mode
  .align 4
  .globl __ipu_\name
__ipu_\name:
.endm

.section .text.runtime, "ax", @progbits
.align 8

// A tile's own program calls __ipu_launch, which works through the table at $m7. An action is three
// words: the routine below that performs it, the vertex's entry, and its state. The last action is
// __ipu_finished.
//
// Cost: 16 cycles from one action's end to the start of the next.

#define state  m0
#define entry  m1
#define action m2
#define table  m7

#define SAVED_TABLE  0  // words at $sp
#define CALLED_STATE 1  // tells the host which supervisor vertex has faulted
#define RETURN       2

.macro NEXT_ACTION
  ld32 $action, $table, 0
  ld32 $entry, $table, 1
  ld32 $state, $table, 2
  add $table, $table, 12
  br $action
.endm

// A worker vertex, whose state is given from the start of memory. Up to six run side by side.
ROUTINE run, supervisor
  run $entry, $state, 0
  NEXT_ACTION

ROUTINE launch, supervisor
  st32 $lr, $sp, RETURN
  NEXT_ACTION

ROUTINE run_all, supervisor
  runall $entry, $state, 0
ROUTINE sync, supervisor
  sync SYNC_LOCAL
  NEXT_ACTION

// Not every supervisor vertex preserves the registers that it should.
ROUTINE call, supervisor
  st32 $table, $sp, SAVED_TABLE
  st32 $state, $sp, CALLED_STATE
  setzi $lr, 1f
  br $entry
1:
  ld32 $table, $sp, SAVED_TABLE
  st32 $mzero, $sp, CALLED_STATE
  NEXT_ACTION

ROUTINE finished, supervisor
  ld32 $lr, $sp, RETURN
  br $lr

// A tile's own program ends here.
ROUTINE halt, supervisor
  bri __ipu_halt

// The state of a copy is a count of rows, and the rows. A row is five words: source, destination,
// units to copy, and the two strides.
//
// Cost: a worker takes 10 slots, 10 more for each row, and for each unit 2, or 4 to join two halves.
// One worker copies all lone half-words or bytes: 11 slots, 10 for each row, and 11 for each unit.

#define row        m0
#define rows       m1
#define from       m2
#define to         m3
#define units      m4
#define fromStride m5
#define toStride   m6

#define ROW_BYTES 20

// Deals the rows to so many workers.
.macro FOR_EACH_ROW workers
  ld32 $rows, $mvertex_base, 0
  WORKER_ID $units
  .if \workers == 1
    brnz $units, 2f
  .endif
  sub $rows, $rows, $units
  mul $row, $units, ROW_BYTES
  bri 3f
2:
  exitz $mzero
3:
  add $rows, $rows, -1
4:
  brneg $rows, 2b
  ld32 $from, $mvertex_base, $row, 1
  ld32 $to, $mvertex_base, $row, 2
  ld32 $units, $mvertex_base, $row, 3
  ld32 $fromStride, $mvertex_base, $row, 4
  ld32 $toStride, $mvertex_base, $row, 5
  add $row, $row, \workers * ROW_BYTES
  add $rows, $rows, -\workers
  REPEAT $units
.endm

.macro END_ROW
  END_REPEAT
  bri 4b
.endm

// Strides count pairs.
ROUTINE copy_pairs, worker
  FOR_EACH_ROW WORKERS
  { ld64step $a0:1, $mzero, $from+=, $fromStride  ; fnop }
  { st64step $a0:1, $mzero, $to+=, $toStride      ; fnop }
  END_ROW

// Strides count words.
ROUTINE copy_words, worker
  FOR_EACH_ROW WORKERS
  { ld32step $a0, $mzero, $from+=, $fromStride    ; fnop }
  { st32step $a0, $mzero, $to+=, $toStride        ; fnop }
  END_ROW

// Each word joins two half-words. The source stride counts half-words, and the other words.
ROUTINE copy_two_halves, worker
  FOR_EACH_ROW WORKERS
  { ldb16step $a0, $mzero, $from+=, $fromStride   ; fnop }
  { ldb16step $a1, $mzero, $from+=, $fromStride   ; fnop }
  { nop                                           ; sort4x16lo $a0, $a0, $a1 }
  { st32step $a0, $mzero, $to+=, $toStride        ; fnop }
  END_ROW

// Stores are whole words, so one worker alone changes parts of them. Strides count bytes.
#define new   m7
#define old   m8
#define shift m9
#define word  m10

.macro COPY_PARTS load
  FOR_EACH_ROW 1
  { \load $new, $from, 0          ; fnop }
  { \load $old, $to, 0            ; fnop }
  { xor $new, $new, $old          ; fnop }
  { shl $shift, $to, 3            ; fnop }
  { shl $new, $new, $shift        ; fnop }
  { andc $word, $to, 3            ; fnop }
  { ld32 $old, $word, 0           ; fnop }
  { xor $new, $new, $old          ; fnop }
  { st32 $new, $word, 0           ; fnop }
  { add $from, $from, $fromStride ; fnop }
  { add $to, $to, $toStride       ; fnop }
  END_ROW
.endm

ROUTINE copy_halves, worker
  COPY_PARTS ldz16

ROUTINE copy_bytes, worker
  COPY_PARTS ldz8
