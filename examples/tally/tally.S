// Tally, a worker vertex: y[k] is the number of elements of x that equal k. It counts on the stack.
//
//   Input<Vector<unsigned, SPAN>>   x    at least one element, each below the size of y
//   Output<Vector<unsigned, SPAN>>  y    1 to CAPACITY elements
//
// It has a bug, which the tutorial in docs/debugging.md finds.

#ifndef CAPACITY
#define CAPACITY 16
#endif

// The frame, in words: the counts, and then the pointer to y.
#define SAVED_Y CAPACITY
#define FRAME   (CAPACITY + 2)

#define ptr     m0
#define bins    m1
#define left    m2
#define bin     m3
#define count   m4

.text
.globl __runCodelet_Tally
__runCodelet_Tally:
  add $sp, $mworker_base, -4 * FRAME
  ld32 $ptr, $mvertex_base, 2
  st32 $ptr, $sp, SAVED_Y
  ld32 $bins, $mvertex_base, 3

  mov $ptr, $sp
  mov $left, $bins
clear:
  st32step $mzero, $mzero, $ptr+=, 1
  brnzdec $left, clear

  ld32 $ptr, $mvertex_base, 0
  ld32 $left, $mvertex_base, 1
  add $left, $left, -1
tally:
  ld32step $bin, $mzero, $ptr+=, 1
  ld32 $count, $sp, $bin
  add $count, $count, 1
  stm32 $count, $sp, $bin
  brnzdec $left, tally

  ld32 $ptr, $sp, SAVED_Y
  add $left, $bins, -1
copy:
  ld32 $count, $sp, $left
  stm32 $count, $ptr, $left
  brnzdec $left, copy
  exitz $mzero
