// Conv1x4F16, a supervisor vertex for ipu2 and ipu21: a convolution with four taps, four input
// channels and four output channels, on the SLIC instructions.
//
//   out[p][o] = the sum over t and i of in[p + t][i] * weights[t][o][i]
//
//   Input<Vector<half, ONE_PTR, 8>>   in         positions + 3 groups of 4 channels
//   Input<Vector<half, ONE_PTR, 8>>   weights    4 taps x 4 output channels x 4 input channels
//   Output<Vector<half, ONE_PTR, 8>>  out        positions groups of 4 channels
//   unsigned                          positions  below 32768; may be 0
//
// elem(*in) != elem(*out). It reads 8 bytes past the end of `in`, and computes nothing from them.
// Sums are f32 until they leave. Each worker takes a run of positions. As its pipeline fills it
// discards sums of the last taps alone, which raise the overflow flag if they exceed f16's range.
//
// Cost: at most 242 + 6 ceil(positions / 6) cycles: 64 multiply-accumulates a cycle for each
// further position.

#include <poplar/TileConstants.hpp>

#include "../deal.h"

FIELDS IN, WEIGHTS, OUT, POSITIONS

#define state    m0
#define weights  m1
#define entry    m2

VERTEX Conv1x4F16, supervisor
  ld32 $weights, $state, WEIGHTS
  setzi $entry, .Lworker
  put $CCCSLOAD, $weights
  // A sum enters at engine 3 and leaves from engine 0. Channels 2 and 3 are in the second set.
  .irp engine, 3, 2, 1, 0
    .irp unit, 0, 1, 8, 9
      ld64putcs 4 * (2 * \engine + \unit)
    .endr
  .endr
  runall $entry, $state, 0
  sync SYNC_LOCAL
  br $lr

#define pointers  m0:1
#define in        m2
#define out       m3
#define first     m4
#define count     m5

// Takes one position, and gives the result of the position four before it.
#define SLIC(input) f16v4hihov4slic $a2:3, input, $azeros, TSLIC_F16V4_1x4_W0

.worker
.Lworker:
  ld32 $in, $mvertex_base, POSITIONS
  DEAL $first, $count, $in, $m0, $m1
  brz $count, .Ldone
  { shl $first, $first, 3; setzi $a0, 1 << CSR_W_FP_CLR__ZAACC__SHIFT }
  { ld32 $in, $mvertex_base, IN; uput $FP_CLR, $a0 }
  ld32 $out, $mvertex_base, OUT
  add $in, $in, $first
  add $out, $out, $first
  ld64 $a0:1, $in, $mzero, 0
  { ld64 $a0:1, $in, $mzero, 1; SLIC($a0:1) }
  { ld64 $a0:1, $in, $mzero, 2; SLIC($a0:1) }
  { ld64 $a0:1, $in, $mzero, 3; SLIC($a0:1) }
  { ld64 $a0:1, $in, $mzero, 4; SLIC($a0:1) }
  add $first, $in, 6 * 8
  tapack $pointers, $first, $mzero, $out
  add $count, $count, -2
  brneg $count, .Lone
  { ld64 $a0:1, $in, $mzero, 5; SLIC($a0:1) }
  REPEAT $count
    { ldst64pace $a0:1, $a2:3, $pointers+=, $mzero, 0; SLIC($a0:1) }
  END_REPEAT
  st64pace $a2:3, $pointers+=, $mzero, 0
.Lone:
  SLIC($azeros)
  st64pace $a2:3, $pointers+=, $mzero, 0
.Ldone:
  exitz $mzero
END_VERTEX Conv1x4F16
