// Sets $m0 to whether |half(x) - x| < |x| * tolerance, for x in $a0 and the tolerance in $a1.
// Changes $a0 to $a2, and leaves $FP_CTL clear so that an x beyond the range of a half cannot trap.

#define x          a0
#define tolerance  a1
#define error      a2

.section .text.NAME, "ax"
.globl NAME
.type NAME, @function
NAME:
    uput      $FP_CTL, $azero
    f32tof16  $error, $x
    f16tof32  $error, $error
    f32sub    $error, $error, $x
    f32absadd $error, $error, $azero
    f32absadd $x, $x, $azero
    f32mul    $tolerance, $tolerance, $x
    f32cmpgt  $error, $tolerance, $error
    mov       $m0, $error
    and       $m0, $m0, 1
    br        $lr
.size NAME, . - NAME
