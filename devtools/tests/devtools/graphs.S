// Vertices for the tests of saving and debugging. `graphs.rs` declares their fields.

.macro VERTEX name, mode=worker
  .section .text.\name, "ax", @progbits
  .\mode
  .align 8
  .globl __runCodelet_\name
__runCodelet_\name:
.endm

// to[i] = from[i] * scale + the worker's number. It takes 9 + 6n slots.
VERTEX Scale
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $mvertex_base, 2
  ld32 $m3, $mvertex_base, 3
  get $m4, $WSR
  and $m4, $m4, 7
1:
  brnzdec $m2, 2f
  exitz $mzero
2:
  ld32step $m5, $mzero, $m0+=, 1
  mul $m5, $m5, $m3
  add $m5, $m5, $m4
  st32step $m5, $mzero, $m1+=, 1
  bri 1b

// Each worker adds its number to its own element, after a wait that grows with the number.
VERTEX Workers
  get $m1, $WSR
  and $m1, $m1, 7
  mov $m3, $m1
1:
  brnzdec $m3, 1b
  ld32 $m0, $mvertex_base, 0
  ld32 $m2, $m0, $mzero, $m1
  add $m2, $m2, $m1
  stm32 $m2, $m0, $m1
  exitz $mzero

VERTEX Twice, supervisor
  setzi $m1, __runCodelet_Workers
  runall $m1, $m0, 0
  sync 2
  runall $m1, $m0, 0
  sync 2
  br $lr

// The running sum of the rows, and after it the address of each row.
VERTEX RowSums
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $mvertex_base, 2
  setzi $m6, 0
  bri 4f
1:
  ld32step $m3, $mzero, $m0+=, 1
  ld32step $m4, $mzero, $m0+=, 1
  st32 $m3, $m2, 1
  bri 3f
2:
  ld32step $m5, $mzero, $m3+=, 1
  add $m6, $m6, $m5
3:
  brnzdec $m4, 2b
  st32step $m6, $mzero, $m2+=, 2
4:
  brnzdec $m1, 1b
  exitz $mzero

VERTEX Draw
  urand32 $a0
  ld32 $m0, $mvertex_base, 0
  st32 $a0, $m0, 0
  exitz $mzero

// Counts its calls in a variable of the program.
VERTEX Count
  setzi $m0, calls
  ld32 $m1, $m0, 0
  add $m1, $m1, 1
  st32 $m1, $m0, 0
  ld32 $m0, $mvertex_base, 0
  st32 $m1, $m0, 0
  exitz $mzero

// Stores `$TAS`, and then adds one to it.
VERTEX Tally
  uget $a0, $TAS
  ld32 $m0, $mvertex_base, 0
  st32 $a0, $m0, 0
  or $a1, $azero, 0x3f800000
  f32add $a0, $a0, $a1
  uput $TAS, $a0
  exitz $mzero

// Worker 4 loads from x[0] bytes into x.
VERTEX Peek
  get $m1, $WSR
  and $m1, $m1, 7
  add $m1, $m1, -4
  brnz $m1, 1f
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $m0, 0
  ld32 $m2, $m0, $m1, 0 // may fault
1:
  exitz $mzero

VERTEX Trap
  nop
  trap 1
  exitz $mzero

VERTEX Endless
1:
  bri 1b

.section .bss.calls, "aw", @nobits
.align 4
calls:
  .space 4
