// LuPanel, a supervisor vertex: factors up to 16 columns of a tall strip in place.
//
//   InOut<Vector<float, ONE_PTR, 8>>   strip      height rows of stride elements
//   Output<Vector<float, ONE_PTR, 8>>  pivotRow   scratch for stride elements
//   InOut<Vector<unsigned, ONE_PTR>>   order      a label for each row, which moves with it
//   Output<Vector<unsigned, ONE_PTR>>  pivots     count rows: those swapped with first, first + 1, ...
//   InOut<unsigned>                    firstZero  lowered to origin + k if pivot k is zero
//   unsigned                           stride     even, at most 1022
//   unsigned                           height     below 32768
//   unsigned                           first      the row and column of the first pivot; even
//   unsigned                           width      columns from `first` to work on; even, at most 16
//   unsigned                           count      pivots: 1 to min(width, height - first)
//   unsigned                           origin
//   unsigned                           pivoting   if 0, every pivot is the diagonal element
//
// The pivot is the first element of the greatest magnitude on or below the diagonal, or a NaN. Whole
// rows of the strip are swapped. A pivot that is zero or denormal gives multipliers of zero.
// elem(*strip) != elem(*pivotRow). Nothing outside the fields is read.
//
// A pivot takes two launches. In the first, the workers agree on the row and swap their own pairs of
// columns. In the second, each eliminates in its own run of rows, and finds its candidate for the
// next pivot on the way.
//
// Cost: a row below a pivot takes its worker 10 + 2p slots, where p whole pairs of the panel lie
// right of the pivot, or 2 less if it divides a zero. The search for the first pivot takes 6 slots
// a row, and each pivot about 140 + 7 ceil(stride / 12) besides its rows.

#include "../deal.h"

FIELDS STRIP, PIVOT_ROW, ORDER, PIVOTS, FIRST_ZERO, STRIDE, HEIGHT, FIRST, WIDTH, COUNT, ORIGIN, PIVOTING

// What the supervisor shares with the workers, on its stack. Each worker has a key and a row.
FIELDS STEP_STATE, STEP_PIVOT, STEP_KEYS
#define STEP_ROWS  (STEP_KEYS + WORKERS)
#define STEP_BYTES (4 * (STEP_ROWS + WORKERS))

#define INFINITY   0x7f800000  // also the mask of the exponent

#define state     m0
#define k         m1
#define left      m2
#define entry     m3
#define divisor   m4  // the address of the pivot in pivotRow
#define infinity  m5
#define temp      m6

VERTEX LuPanel, supervisor
  ld32 $k, $state, FIRST
  ld32 $left, $state, COUNT
  ld32 $divisor, $state, PIVOT_ROW
  add $sp, $sp, -STEP_BYTES
  setzi $entry, .Lsearch
  or $infinity, $mzero, INFINITY
  shl $temp, $k, 2
  st32 $state, $sp, STEP_STATE
  st32 $k, $sp, STEP_PIVOT
  runall $entry, $sp, 0
  add $divisor, $divisor, $temp
.Lpivot:
  setzi $entry, .Lswap
  add $left, $left, -1
  sync SYNC_LOCAL
  st32 $k, $sp, STEP_PIVOT
  runall $entry, $sp, 0
  setzi $entry, .Leliminate
  sync SYNC_LOCAL
  ld32 $temp, $divisor, 0
  and $temp, $temp, $infinity
  brz $temp, .Lzero
.Ldivide:
  add $k, $k, 1
  add $divisor, $divisor, 4
  runall $entry, $sp, 0
  brnz $left, .Lpivot
  sync SYNC_LOCAL
  add $sp, $sp, STEP_BYTES
  br $lr

// Dividing by infinity clears the column, and still passes a NaN on.
.Lzero:
  st32 $infinity, $divisor, 0
  ld32 $temp, $state, ORIGIN
  ld32 $entry, $state, FIRST_ZERO
  add $temp, $temp, $k
  ld32 $infinity, $entry, 0
  cmpult $infinity, $infinity, $temp
  brnz $infinity, .Lreported
  st32 $temp, $entry, 0
.Lreported:
  setzi $entry, .Leliminate
  or $infinity, $mzero, INFINITY
  bri .Ldivide

#undef k
#undef temp

