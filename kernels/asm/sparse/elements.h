// What the element-wise sparse kernels share: the layout of a sub-group, the supervisor's walk
// through the buckets, and the clearing of the output.
#pragma once

#include "../vertex.h"

// The header of a sub-group, in 16-bit words. The workers' entries follow it.
#define GROUP_ID         0  // 0 ends the bucket
#define GROUP_VALUES     3
#define GROUP_NEXT       4
#define GROUP_NUM_Z      5
#define GROUP_LAST_ROW   6  // the number of rows, less one
#define GROUP_FIRST_ROW  7
#define GROUP_WORKERS    8
#define GROUP_BYTES      18
#define SHARE_BYTES      10  // of a worker's entry for the forward pass

// What the supervisor keeps on its stack. The workers get it as their state.
FIELDS STEP_STATE, STEP_GROUP, STEP_VALUES, STEP_ID, STEP_BUCKET, STEP_ROW, STEP_ROW_VALUES
#define STEP_BYTES 32

// REPEAT for any 16-bit count. On ipu1, whose rpt counts to 4095, it takes 3 more slots for each
// 4095 passes or part of them, and overwrites both registers.
.macro REPEAT_LONG count, scratch
#if __IPU_ARCH_VERSION__ == 1
9003:
  min \scratch, \count, 4095
  sub \count, \count, \scratch
  REPEAT \scratch
#else
  REPEAT \count
#endif
.endm

.macro END_REPEAT_LONG count
  END_REPEAT
#if __IPU_ARCH_VERSION__ == 1
  brnz \count, 9003b
#endif
.endm

// Sets `share` to how many of `total` items, fewer than 98299, worker `id` gets if they are dealt in turn.
.macro EVERY_SIXTH share, total, id, scratch
  sub \share, \total, \id
  setzi \scratch, 43691  // 2^18 / 6, rounded up
  add \share, \share, WORKERS - 1
  mul \share, \share, \scratch
  shr \share, \share, 18
.endm

// The supervisor's registers.
#define state        m0
#define group        m1
#define groupValues  m2
#define wanted       m3
#define launched     m4
#define word         m5
#define other        m6

// Opens the supervisor's frame, and clears the number of 64-bit words in field `words` at field `output`.
.macro BEGIN_PASS output, words
  ld32 $word, $state, \words
  add $sp, $sp, -STEP_BYTES
  setzi $launched, .Lclear\@
  brz $word, .Lcleared\@
  runall $launched, $state, 0
  sync SYNC_LOCAL
  bri .Lcleared\@
.worker
.Lclear\@:
  WORKER_ID $m0
  ld32 $m1, $mvertex_base, \words
  ld32 $m2, $mvertex_base, \output
  EVERY_SIXTH $m1, $m1, $m0, $m3
  shl $m0, $m0, 3
  REPEAT_LONG $m1, $m3
  { st64step $azeros, $m2, $m0+=, WORKERS ; fnop }
  END_REPEAT_LONG $m1
  exitz $mzero
.supervisor
.Lcleared\@:
  st32 $state, $sp, STEP_STATE
.endm

.macro END_PASS
  add $sp, $sp, STEP_BYTES
  br $lr
.endm

// Runs the workers once on the frame, and waits for them.
.macro LAUNCH entry
  setzi $launched, \entry
  runall $launched, $sp, 0
  sync SYNC_LOCAL
.endm

// Walks the bucket at $group, whose values of `size` bytes are at $groupValues. For each sub-group
// with the id in $wanted it runs the macro `process` on `entry`, which may overwrite $m0 to $m6.
.macro EACH_SUB_GROUP size, process, entry
  st32 $wanted, $sp, STEP_ID
  bri .Ltest\@
.Lprocess\@:
  st32 $group, $sp, STEP_GROUP
  st32 $groupValues, $sp, STEP_VALUES
  \process \entry
  ld32 $group, $sp, STEP_GROUP
  ld32 $groupValues, $sp, STEP_VALUES
  ld32 $wanted, $sp, STEP_ID
.Lskip\@:
  ldz16 $word, $group, GROUP_NEXT
  ldz16 $other, $group, GROUP_VALUES
  shl $word, $word, 1
  mul $other, $other, \size
  add $group, $group, $word
  add $groupValues, $groupValues, $other
.Ltest\@:
  ldz16 $word, $group, GROUP_ID
  cmpeq $other, $word, $wanted
  brnz $other, .Lprocess\@
  brnz $word, .Lskip\@
.endm
