// The two ways in which the kernels share the 64-bit words of a vector among the workers.
//
// Every vector is a whole number of 32-bit words, and long enough to give each worker three words of
// 64 bits. One worker also takes the tail: the 32 bits that may be left at the end.
#pragma once

#include "../../../../kernels/asm/deal.h"

#define count    m4  // the worker's 64-bit words
#define at       m5  // the byte offset of its first
#define tail     m6  // the byte offset of the tail
#define hasTail  m7  // whether there is one, and it falls to this worker

// Shares a vector with as many elements of `size` bytes as field `length` says. Sets $m0 to its
// 64-bit words, and $hasTail for the last worker, whose share is never the longer.
.macro MEASURE length, size
  ld32 $m0, $mvertex_base, \length
  mul $m0, $m0, \size
  WORKER_ID $m1
  cmpeq $hasTail, $m1, WORKERS - 1
  shl $hasTail, $hasTail, 2
  and $hasTail, $hasTail, $m0
  shr $m0, $m0, 3
  shl $tail, $m0, 3
.endm

// Each worker gets consecutive words. Overwrites $m0 to $m2.
.macro IN_CHUNKS length, size
  MEASURE \length, \size
  DEAL $at, $count, $m0, $m1, $m2
  shl $at, $at, 3
.endm

// Each worker gets every sixth word. Overwrites $m0 and $m1.
.macro INTERLEAVED length, size
  MEASURE \length, \size
  shl $at, $m1, 3
  sub $count, $m0, $m1
  add $count, $count, WORKERS - 1
  mul $count, $count, 21846  // 2^17 / 6, rounded up
  shr $count, $count, 17
.endm
