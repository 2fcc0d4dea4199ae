# LU with partial pivoting of the N x N floats in a.bin, in place and row by row. It writes the
# factors to standard output, and then the row that was swapped with each.
# The innermost loop is the seven instructions that gcc -O2 makes of a[i][j] -= l * a[k][j].
    .globl _start
_start:
    li s0, 4 * N            # the bytes of a row
    la s1, a                # row k
    mv s2, s1               # a[k][k]
    la s3, pivots           # the end of the matrix
    mv s4, s3               # pivots[k]
    li s5, 0                # k

column:
    mv t0, s2
    mv t1, s5
    fmv.w.x fa0, zero
    mv t2, s5
1:  flw ft0, 0(t0)
    fabs.s ft0, ft0
    flt.s t3, fa0, ft0
    beqz t3, 2f
    fmv.s fa0, ft0
    mv t2, t1
2:  add t0, t0, s0
    addi t1, t1, 1
    bltu t0, s3, 1b
    sw t2, 0(s4)

    sub t2, t2, s5
    mul t2, t2, s0
    add t2, t2, s1
    mv t0, s1
    add s1, s1, s0
3:  flw ft0, 0(t0)
    flw ft1, 0(t2)
    addi t0, t0, 4
    addi t2, t2, 4
    fsw ft1, -4(t0)
    fsw ft0, -4(t2)
    bne t0, s1, 3b
    beq s1, s3, done

    flw fa0, 0(s2)
    add t2, s2, s0          # a[i][k]
    addi t3, s1, -4         # the last of row k
4:  flw fa1, 0(t2)
    fdiv.s fa1, fa1, fa0
    fsw fa1, 0(t2)
    mv t0, s2
    mv t1, t2
5:  flw ft0, 4(t0)
    flw ft1, 4(t1)
    addi t0, t0, 4
    addi t1, t1, 4
    fnmsub.s ft1, fa1, ft0, ft1
    fsw ft1, 0(t1)
    bne t0, t3, 5b
    add t2, t2, s0
    bltu t2, s3, 4b

    add s2, s2, s0
    addi s2, s2, 4
    addi s4, s4, 4
    addi s5, s5, 1
    j column

done:
    li a0, 1
    la a1, a
    li a2, 4 * N * (N + 1)
    li a7, 64
    ecall
    li a0, 0
    li a7, 93
    ecall

# On pages of their own, since QEMU checks every store to a page that holds code.
    .data
    .balign 4096
a:  .incbin "a.bin"
pivots: .zero 4 * N
