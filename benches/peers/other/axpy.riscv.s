# y += a * x over 2 * TRIPS floats, ROWS times: 6 + 16 * TRIPS instructions a row.
    .globl _start
_start:
    li s0, ROWS
    la s1, x
    la s2, y
    flw fa0, 0(s1)
1:  fneg.s fa0, fa0
    mv t0, s1
    mv t1, s2
    li t2, 2 * TRIPS
2:  flw ft0, 0(t0)
    flw ft1, 0(t1)
    fmadd.s ft1, fa0, ft0, ft1
    fsw ft1, 0(t1)
    addi t0, t0, 4
    addi t1, t1, 4
    addi t2, t2, -1
    bnez t2, 2b
    addi s0, s0, -1
    bnez s0, 1b
    li a0, 0
    li a7, 93
    ecall

    .data
x:  .fill 2 * TRIPS, 4, 0x3f9e0652
y:  .fill 2 * TRIPS, 4, 0x402df854
