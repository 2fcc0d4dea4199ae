// Where the compiler's stack checks branch when they fail, in either context. It never returns.

.section .text.NAME, "ax"
.globl NAME
.type NAME, @function
NAME:
    trap 0
    bri  NAME
.size NAME, . - NAME
