// Histogram2DF32, Histogram2DF16 and their Abs forms, worker vertices: one worker counts a list of
// regions.
//
//   Vector<Input<Vector<T, SPAN>>>  data    regions at any addresses; at most 2^24 elements in all
//   Input<Vector<T, SPAN>>          levels  L of them, in ascending order
//   Output<Vector<float, ONE_PTR>>  counts  L + 1 bins; bin i is levels[i - 1] <= x < levels[i]
//
// `counts` first gathers the elements below each level, and then becomes its own differences.
//
// Cost: 19 + 6 L slots, and for each region 29 + max(1, L (P + 1)), with the P of below.h.

#include "below.h"

FIELDS REGIONS, REGION_COUNT, LEVELS, LEVEL_COUNT, COUNTS

#define region m11  // bytes from the start of the list to the current one, from the last down
#define TOTAL  0    // the word of the worker's scratch that counts all elements

.macro REGIONS_2D class, type, absolute
HISTOGRAM_VERTEX \class, worker, \type, \absolute
  PREPARE $region, REGION_COUNT, $levelsLeft, LEVEL_COUNT, $out, COUNTS
  st32 $mzero, $mworker_base, TOTAL
1:
  st32step $azero, $mzero, $out+=, 1
  brnzdec $levelsLeft, 1b
  shl $region, $region, 3
  brz $region, 3f
2:
  add $region, $region, -8
  ld32 $at, $mvertex_base, REGIONS
  ld32 $first, $at, $region, 0
  ld32 $end, $at, $region, 1
  ld32 $at, $mworker_base, TOTAL
  add $at, $at, $end
  st32 $at, $mworker_base, TOTAL
  shl $end, $end, .Ltype
  add $end, $end, $first
  ld32 $nextLevel, $mvertex_base, LEVELS
  ld32 $levelsLeft, $mvertex_base, LEVEL_COUNT
  ld32 $out, $mvertex_base, COUNTS
  add $levelsLeft, $levelsLeft, -1
  CUT_SPAN
  COUNT_LEVELS 1, 1, add=1
  brnz $region, 2b
3:
  ld32 $below, $mworker_base, TOTAL
  { ld32 $levelsLeft, $mvertex_base, LEVEL_COUNT ; f32fromui32 $below, $below }
  { ld32 $out, $mvertex_base, COUNTS             ; zero $a1 }
  st32 $below, $out, $levelsLeft
4:
  ld32 $a0, $out, 0
  f32sub $a2, $a0, $a1
  { st32step $a2, $mzero, $out+=, 1 ; mov $a1, $a0 }
  brnzdec $levelsLeft, 4b
  exitz $mzero
END_VERTEX \class
.endm

FOR_EACH_VARIANT REGIONS_2D, Histogram2D