#define pointers  m0:1  // packed: pivotRow, the strip to load, the strip to store
#define strides   m2
#define k         m3
#define fields    m4
#define rows      m5
#define row       m6    // the row that $bits came from
#define bits      m7    // its element in the column being searched
#define key       m8    // those bits without the sign, which order as the magnitudes do
#define bestKey   m9
#define bestRow   m10
#define temp      m11

// Selectors of the pace instructions. 0 moves to the next pair.
#define REWIND    1
#define NEXT_ROW  2

// Deals out the rows from k + below on. Points $m1 at column k of the worker's first, and sets
// $strides to the stride in elements.
.macro TAKE_ROWS below
  ld32 $fields, $mvertex_base, STEP_STATE
  ld32 $k, $mvertex_base, STEP_PIVOT
  ld32 $temp, $fields, HEIGHT
  add $m0, $k, \below
  sub $temp, $temp, $m0
  DEAL $row, $rows, $temp, $key, $bits
  add $row, $row, $m0
  ld32 $strides, $fields, STRIDE
  mul $m1, $row, $strides
  add $m1, $m1, $k
  shl $m1, $m1, 2
  ld32 $temp, $fields, STRIP
  add $m1, $m1, $temp
  add $row, $row, -1
  zero $bits
  zero $bestKey
  zero $bestRow
.endm

// Weighing $bits against the best so far takes five instructions. This emits the next.
.macro WEIGH
  .if .Lweighed == 0
    shl $key, $bits, 1
  .elseif .Lweighed == 1
    cmpult $temp, $bestKey, $key
  .elseif .Lweighed == 2
    movnz $bestKey, $temp, $key
  .elseif .Lweighed == 3
    movnz $bestRow, $temp, $row
  .else
    add $row, $row, 1
  .endif
  .set .Lweighed, .Lweighed + 1
.endm

.macro FINISH_WEIGHING
  .rept 5 - .Lweighed
    { WEIGH; fnop }
  .endr
.endm

.worker
.Lsearch:
  TAKE_ROWS 0
  .set .Lweighed, 0
  REPEAT $rows
  FINISH_WEIGHING
  { ld32step $bits, $mzero, $m1+=, $strides; fnop }
  END_REPEAT
.Lpropose:
  .set .Lweighed, 0
  .rept 4
    WEIGH
  .endr
  WORKER_ID $temp
  shl $temp, $temp, 2
  st32 $bestKey, $mvertex_base, $temp, STEP_KEYS
  st32 $bestRow, $mvertex_base, $temp, STEP_ROWS
  exitz $mzero

#define upper  m0
#define lower  m1
#define bytes  m2
#define at     m5
#define copy   m7

.Lswap:
  ld32 $fields, $mvertex_base, STEP_STATE
  ld32 $k, $mvertex_base, STEP_PIVOT
  ld32 $temp, $fields, PIVOTING
  mov $bestRow, $k
  brz $temp, .Lchosen
  zero $bestKey
  .irp worker, 0, 1, 2, 3, 4, 5
    ld32 $key, $mvertex_base, STEP_KEYS + \worker
    ld32 $row, $mvertex_base, STEP_ROWS + \worker
    cmpult $temp, $bestKey, $key
    movnz $bestKey, $temp, $key
    movnz $bestRow, $temp, $row
  .endr
.Lchosen:
  ld32 $bytes, $fields, STRIDE
  ld32 $temp, $fields, STRIP
  ld32 $copy, $fields, PIVOT_ROW
  shl $bytes, $bytes, 2
  mul $upper, $k, $bytes
  mul $lower, $bestRow, $bytes
  add $upper, $upper, $temp
  add $lower, $lower, $temp
  WORKER_ID $key
  shl $at, $key, 3
  bri .Lmore_pairs
.Lswap_pair:
  ld64 $a0:1, $upper, $at, 0
  ld64 $a2:3, $lower, $at, 0
  st64 $a0:1, $lower, $at, 0
  st64 $a2:3, $upper, $at, 0
  st64step $a2:3, $copy, $at+=, WORKERS
.Lmore_pairs:
  cmpult $temp, $at, $bytes
  brnz $temp, .Lswap_pair

  // Worker 0 keeps the records.
  brnz $key, .Lswapped
  ld32 $temp, $fields, ORDER
  ld32 $upper, $temp, $k
  ld32 $lower, $temp, $bestRow
  stm32 $upper, $temp, $bestRow
  stm32 $lower, $temp, $k
  ld32 $temp, $fields, FIRST
  sub $k, $k, $temp
  ld32 $temp, $fields, PIVOTS
  stm32 $bestRow, $temp, $k
