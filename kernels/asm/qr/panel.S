// QrBegin and QrStep, supervisor vertices: one tile's part in factoring a panel of 16 columns by
// Householder reflections. The tile has a band of the rows, and each vector lies in `height` words.
//
//   InOut<Vector<float, ONE_PTR, 8, true>>   vectors    17 vectors, from the current column on
//   InOut<Vector<float, ONE_PTR, 8>>         x          that column below the diagonal, and zeros
//   InOut<Vector<unsigned, ONE_PTR, 8>>      mask       all ones for a row below the diagonal, else 0
//   InOut<unsigned>                          above      the number of the other rows, which come first
//   InOut<Vector<float, ONE_PTR, 8>>         heads      the diagonal's row in 16 vectors
//   Output<Vector<float, ONE_PTR, 8>>        dots       this band's products of x with those
//   Output<Vector<float, ONE_PTR, 8>>        sent       the same, apart from the other bands' dots
//   unsigned                                 height     a multiple of 8
//   unsigned                                 holdsNext  1 if the next diagonal element is in this band
//
// QrStep has these too:
//
//   Input<Vector<float, ONE_PTR, 16, true>>  sums       the dots of all bands
//   InOut<Vector<float, ONE_PTR, 8>>         v          in pieces of 8 elements
//   unsigned                                 vStride    elements from piece to piece
//   unsigned                                 bands
//   unsigned                                 holds      1 if the diagonal element is in this band
//
// elem(*vectors) != elem(*x). With d the diagonal element, b = -sign(d) norm(d, x) and u = (d - b, x),
// QrStep reflects vectors 1 to 15 by I + u u' / (b (d - b)). It sets v to u / (d - b), and vector 16
// to u / b. After a panel's 16 steps, those last vectors are the rows of a Z for which the product of
// the reflectors is I + V Z. Both vertices then prepare the next column, which for QrBegin is vector 0.
//
// Between two steps, the bands exchange their dots, and all get the heads of the band that holds the
// diagonal. They send `sent`, since a tile cannot send from a memory element while it receives into it.
// A column is not reflected if x is below 2^-40, so the columns should be scaled to 2^40.
// Blocks of 8 rows that are finished are not touched.
//
// Cost: for n pairs of rows from the diagonal's block on, QrStep takes about 120 + bands + 7n slots.

#include "group.h"

FIELDS VECTORS, X, MASK, ABOVE, HEADS, DOTS, SENT, HEIGHT, HOLDS_NEXT, SUMS, V, V_STRIDE, BANDS, HOLDS

// The supervisor's stack. Places in a vector are in bytes.
FIELDS GAIN, HEAD, STATE, NEXT_COLUMN, START, PAIRS, DIAGONAL, NEXT_DIAGONAL, TOTALS
#define EDGE        16
#define FRAME_BYTES (4 * (TOTALS + EDGE))

#define SIGN  0x80000000
#define TINY  0x17800000  // 2^-80

#define state m0

// Leaves the bytes of a vector in $m1, and the first vector in $m2.
.macro MOVE_DIAGONAL
  ld32 $m3, $state, ABOVE
  ld32 $m5, $state, HOLDS_NEXT
  ld32 $m6, $state, MASK
  ld32 $m1, $state, HEIGHT
  ld32 $m2, $state, VECTORS
  add $sp, $sp, -FRAME_BYTES
  ld32 $m4, $m3, 0
  shl $m1, $m1, 2
  add $m5, $m5, $m4
  max $m4, $m4, 1
  st32 $state, $sp, STATE
  st32 $m5, $m3, 0
  shl $m4, $m4, 2
  max $m7, $m5, 1
  add $m4, $m4, -4
  shl $m7, $m7, 2
  st32 $m4, $sp, DIAGONAL
  andc $m4, $m4, 31
  add $m7, $m7, -4
  st32 $m4, $sp, START
  sub $m4, $m1, $m4
  st32 $m7, $sp, NEXT_DIAGONAL
  shr $m4, $m4, 3
  brz $m5, 1f
  st32 $mzero, $m6, $m7, 0
1:
  st32 $m4, $sp, PAIRS
.endm

VERTEX QrBegin, supervisor
  MOVE_DIAGONAL
  st32 $m2, $sp, NEXT_COLUMN
  LAUNCH .Lbegin, $m3
  bri .Lprepare

  .globl __runCodelet_QrStep
  .type __runCodelet_QrStep, @function
__runCodelet_QrStep:
  MOVE_DIAGONAL
  add $m2, $m2, $m1
  st32 $m2, $sp, NEXT_COLUMN
  LAUNCH .Lsum, $m3
  LAUNCH .Lreflect, $m3
.Lprepare:
  LAUNCH .Lmask, $m3
  LAUNCH .Ldots, $m3
  add $sp, $sp, FRAME_BYTES
  br $lr

