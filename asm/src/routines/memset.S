// Sets $m2 bytes at $m0 to the low byte of $m1, in either context. Changes $m1 to $m5.

#include "byte.h.S"

#define value m1
#define left  m2
#define to    m3
#define word  m4
#define temp  m5

.section .text.NAME, "ax"
.globl NAME
.type NAME, @function
NAME:
    mov        $to, $m0
    and        $value, $value, 255
    shl        $temp, $value, 8
    or         $value, $value, $temp
    sort4x16lo $value, $value, $value
.Lnext:
    brnz       $left, .Lmore
    br         $lr
.Lmore:
    and        $temp, $to, 3
    brnz       $temp, .Lbyte
    shr        $temp, $left, 2
    brz        $temp, .Lbyte
    and        $left, $left, 3
    add        $temp, $temp, -1
.Lword:
    st32step   $value, $mzero, $to+=, 1
    brnzdec    $temp, .Lword
    bri        .Lnext
.Lbyte:
    open_byte  $to, $word, $temp
    and        $temp, $value, 255
    close_byte $to, $word, $temp
    add        $to, $to, 1
    add        $left, $left, -1
    bri        .Lnext
.size NAME, . - NAME
