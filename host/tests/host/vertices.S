// Small vertices for the tests. `rig.rs` declares their fields.

.macro VERTEX name, mode=worker
  .section .text.\name, "ax", @progbits
  .\mode
  .align 8
  .globl __runCodelet_\name
__runCodelet_\name:
.endm

// to[i] = from[i] * scale + offset
VERTEX Affine
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $mvertex_base, 2
  ld32 $m3, $mvertex_base, 3
  ld32 $m4, $mvertex_base, 4
  bri 2f
1:
  ld32step $m5, $mzero, $m0+=, 1
  mul $m5, $m5, $m3
  add $m5, $m5, $m4
  st32step $m5, $mzero, $m1+=, 1
2:
  brnzdec $m2, 1b
  exitz $mzero

// x += amount
VERTEX Bump
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $m0, 0
  add $m2, $m2, $m1
  st32 $m2, $m0, 0
  exitz $mzero

// Takes count + 3 slots.
VERTEX Spin
  ld32 $m0, $mvertex_base, 0
1:
  brnzdec $m0, 1b
  exitz $mzero

// Each worker adds one more than its number to its own element.
VERTEX Workers
  get $m1, $WSR
  and $m1, $m1, 7
  ld32 $m0, $mvertex_base, 0
  ld32 $m2, $m0, $mzero, $m1
  add $m2, $m2, $m1
  add $m2, $m2, 1
  stm32 $m2, $m0, $m1
  exitz $mzero

// Runs Workers twice, and spoils the registers that it should preserve.
VERTEX Twice, supervisor
  setzi $m1, __runCodelet_Workers
  runall $m1, $m0, 0
  sync 2
  runall $m1, $m0, 0
  sync 2
  .irp register, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
    setzi $m\register, 1
  .endr
  br $lr

VERTEX Return, supervisor
  br $lr

// Gives the addresses of its first two fields, and reads 96 bytes from the start of the first.
VERTEX Addresses
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $mvertex_base, 2
  ld32 $m3, $m0, 23
  st32 $m0, $m2, 0
  st32 $m1, $m2, 1
  exitz $mzero

// Adds the $m4 words at $m3 to $m6, and stores that at $m2, which moves on.
.macro RUNNING_SUM
  bri 4f
3:
  ld32step $m5, $mzero, $m3+=, 1
  add $m6, $m6, $m5
4:
  brnzdec $m4, 3b
  st32step $m6, $mzero, $m2+=, 1
.endm

VERTEX NestedSums
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $mvertex_base, 2
  setzi $m6, 0
  bri 2f
1:
  ld32step $m3, $mzero, $m0+=, 1
  ld32step $m4, $mzero, $m0+=, 1
  RUNNING_SUM
2:
  brnzdec $m1, 1b
  exitz $mzero

// DELTANELEMENTS with an alignment of 4: an entry has 19 bits of offset in words, and 13 of count.
VERTEX ListSums
  ld32 $m7, $mvertex_base, 0
  ld32 $m0, $mvertex_base, 1
  ld32 $m2, $mvertex_base, 2
  shr $m1, $m7, 24
  shl $m1, $m1, 8
  shr $m3, $m0, 24
  or $m1, $m1, $m3
  shl $m7, $m7, 8
  shr $m7, $m7, 8
  shl $m0, $m0, 8
  shr $m0, $m0, 8
  setzi $m6, 0
  bri 2f
1:
  ld32step $m3, $mzero, $m0+=, 1
  shr $m4, $m3, 19
  shl $m3, $m3, 13
  shr $m3, $m3, 11
  add $m3, $m3, $m7
  RUNNING_SUM
2:
  brnzdec $m1, 1b
  exitz $mzero

// Gives the next prime at each call.
VERTEX NextPrime
  setzi $m0, calls
  ld32 $m1, $m0, 0
  setzi $m2, primes
  ld32 $m2, $m2, $mzero, $m1
  add $m1, $m1, 1
  st32 $m1, $m0, 0
  ld32 $m0, $mvertex_base, 0
  st32 $m2, $m0, 0
  exitz $mzero

.section .rodata.primes, "a", @progbits
.align 4
primes:
  .word 2, 3, 5, 7

.section .bss.calls, "aw", @nobits
.align 4
  .space 40000
calls:
  .space 4

// Worker 4 loads from so many bytes into x.
VERTEX Peek
  get $m1, $WSR
  and $m1, $m1, 7
  add $m1, $m1, -4
  brnz $m1, 1f
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $m0, $m1, 0 // the worker's fault
1:
  exitz $mzero

VERTEX Crash, supervisor
  ld32 $m0, $mzero, 0 // the supervisor's fault
  br $lr

VERTEX Endless
1:
  bri 1b // no way out
