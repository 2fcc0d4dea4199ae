// SparseTransposeF32 and SparseTransposeF16, supervisor vertices: s += transpose(R) q, where R is the
// sub-groups with one id in a list of forward buckets. This is GradA on shared buckets. T is float or half.
//
//   Vector<Input<Vector<T, ONE_PTR>>, ONE_PTR>                 r           the values of each bucket
//   Vector<Input<Vector<unsigned short, ONE_PTR>>, SHORT_SPAN> metaInfo    as many buckets, at least 1
//   InOut<Vector<float, ONE_PTR, 8>>                           s           columns of R x numZ, by rows
//   Input<Vector<T, ONE_PTR, 8>>                               q           rows of R x numZ, by rows
//   unsigned                                                   subGroupId  not 0
//   unsigned                                                   zeroInfo    64-bit words of s to clear first
//
// For halves, s is InOut<Vector<float, ONE_PTR, 16, true>>. numZ comes from the meta-information,
// and is even. No row names a column twice. Up to 24 bytes after r and 12 after metaInfo are read but
// not used. Products of halves are rounded to half, and summed in float.
//
// Two rows of R may add to one row of s, so the workers cannot divide the rows as their entries say.
// A sub-group whose rows average more than numZ / 2 + 4 entries takes a launch for each row, and the
// row's entries are dealt in turn. Any other takes one launch, and the columns of s are dealt in runs.
//
// Cost, in slots of a worker for one strip:
//   float   an entry      half   an entry
//     4        7            8       10
//     2        5            4        7
//                           2        5
// A row takes 8 to 14 more. One with a launch of its own takes up to 22, and about 35 for the launch.

#include "../deal.h"
#include "strips.h"

// The loops take $count entries, at least 1 and `step` apart. They start with the first one's offset in
// $offset and the strip of q in $low and $high.
#define left   a0:1
#define right  a2:3
#define pairs  a0:3
#define low    a4:5
#define high   a6:7

.macro ADD_4_FLOATS step
  ld32 $a2, $values, 0
  REPEAT_LONG $count, $scratch
  { ld64 $left, $out, $offset, 0               ; f32v2mul $right, $a2:B, $low }
  { ld32step $a2, $mzero, $values+=, \step     ; f32v2add $left, $left, $right }
  { st64 $left, $out, $offset, 0               ; fnop }
  { ld64 $left, $out, $offset, 1               ; f32v2mul $right, $a2:B, $high }
  { ld32 $a2, $values, 0                       ; f32v2add $left, $left, $right }
  { st64 $left, $out, $offset, 1               ; fnop }
  { ldz16step $offset, $mzero, $meta+=, \step  ; fnop }
  END_REPEAT_LONG $count
.endm

.macro ADD_2_FLOATS step
  REPEAT_LONG $count, $scratch
  { ld32step $a2, $mzero, $values+=, \step     ; fnop }
  { ld64 $left, $out, $offset, 0               ; f32v2mul $right, $a2:B, $low }
  { nop                                        ; f32v2add $left, $left, $right }
  { st64 $left, $out, $offset, 0               ; fnop }
  { ldz16step $offset, $mzero, $meta+=, \step  ; fnop }
  END_REPEAT_LONG $count
.endm

// An entry's offset counts bytes of halves, and is doubled for the floats of s.
#define target     m10
#define previous   m11
#define addresses  m10:11

.macro ADD_2_HALVES step
  REPEAT_LONG $count, $scratch
  { ldb16step $a2, $mzero, $values+=, \step    ; fnop }
  { shl $target, $offset, 1                    ; f16v2mul $a2, $a2, $a4 }
  { ld64 $left, $out, $target, 0               ; f16v2tof32 $right, $a2 }
  { ldz16step $offset, $mzero, $meta+=, \step  ; f32v2add $left, $left, $right }
  { st64 $left, $out, $target, 0               ; fnop }
  END_REPEAT_LONG $count
.endm

