// Copies bytes at any alignment, in either context.
// With LONG: $m8 bytes from $m0 to $m1. Changes $m0 to $m3 and $m8.
// Without: $m2 bytes from $m1 to $m0, as C's memcpy, or with OVERLAP its memmove. Changes $m1 to $m5.

#include "byte.h.S"

#ifdef LONG
#define from  m0
#define to    m1
#define left  m8
#define word  m2
#define temp  m3
#else
#define from  m1
#define to    m3
#define left  m2
#define word  m4
#define temp  m5
#endif

.section .text.NAME, "ax"
.globl NAME
.type NAME, @function
NAME:
#ifndef LONG
    mov        $to, $m0
#endif
#ifdef OVERLAP
    sub        $temp, $to, $from
    cmpult     $temp, $temp, $left
    brz        $temp, .Lforwards
    add        $to, $to, $left
.Lbackwards:
    add        $to, $to, -1
    add        $left, $left, -1
    open_byte  $to, $word, $temp
    ldz8       $temp, $from, $mzero, $left
    close_byte $to, $word, $temp
    brnz       $left, .Lbackwards
#endif
.Lforwards:
    brnz       $left, .Lmore
    br         $lr
.Lmore:
    or         $temp, $from, $to
    and        $temp, $temp, 3
    brnz       $temp, .Lbyte
    shr        $temp, $left, 2
    brz        $temp, .Lbyte
    and        $left, $left, 3
    add        $temp, $temp, -1
.Lword:
    ld32step   $word, $mzero, $from+=, 1
    st32step   $word, $mzero, $to+=, 1
    brnzdec    $temp, .Lword
    bri        .Lforwards
.Lbyte:
    open_byte  $to, $word, $temp
    ldz8step   $temp, $mzero, $from+=, 1
    close_byte $to, $word, $temp
    add        $to, $to, 1
    add        $left, $left, -1
    bri        .Lforwards
.size NAME, . - NAME
