// The sequence with which osmarks/ipu-stack times a kernel on a C600: sample the cycle counter,
// call the kernel, and sample it again. The kernel here only spends time.
//
//   ARGUMENTS  how many registers the call passes, from $m2 up
//   CONSTANTS  how many 32-bit constants the kernel's supervisor builds and stores twice
//   SLOTS      the slots of the longest workers, at least 10
//   LONGEST    those workers, one bit each. The others take 8 slots

#define SYNC_LOCAL 2
#define FRAME 48

.allow_optimizations

.data
.align 8
.globl samples
samples:
  .space 8
sample_state:
  .space 4

.text
.supervisor
.globl measure
measure:
  setzi $m2, samples
  call $m9, sample
  .irp n, 2, 3, 4, 5, 6, 7
    .if \n < 2 + ARGUMENTS
      setzi $m\n, \n
    .endif
  .endr
  call $m9, kernel
  setzi $m2, samples + 4
  call $m9, sample
  br $lr

// Has worker 0 store the counter at the address in $m2.
sample:
  setzi $m1, sample_state
  st32 $m2, $m1, 0
  setzi $m0, sample_worker
  runall $m0, $m1, 0
  sync SYNC_LOCAL
  br $m9

kernel:
  add $sp, $sp, -FRAME
  .irp n, 2, 3, 4, 5, 6, 7
    .if \n < 2 + ARGUMENTS
      st32 $m\n, $sp, \n - 2
    .endif
  .endr
  .rept CONSTANTS
    ldconst $m1, 0x3c003c00
    st32 $m1, $sp, 6
    st32 $m1, $sp, 7
  .endr
  setzi $m0, kernel_worker
  runall $m0, $sp, 0
  sync SYNC_LOCAL
  add $sp, $sp, FRAME
  br $m9

.worker
sample_worker:
  get $m0, $WSR
  and $m0, $m0, 7
  brnz $m0, 1f
  get $m0, $COUNT_L
  ld32 $m1, $mvertex_base, 0
  st32 $m0, $m1, 0
1:
  exitz $mzero

.align 8
kernel_worker:
  get $m0, $WSR
  and $m0, $m0, 7
  setzi $m1, LONGEST
  shr $m1, $m1, $m0
  and $m1, $m1, 1
  brz $m1, 1f
  setzi $m1, SLOTS - 10
  rpt $m1, 0
  { nop; fnop }
1:
  exitz $mzero
