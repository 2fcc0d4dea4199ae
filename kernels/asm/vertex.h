// What every vertex uses: its entry, its field offsets and its loops.
#pragma once

.allow_optimizations

#define WORKERS 6
#define SYNC_LOCAL 2

// Opens the code of a vertex class, in a section of its own. The mode is worker or supervisor.
.macro VERTEX class, mode=worker
  .section .text.\class, "ax", @progbits
  .\mode
  .align 8
  .globl __runCodelet_\class
  .type __runCodelet_\class, @function
__runCodelet_\class:
.endm

.macro END_VERTEX class
  .size __runCodelet_\class, . - __runCodelet_\class
.endm

// Names the 32-bit words of a state block, in order. Each name is an offset for ld32.
.macro FIELDS names:vararg
  .set .Lnext_field, 0
  .irp name, \names
    .set \name, .Lnext_field
    .set .Lnext_field, .Lnext_field + 1
  .endr
.endm

// Sets an M register to the worker's number, 0 to 5. Takes 3 slots.
.macro WORKER_ID id
  get \id, $WSR
  and \id, \id, 7
.endm

// A launch leaves the accumulators as the last vertex left them. Takes 2 slots.
.macro CLEAR_ACCUMULATORS scratch
  setzi \scratch, 1 << 3
  uput $FP_CLR, \scratch
.endm

// Runs the bundles up to END_REPEAT `count` times, which may be zero. Takes 1 slot. The assembler
// drops the fnop if that aligns the body.
.macro REPEAT count
  { rpt \count, (9002f - 9001f) / 8 - 1; fnop }
9001:
.endm

.macro END_REPEAT
9002:
.endm
