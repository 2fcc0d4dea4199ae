// Stores the low half of $a0 at $m0, and keeps the other half of that word. Changes $m0 to $m2.

#define to     m0
#define value  m1
#define other  m2

#define NAME __st16f

.section .text.NAME, "ax"
.globl NAME
.type NAME, @function
NAME:
    mov        $value, $a0
    and        $other, $to, 2
    brnz       $other, .Lupper
    ldz16      $other, $to, $mzero, 1
    sort4x16lo $value, $value, $other
    st32       $value, $to, $mzero, 0
    br         $lr
.Lupper:
    add        $to, $to, -2
    ldz16      $other, $to, $mzero, 0
    sort4x16lo $value, $other, $value
    st32       $value, $to, $mzero, 0
    br         $lr
.size NAME, . - NAME