.macro ADD_4_HALVES step
  REPEAT_LONG $count, $scratch
  { ldb16step $a2, $mzero, $values+=, \step    ; fnop }
  { shl $target, $offset, 1                    ; f16v4mul $right, $a2:BL, $low }
  { ld128 $pairs, $out, $target, 0             ; f16v4acc $right }
  { ldz16step $offset, $mzero, $meta+=, \step  ; f32v4acc $pairs }
  { nop                                        ; f32v2gina $left, $azeros, 0 }
  { st64 $left, $out, $target, 0               ; f32v2gina $right, $azeros, 0 }
  { st64 $right, $out, $target, 1              ; fnop }
  END_REPEAT_LONG $count
.endm

// An entry's partials shift into the accumulators as the sums of the entry before it shift out. A row
// has at most 4096 such entries, since their offsets have 16 bits, so one rpt does on any chip.
.macro ADD_8_HALVES step
  shl $target, $offset, 1
  ld128 $pairs, $out, $target, 0
  { add $count, $count, -1                     ; f32v2gina $left, $left, 0 }
  { ld128 $pairs, $out, $target, 1             ; f32v2gina $azeros, $right, 0 }
  { ldz16step $offset, $mzero, $meta+=, \step  ; f32v2gina $left, $left, 0 }
  { ldb16step $a0, $mzero, $values+=, \step    ; f32v2gina $right, $right, 0 }
  { mov $previous, $target                     ; f16v4mul $right, $a0:BL, $high }
  { shl $target, $offset, 1                    ; f16v4mul $left, $a0:BL, $low }
  REPEAT $count
  { ld128 $pairs, $out, $target, 0             ; f16v8acc $pairs }
  { ldz16step $offset, $mzero, $meta+=, \step  ; f32v2gina $left, $left, 0 }
  { st64 $left, $out, $previous, 0             ; f32v2gina $right, $right, 0 }
  { st64 $right, $out, $previous, 1            ; fnop }
  { ld128 $pairs, $out, $target, 1             ; fnop }
  { shl $count, $offset, 1                     ; f32v2gina $left, $left, 0 }
  { st64 $left, $out, $previous, 2             ; f32v2gina $right, $right, 0 }
  { ldb16step $a0, $mzero, $values+=, \step    ; fnop }
  { st64 $right, $out, $previous, 3            ; f16v4mul $right, $a0:BL, $high }
  { tapack $addresses, $count, $target, $mzero ; f16v4mul $left, $a0:BL, $low }  // two moves in one
  END_REPEAT
  f16v8acc $pairs
  f32v2gina $left, $azeros, 0
  { st64 $left, $out, $previous, 0             ; f32v2gina $right, $azeros, 0 }
  { st64 $right, $out, $previous, 1            ; f32v2gina $left, $azeros, 0 }
  { st64 $left, $out, $previous, 2             ; f32v2gina $right, $azeros, 0 }
  st64 $right, $out, $previous, 3
.endm

// Loads the strip of q at byte $row, and runs the loop for its type and width.
.macro ADD_ENTRIES size, width, step
.if \size * \width == 4
  ld32 $a4, $in, $row, 0
.else
  ld64 $low, $in, $row, 0
.endif
.if \size * \width == 16
  ld64 $high, $in, $row, 1
.endif
.if \size == 4 && \width == 4
  ADD_4_FLOATS \step
.elseif \size == 4
  ADD_2_FLOATS \step
.elseif \width == 8
  ADD_8_HALVES \step
.elseif \width == 4
  ADD_4_HALVES \step
.else
  ADD_2_HALVES \step
.endif
.endm

// One strip of every row of the sub-group at $share.
.macro ALL_ROWS size, width, step
  ldz16 $meta, $share, GROUP_FIRST_ROW
  ldz16 $rowsLeft, $share, GROUP_LAST_ROW
  ld32 $values, $mvertex_base, STEP_VALUES
  shl $meta, $meta, 1
  add $meta, $meta, $share
  ldz16step $offset, $mzero, $meta+=, 1
.Lrow\@:
  mul $row, $offset, $numZ
  mul $row, $row, \size
  ldz16step $count, $mzero, $meta+=, 1
  ldz16step $offset, $mzero, $meta+=, 1
  brz $count, .Lempty\@
  ADD_ENTRIES \size, \width, \step
.Lempty\@:
  brnzdec $rowsLeft, .Lrow\@
.endm

// One strip of a worker's entries in one row. They are kept in the worker's scratch memory.
FIELDS MINE_META, MINE_VALUES, MINE_ROW