// A worker keeps these from launch to launch. Workers 0 to 4 have three vectors each, and worker 5 the last.
#define own      m2  // its first vector, from the start on
#define x        m3  // the same for x
#define bytes    m4  // in a vector
#define pairs    m5
#define id       m6
#define fields   m7
#define heads    m8  // from those of its vectors on

#define pointers m0:1
#define start    m0
#define vector   m9
#define count    m10
#define temp     m11

#define xs       a0:1
#define values   a2:3
#define results  a4:5
#define gain     a6
#define head     a7

.macro IDENTIFY
  get $id, $WSR
  { and $id, $id, 7                     ; setzi $a0, 1 << 3 }
  { ld32 $fields, $mvertex_base, STATE  ; uput $FP_CLR, $a0 }
.endm

.worker
.Lsum:
  IDENTIFY
  ld32 $vector, $fields, SUMS
  ld32 $count, $fields, BANDS
  cmpult $temp, $id, 4
  brz $temp, .Lnorm
  shl $temp, $id, 4
  add $count, $count, -1
  ld128step $a0:3, $temp, $vector+=, EDGE / 4
  REPEAT $count
  { ld128step $a0:3, $temp, $vector+=, EDGE / 4 ; f32v4acc $a0:3 }
  END_REPEAT
  f32v4acc $a0:3
  f32v2gina $results, $azeros, 0
  { st64 $results, $mvertex_base, $temp, TOTALS / 2 ; f32v2gina $results, $azeros, 0 }
  st64 $results, $mvertex_base, $temp, TOTALS / 2 + 1
.Lset_up:
  ld32 $start, $mvertex_base, START
  ld32 $bytes, $fields, HEIGHT
  mul $temp, $id, 3 * 4
  mul $own, $bytes, $temp
  ld32 $heads, $fields, HEADS
  add $heads, $heads, $temp
  shl $bytes, $bytes, 2
  ld32 $temp, $mvertex_base, NEXT_COLUMN
  add $own, $own, $temp
  add $own, $own, $start
  ld32 $x, $fields, X
  add $x, $x, $start
  ld32 $pairs, $mvertex_base, PAIRS
  exitz $mzero

.Lbegin:
  IDENTIFY
  bri .Lset_up

// `norm` gets the sign of the diagonal, so that `head` cannot cancel. Worker 5 keeps it.
#define squares   a2
#define diagonal  a3
#define norm      a5

.Lnorm:
  { cmpeq $temp, $id, 4               ; or $a1, $azero, TINY }
  { brnz $temp, .Lset_up              ; zero $squares }
  { ld32 $heads, $fields, HEADS       ; zero $a0 }
  ld32step $diagonal, $mzero, $heads+=, 15
  REPEAT $count
  { ld32step $a0, $mzero, $vector+=, EDGE ; f32add $squares, $squares, $a0 }
  END_REPEAT
  { ld32 $start, $mvertex_base, START ; f32add $squares, $squares, $a0 }
  { ld32 $bytes, $fields, HEIGHT      ; f32cmplt $a1, $squares, $a1 }
  { atom $count, $a1                  ; f32add $diagonal, $diagonal, $azero }  // -0 to +0
  { ld32 $x, $fields, X               ; f32mul $a0, $diagonal, $diagonal }
  { brnz $count, .Lno_tail            ; f32add $squares, $squares, $a0 }
  { ld32 $temp, $fields, HOLDS        ; f32sqrt $norm, $squares }
  { ld32 $vector, $mvertex_base, DIAGONAL ; and $a0, $diagonal, SIGN }
  { mul $own, $bytes, 15 * 4          ; or $norm, $norm, $a0 }
  { shl $bytes, $bytes, 2             ; f32add $head, $diagonal, $norm }
  { brz $temp, 1f                     ; f32sub $norm, $azero, $norm }
  st32 $head, $x, $vector, 0
1:
  { ld32 $temp, $mvertex_base, NEXT_COLUMN ; f32mul $gain, $norm, $head }
  { add $own, $own, $temp             ; f32oox $gain, $gain }
  st64 $a6:7, $mvertex_base, $mzero, GAIN / 2
  add $own, $own, $start
  add $x, $x, $start
  ld32 $pairs, $mvertex_base, PAIRS
  exitz $mzero
.Lno_tail:
  { st64 $azeros, $mvertex_base, $mzero, GAIN / 2 ; zero $a6:7 }
  bri .Lset_up

