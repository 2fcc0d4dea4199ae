// ReduceNarrow, a multi-vertex: rounds the float results of a reduction to half.
//
//   Input<Vector<float, ONE_PTR>>     in
//   Output<Vector<half, ONE_PTR, 4>>  out
//   unsigned                          count
//
// f32v2tof16 turns an infinity into NaN (manual 2.10.6). Here it stays one, because it can be the
// maximum or the minimum of some halves. Pairs are dealt out in turn.
//
// Cost: a worker takes 14 slots, and 15 for each pair.

#include "../vertex.h"

FIELDS IN, OUT, COUNT

#define in    m0
#define out   m1
#define after m2  // elements after the first of the current pair
#define at    m3  // bytes from $out to the current pair

#define values       a0:1
#define infinite     a2:3  // masks
#define halves       a4
#define tops         a5
#define infinity     a6
#define exponentMask a7  // with the sign, for two halves

VERTEX ReduceNarrow
  WORKER_ID $at
  { ld32 $after, $mvertex_base, COUNT  ; or $infinity, $azero, 0x7f800000 }
  { ld32 $in, $mvertex_base, IN        ; setzi $exponentMask, 0xfc00 }
  { ld32 $out, $mvertex_base, OUT      ; sort4x16lo $exponentMask, $exponentMask, $exponentMask }
  shl $at, $at, 1
  sub $after, $after, $at
  add $after, $after, -1
  shl $at, $at, 1
  add $in, $in, $at
  add $in, $in, $at
  brneg $after, .Ldone

.Lpair:
  { ld32 $a0, $in, 0 ; mov $a1, $azero }
  brz $after, .Lround
  ld32 $a1, $in, 1
.Lround:
  { add $in, $in, 8 * WORKERS ; f32v2absmax $infinite, $values, $values }
  f32v2cmpeq $infinite, $infinity:B, $infinite
  // The top of an infinite float, cut to a half's sign and exponent, is that infinity as a half.
  sort4x16hi $tops, $a0, $a1
  andc64 $values, $values, $infinite
  sort4x16hi $a2, $a2, $a3
  and $tops, $tops, $a2
  and $tops, $tops, $exponentMask
  f32v2tof16 $halves, $values
  { brz $after, .Llast ; or $halves, $halves, $tops }
  st32step $halves, $out, $at+=, WORKERS
  add $after, $after, -2 * WORKERS
  brpos $after, .Lpair
.Ldone:
  exitz $mzero

.Llast:
  ldb16 $tops, $out, $at, 1
  sort4x16lo $halves, $halves, $tops
  st32 $halves, $out, $at, 0
  exitz $mzero
END_VERTEX ReduceNarrow
