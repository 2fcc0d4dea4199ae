// Stores 16 bits at $m0, and keeps the other half of that word.
// With FLOAT they are the low half of $a0, and $m0, $m1 and $a1 change. Without, they are the low
// half of $m1, and $m0, $m2 and $m3 change.

#define to    m0
#ifdef FLOAT
#define value a0
#define side  m1
#define word  a1
#define LOAD  ldb16
#else
#define value m1
#define side  m2
#define word  m3
#define LOAD  ldz16
#endif

.section .text.NAME, "ax"
.globl NAME
.type NAME, @function
NAME:
    and        $side, $to, 2
    andc       $to, $to, 3
    brnz       $side, .Lupper
    LOAD       $word, $to, $mzero, 1
    sort4x16lo $word, $value, $word
    st32       $word, $to, $mzero, 0
    br         $lr
.Lupper:
    LOAD       $word, $to, $mzero, 0
    sort4x16lo $word, $word, $value
    st32       $word, $to, $mzero, 0
    br         $lr
.size NAME, . - NAME
