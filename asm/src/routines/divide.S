// Sets $m0 to $m0 / $m1, or with REMAINDER to $m0 % $m1, in either context. Changes $m0 to $m4, and
// with SIGNED also $m5. Dividing by zero gives the quotient 0, as Graphcore's routine does.

#define rest     m0
#define divisor  m1
#define quotient m2
#define place    m3
#define temp     m4
#define sign     m5

// Negates `value` if all bits of `mask` are set. `abs` would turn the least integer into 0.
.macro negate_if value, mask
    xor       \value, \value, \mask
    sub       \value, \value, \mask
.endm

.section .text.NAME, "ax"
.globl NAME
.type NAME, @function
NAME:
#ifdef SIGNED
    shrs      $sign, $rest, 31
    negate_if $rest, $sign
    shrs      $temp, $divisor, 31
    negate_if $divisor, $temp
#ifndef REMAINDER
    xor       $sign, $sign, $temp
#endif
#endif
    setzi     $quotient, 0
    brz       $divisor, .Ldone
    clz       $place, $divisor
    clz       $temp, $rest
    sub       $place, $place, $temp
    brneg     $place, .Ldone
    shl       $divisor, $divisor, $place
.Lbit:
    shl       $quotient, $quotient, 1
    cmpult    $temp, $rest, $divisor
    brnz      $temp, .Lnext
    sub       $rest, $rest, $divisor
    or        $quotient, $quotient, 1
.Lnext:
    shr       $divisor, $divisor, 1
    brnzdec   $place, .Lbit
.Ldone:
#ifndef REMAINDER
    mov       $m0, $quotient
#endif
#ifdef SIGNED
    negate_if $m0, $sign
#endif
    br        $lr
.size NAME, . - NAME