.Lswapped:
  exitz $mzero

#define aboves   a0:1  // a pair of the pivot row, and then its product with the multiplier
#define values   a2:3
#define results  a4:5
#define leads    a6:7  // the pair that holds the pivot's column

// Bundles for pair `index` of a row whose last pair is .Lpairs.
.macro LOAD_PAIR into, index
  ld2x64pace $aboves, \into, $pointers+=, $strides, (((\index) == .Lpairs) & 1) * (REWIND | NEXT_ROW << 2)
.endm

.macro STORE_PAIR from, index
  st64pace \from, $pointers+=, $strides, (((\index) == .Lpairs) & 1) * NEXT_ROW
.endm

// Loads the pair after `index`, if there is one.
.macro LOAD_AFTER index
  .if (\index) < .Lpairs
    LOAD_PAIR $values, (\index + 1)
  .else
    WEIGH
  .endif
.endm

// The loop over a worker's rows, for a pivot with `pairs` whole pairs to its right. Each row is
// weighed in the idle slots of the next.
.macro ELIMINATE_ROWS pairs, odd, multiplier
  .set .Lpairs, \pairs
  .set .Lweighed, 0
.Lrows_\pairs\()_\odd:
  REPEAT $rows
  { LOAD_PAIR $leads, 0; fnop }
  .if \odd
    { LOAD_AFTER 0; f32div $a7, $a7, $a1 }
  .else
    { WEIGH; f32div $a6, $a6, $a0 }
    { WEIGH; f32mul $a1, $a6, $a1 }
    { LOAD_AFTER 0; f32sub $a7, $a7, $a1 }
  .endif
  .set .Lpair, 1
  .if \pairs
    { STORE_PAIR $leads, 0; f32v2mul $aboves, \multiplier:B, $aboves }
  .else
    { STORE_PAIR $leads, 0; fnop }
  .endif
  .rept \pairs
    { LOAD_AFTER .Lpair; f32v2sub $results, $values, $aboves }
    .if \odd && .Lpair == 1
      // The other half of $leads is stored, so it can keep the next pivot's column.
      { WEIGH; or $a6, $a4, $azero }
    .endif
    .if .Lpair < \pairs
      { STORE_PAIR $results, .Lpair; f32v2mul $aboves, \multiplier:B, $aboves }
    .else
      { STORE_PAIR $results, .Lpair; fnop }
    .endif
    .set .Lpair, .Lpair + 1
  .endr
  FINISH_WEIGHING
  .if \odd
    { atom $bits, $a6; fnop }
  .else
    { atom $bits, $a7; fnop }
  .endif
  END_REPEAT
  bri .Lpropose
.endm

.Leliminate:
  TAKE_ROWS 1
  ld32 $m0, $fields, PIVOT_ROW
  shl $temp, $k, 2
  add $m0, $m0, $temp
  andc $m0, $m0, 7
  andc $m1, $m1, 7
  tapack $pointers, $m0, $m1, $m1
  // $key = the whole pairs right of the pivot
  ld32 $key, $fields, FIRST
  ld32 $temp, $fields, WIDTH
  add $key, $key, $temp
  sub $key, $key, $k
  add $key, $key, -1
  shr $key, $key, 1
  shr $strides, $strides, 1
  sub $strides, $strides, $key
  shl $strides, $strides, 10
  sub $temp, 0, $key
  and $temp, $temp, 0x3ff
  or $strides, $strides, $temp
  and $k, $k, 1
  add $key, $key, $key
  add $key, $key, $k
  shl $key, $key, 2
  setzi $temp, .Lloops
  add $temp, $temp, $key
  br $temp
.Lloops:
  .irp pairs, 0, 1, 2, 3, 4, 5, 6, 7
    bri .Lrows_\pairs\()_0
    bri .Lrows_\pairs\()_1
  .endr
  .irp pairs, 0, 1, 2, 3, 4, 5, 6, 7
    ELIMINATE_ROWS \pairs, 0, $a6
    ELIMINATE_ROWS \pairs, 1, $a7
  .endr
END_VERTEX LuPanel