.macro ONE_ROW size, width, step
  ld32 $meta, $mworker_base, MINE_META
  ld32 $values, $mworker_base, MINE_VALUES
  ld32 $row, $mworker_base, MINE_ROW
  mov $count, $share
  ldz16step $offset, $mzero, $meta+=, \step
  ADD_ENTRIES \size, \width, \step
.endm

.macro BY_COLUMNS size
  ld32 $share, $mvertex_base, STEP_GROUP
  ldz16 $numZ, $share, GROUP_NUM_Z
  setzi $offset, 1  // log2 of the columns that are dealt together
.if \size == 2
  and $count, $numZ, 2
  cmpeq $count, $count, 0
  add $offset, $offset, $count
.endif
  shr $count, $numZ, $offset
  DEAL $row, $zLeft, $count, $meta, $scratch
  brz $zLeft, .Lidle\@
  shl $row, $row, $offset
  shl $zLeft, $zLeft, $offset
  CLEAR_ACCUMULATORS $a0
  FIRST_STRIP \size, Q, S, $row
  EACH_STRIP \size, ALL_ROWS, 1
.Lidle\@:
  exitz $mzero
.endm

.macro BY_ENTRIES size
  WORKER_ID $offset
  ld32 $meta, $mvertex_base, STEP_ROW
  ldz16step $row, $mzero, $meta+=, 1
  ldz16step $count, $mzero, $meta+=, 1
  EVERY_SIXTH $share, $count, $offset, $scratch
  brz $share, .Lidle\@
  ld32 $numZ, $mvertex_base, STEP_GROUP
  ld32 $values, $mvertex_base, STEP_ROW_VALUES
  ldz16 $numZ, $numZ, GROUP_NUM_Z
  ldz16step $mzero, $mzero, $meta+=, $offset
  mul $offset, $offset, \size
  add $values, $values, $offset
  mul $row, $row, $numZ
  mul $row, $row, \size
  st32 $meta, $mworker_base, MINE_META
  st32 $values, $mworker_base, MINE_VALUES
  st32 $row, $mworker_base, MINE_ROW
  ld32 $out, $mvertex_base, STEP_STATE
  { ld32 $in, $out, Q  ; setzi $a0, 1 << 3 }
  { ld32 $out, $out, S ; uput $FP_CLR, $a0 }
  mov $zLeft, $numZ
  EACH_STRIP \size, ONE_ROW, WORKERS
.Lidle\@:
  exitz $mzero
.endm

// The supervisor's part for one sub-group. It needs neither $state nor $wanted afterwards.
#define rows  state
#define mean  wanted

.macro CHOOSE_LAUNCHES size
  ldz16 $rows, $group, GROUP_LAST_ROW
  ldz16 $mean, $group, GROUP_NUM_Z
  ldz16 $other, $group, GROUP_VALUES
  ldz16 $launched, $group, GROUP_FIRST_ROW
  add $word, $rows, 1
  shr $mean, $mean, 1
  add $mean, $mean, 4
  shl $launched, $launched, 1
  mul $word, $word, $mean
  add $group, $group, $launched
  cmpult $word, $word, $other
  setzi $launched, .Lby_entries\size
  brnz $word, .Lrow\@
  LAUNCH .Lby_columns\size
  bri .Ldone\@
.Lrow\@:
  ldz16 $word, $group, 1  // the row's entries
  st32 $group, $sp, STEP_ROW
  st32 $groupValues, $sp, STEP_ROW_VALUES
  add $group, $group, 4
  mul $other, $word, \size
  shl $word, $word, 1
  runall $launched, $sp, 0
  add $groupValues, $groupValues, $other
  add $group, $group, $word
  sync SYNC_LOCAL
  brnzdec $rows, .Lrow\@
.Ldone\@:
.endm

.macro SCATTER class, size
VERTEX \class, supervisor
  EACH_BUCKET \size, S, CHOOSE_LAUNCHES, \size
.worker
.Lby_columns\size:
  BY_COLUMNS \size
.Lby_entries\size:
  BY_ENTRIES \size
END_VERTEX \class
.endm

SCATTER SparseTransposeF32, 4
SCATTER SparseTransposeF16, 2