// A store is three pairs behind the load beside it, and so in the other bank.
.Lreflect:
  cmpeq $temp, $id, 5
  brnz $temp, .Lkeep
  ld64 $a6:7, $mvertex_base, $mzero, GAIN / 2
  mul $temp, $id, 3 * 4
  add $count, $pairs, -3
  .irp next, 1, 2, 3
    ld32 $a0, $heads, \next
    { ld32 $a1, $mvertex_base, $temp, TOTALS + \next  ; f32mul $a0, $a0, $head }
    .if \next == 1
      { mov $vector, $own                             ; f32add $a0, $a0, $a1 }
    .else
      { add $vector, $vector, $bytes                  ; f32add $a0, $a0, $a1 }
    .endif
    { tapack $pointers, $x, $vector, $vector          ; f32mul $a0, $a0, $gain }
    { ld2x64pace $xs, $values, $pointers+=, $mzero, 0 ; uput $TAS, $a0 }
    { ld2x64pace $xs, $values, $pointers+=, $mzero, 0 ; f32v2axpy $results, $xs, $values }
    { ld2x64pace $xs, $values, $pointers+=, $mzero, 0 ; f32v2axpy $results, $xs, $values }
    REPEAT $count
    { ld2xst64pace $a0:3, $results, $pointers+=, $mzero, 0 ; f32v2axpy $results, $xs, $values }
    END_REPEAT
    { st64pace $results, $pointers+=, $mzero, 0       ; f32v2axpy $results, $xs, $values }
    { st64pace $results, $pointers+=, $mzero, 0       ; f32v2axpy $results, $azeros, $azeros }
    st64pace $results, $pointers+=, $mzero, 0
  .endr
  exitz $mzero

#define toV   a7
#define toZ   a6
#define v     m0
#define step  m1  // pairs from the last of a piece of v to the next piece

// One pair of a piece. The stores are those of the pair before the load.
.macro KEEP_PAIR load, stride
  { st64step $results, $own, $vector+=, 1  ; f32v2mul $values, $toV:B, $xs }
  .if \load
    { ld64 $xs, $x, $vector, 0             ; fnop }
    { st64step $values, $mzero, $v+=, \stride ; f32v2mul $results, $toZ:B, $xs }
  .else
    st64step $values, $mzero, $v+=, \stride
  .endif
.endm

.Lkeep:
  ld32 $step, $fields, V_STRIDE
  ld32 $temp, $mvertex_base, START
  mul $temp, $temp, $step
  shr $temp, $temp, 3
  ld32 $v, $fields, V
  add $v, $v, $temp
  shr $step, $step, 1
  add $step, $step, -3
  atom $temp, $head
  brz $temp, 1f
  f32oox $toZ, $norm
  f32oox $toV, $head
1:
  shr $count, $pairs, 2
  ld64 $xs, $x, $mzero, 0
  { zero $vector ; f32v2mul $results, $toZ:B, $xs }
  add $count, $count, -1
  REPEAT $count
  KEEP_PAIR 1, 1
  KEEP_PAIR 1, 1
  KEEP_PAIR 1, 1
  KEEP_PAIR 1, $step
  END_REPEAT
  KEEP_PAIR 1, 1
  KEEP_PAIR 1, 1
  KEEP_PAIR 1, 1
  KEEP_PAIR 0, 1
  exitz $mzero

// Each of four workers takes one pair of every block.
.Lmask:
  cmpult $temp, $id, 4
  brz $temp, .Lexit
  ld32 $temp, $mvertex_base, START
  ld32 $m0, $mvertex_base, NEXT_COLUMN
  ld32 $m1, $fields, MASK
  add $m0, $m0, $temp
  add $m1, $m1, $temp
  shl $vector, $id, 3
  shr $count, $pairs, 2
  REPEAT $count
  { ld64 $xs, $m0, $vector, 0       ; fnop }
  { ld64 $values, $m1, $vector, 0   ; fnop }
  { nop                             ; and64 $xs, $xs, $values }
  { st64step $xs, $x, $vector+=, 4  ; fnop }
  END_REPEAT
.Lexit:
  exitz $mzero

#define dots  m9
#define sent  m7

.Ldots:
  ld32 $dots, $fields, DOTS
  mul $temp, $id, 3 * 4
  add $dots, $dots, $temp
  ld32 $sent, $fields, SENT
  add $sent, $sent, $temp
  ld32 $temp, $mvertex_base, NEXT_DIAGONAL
  ld32 $count, $mvertex_base, START
  sub $temp, $temp, $count
  add $count, $pairs, -1
  tapack $pointers, $x, $own, $mzero
  .irp next, 0, 1, 2
    ld2x64pace $xs, $values, $pointers+=, $mzero, 0
    REPEAT $count
    { ld2x64pace $xs, $values, $pointers+=, $mzero, 0 ; f32v2mac $xs, $values }
    END_REPEAT
    { ld32 $head, $own, $temp, 0                      ; f32v2mac $xs, $values }
    { st32 $head, $heads, \next                       ; f32v2gina $results, $azeros, 0 }
    { add $own, $own, $bytes                          ; f32add $a4, $a4, $a5 }
    st32 $a4, $dots, \next
    st32 $a4, $sent, \next
    .if \next == 0
      cmpeq $id, $id, 5
      brnz $id, .Lexit
    .endif
    .if \next < 2
      tapack $pointers, $x, $own, $mzero
    .endif
  .endr
  exitz $mzero
END_VERTEX QrBegin
