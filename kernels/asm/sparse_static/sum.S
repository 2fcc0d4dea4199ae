// StaticSumF32 and StaticSumF16, multi-vertices: add up the partial products of a matrix's bands.
//
//   out[x] := in[0][x] + ... + in[terms - 1][x]
//
//   Output<Vector<T, ONE_PTR, 8>>  out     `groups` groups of 8 bytes
//   Input<Vector<T, ONE_PTR, 8>>   in      `terms` rows as long as `out`
//   unsigned                       terms   1 to 4095
//   unsigned                       groups
//
// The groups are dealt out in turn. Sums are formed in float, and nothing outside `in` is read.
//
// Cost: a worker takes about 12 slots, and for each group 7 + terms.

#include "../vertex.h"

FIELDS OUT, IN, TERMS, GROUPS

#define out    m0
#define in     m1
#define terms  m2
#define groups m3
#define group  m4
#define at     m5
#define more   m6

#define clear  a1
#define result a2:3
#define low    a4:5
#define high   a6:7
#define both   a4:7

// Each of these sums the terms from `at` on into `result`. They start with zeros in `low`.
.macro TERMS_F32
  { rpt $terms, 0 ; mov $high, $azeros }
  { ld64step $low, $in, $at+=, $groups ; f32v4acc $both }
  { cmpult $more, $group, $groups ; f32v4acc $both }
  f32v2gina $result, $azeros, 0
.endm

.macro TERMS_F16
  { rpt $terms, 0 ; fnop }
  { ld64step $low, $in, $at+=, $groups ; f16v4acc $low }
  { cmpult $more, $group, $groups ; f16v4acc $low }
  f16v4gacc $result
.endm

.macro STATIC_SUM class, type
VERTEX \class
  WORKER_ID $group
  ld32 $groups, $mvertex_base, GROUPS
  { cmpult $more, $group, $groups ; setzi $clear, 1 << 3 }
  brz $more, 2f
  ld32 $out, $mvertex_base, OUT
  ld32 $in, $mvertex_base, IN
  ld32 $terms, $mvertex_base, TERMS
  add $out, $out, -8 * WORKERS
  .align 8
1:
  { shl $at, $group, 3 ; mov $low, $azeros }
  { add $group, $group, WORKERS ; uput $FP_CLR, $clear }
  TERMS_\type
  st64 $result, $out, $group
  brnz $more, 1b
2:
  exitz $mzero
END_VERTEX \class
.endm

STATIC_SUM StaticSumF32, F32
STATIC_SUM StaticSumF16, F16
