// Stores the low BYTES bytes of $m1, or with FLOAT of $a0, at any address in $m0. Changes $m0 to $m3.

#include "byte.h.S"

#define to    m0
#define value m1
#define word  m2
#define temp  m3

.section .text.NAME, "ax"
.globl NAME
.type NAME, @function
NAME:
#ifdef FLOAT
    mov        $value, $a0
#endif
.rept BYTES
    open_byte  $to, $word, $temp
    and        $temp, $value, 255
    close_byte $to, $word, $temp
#if BYTES > 1
    add        $to, $to, 1
    shr        $value, $value, 8
#endif
.endr
    br         $lr
.size NAME, . - NAME
