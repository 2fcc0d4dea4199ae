# The loop of cases/loops/diverging.S, ROWS times: 11 instructions on an odd state, and 6 on an even one.
    .globl _start
_start:
    li s0, ROWS
    la s1, table
    li s2, 0xb400
    li t0, 1
1:  andi t1, t0, 1
    srli t0, t0, 1
    beqz t1, 2f
    xor t0, t0, s2
    andi t1, t0, 15
    add t1, t1, s1
    lbu t1, 0(t1)
    add t2, t2, t1
    j 3f
2:  xor t2, t2, t0
3:  addi s0, s0, -1
    bnez s0, 1b
    sw t2, 0(s1)
    li a0, 0
    li a7, 93
    ecall

    .data
table: .fill 16, 1, 7
