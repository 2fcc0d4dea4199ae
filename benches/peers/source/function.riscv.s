# Typical lines, to be assembled and never run.
.globl scale_\id
scale_\id:
  lw t0, 0(a0)   # the input
  lw t1, 4(a0)   # the output
  lw t2, 32 / 4(a0)
  flw fa0, 12(a0)
  beqz t2, .Ldone_\id
  slli t3, t2, 3
  add t3, t3, t0

.Lloop_\id:
  flw ft0, 0(t0)
  fadd.s ft4, ft4, ft2
  flw ft2, 0(t1)
  fmul.s ft0, fa0, ft0
  fadd.s ft2, ft2, ft0
  fsw ft2, 0(t1)
  sltu t4, t0, t3
  bnez t4, .Lloop_\id
.Ldone_\id:
  addi t5, zero, (\id & 255) + 1
  add t6, t6, t5
  sw t6, 16(a0)
  ret
