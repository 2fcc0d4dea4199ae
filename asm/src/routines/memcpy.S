// Copies $m8 bytes from $m0 to $m1, at any alignment. Changes $m0 to $m6 and $m8.

#define from   m0
#define to     m1
#define words  m2
#define value  m3
#define shift  m4
#define word   m5
#define old    m6
#define left   m8

#define NAME _Longmemcpy_entry

.section .text.NAME, "ax"
.globl NAME
.type NAME, @function
NAME:
    brnz      $left, .Lmore
    br        $lr
.Lmore:
    or        $words, $from, $to
    and       $words, $words, 3
    brnz      $words, .Lbyte
    shr       $words, $left, 2
    brz       $words, .Lbyte
    and       $left, $left, 3
    add       $words, $words, -1
.Lword:
    ld32step  $value, $mzero, $from+=, 1
    st32step  $value, $mzero, $to+=, 1
    brnzdec   $words, .Lword
    bri       NAME

    // The smallest store is a word, so the bits that differ are flipped in the old one.
.Lbyte:
    ldz8step  $value, $mzero, $from+=, 1
    ldz8      $old, $to, $mzero, 0
    xor       $value, $value, $old
    and       $shift, $to, 3
    sub       $word, $to, $shift
    shl       $shift, $shift, 3
    shl       $value, $value, $shift
    ld32      $old, $word, $mzero, 0
    xor       $value, $value, $old
    st32      $value, $word, $mzero, 0
    add       $to, $to, 1
    add       $left, $left, -1
    bri       NAME
.size NAME, . - NAME
