// LuOffer and LuEliminate, supervisor vertices: one tile's part in factoring a panel of 16 columns
// with partial pivoting. The tile has a band of the rows, and no row ever moves.
//
//   InOut<Vector<float, ONE_PTR, 8>>  panel   height rows of 16 elements
//   InOut<Vector<float, ONE_PTR, 8>>  left    as many: the panel's multipliers, and zeros elsewhere
//   InOut<Vector<float, ONE_PTR, 8>>  offers  18 words for each band: a row, its key and its tag
//   Output<Vector<float, ONE_PTR, 8>> sent    this band's offer again, since a tile cannot send from a
//                                             memory element while it receives into it
//   InOut<Vector<float, ONE_PTR, 8>>  core    16 rows: those of the pivots
//   InOut<Vector<unsigned, ONE_PTR>>  picks   17 words, which narrow.h describes
//   InOut<Vector<unsigned, ONE_PTR>>  order   the row that LAPACK's swaps would have put in each place
//   InOut<Vector<unsigned, ONE_PTR>>  live    2 + 2 height words, as below
//   unsigned                          band    this tile's, below 256
//   unsigned                          quads   the offers in fours; spare ones have the key -1
//   unsigned                          first   the first row of the band
//   unsigned                          height  at most 1024
//
// LuOffer begins a panel: it clears `left`, and offers the band's best row for the first column.
// The tiles then exchange their offers. LuEliminate takes the best of them as the pivot, eliminates
// in the rows that have not been pivots, and offers the best of those for the next column.
//
// A key is the bits of a magnitude, so a NaN has the greatest. Among equal keys the lowest place
// wins, as in LAPACK. An offer's tag is its place, below 32752, times 65536 plus its band.
//
// `live` starts with the number of rows that have not been pivots. Pair i + 1 holds the ith of
// those, as its place times 65536 plus its bytes from the first row, and then 8 times the index that
// row i has in that list.
//
// Cost: for r live rows and p whole pairs right of the pivot, the busiest worker of LuEliminate
// takes at most 24 + ceil(r / 6) (16 + 3p) slots. The supervisor adds about 470 + 44 quads cycles.

#include "narrow.h"

FIELDS PANEL, LEFT, OFFERS, SENT, CORE, PICKS, ORDER, LIVE, BAND, QUADS, FIRST, HEIGHT

// The supervisor's stack, which the workers share. BESTS has a key and a tag for each, and two spare pairs.
FIELDS STATE, PIVOT_ROW, COLUMN, LOOP, SCAN_START, SCAN_QUADS, BESTS
#define FRAME_BYTES (4 * (BESTS + 16))

#define OFFER_WORDS   (EDGE + 2)
#define SOLVE_SHIFT   8           // a band has 256 bytes of LuSolve's rows
#define NO_PLACE      0x7ff00000  // the tag of a band without live rows
#define LIVE_COUNT    0
#define LIVE_ENTRY    2
#define LIVE_INDEX    3

#define bestKey  m6
#define bestTag  m7

// Of $m1 times four keys from $m0 on, finds the greatest, and the least of the tags that follow it.
// A register can be read 6 cycles after it is written, so this takes four at a time.
.macro BEST words
  st32 $m0, $sp, SCAN_START
  st32 $m1, $sp, SCAN_QUADS
  zero $m6
  zero $m7
.Lmaximum\@:
  .irp index, 2, 3, 4, 5
    ld32 $m\index, $m0, (\index - 2) * \words
  .endr
  add $m0, $m0, 16 * \words
  add $m1, $m1, -1
  max $m6, $m6, $m2
  max $m7, $m7, $m3
  max $m6, $m6, $m4
  max $m7, $m7, $m5
  brnz $m1, .Lmaximum\@
  ld32 $m0, $sp, SCAN_START
  ld32 $m1, $sp, SCAN_QUADS
  max $bestKey, $m6, $m7
  or $bestTag, $mzero, NO_PLACE
.Lfind\@:
  .irp index, 2, 3, 4, 5
    ld32 $m\index, $m0, (\index - 2) * \words
  .endr
  add $m1, $m1, -1
  nop
  .irp index, 2, 3, 4, 5
    cmpeq $m\index, $m\index, $bestKey
  .endr
  .irp index, 2, 3, 4, 5
    brnz $m\index, .Ltie\@_\index
.Ltied\@_\index:
  .endr
  add $m0, $m0, 16 * \words
  brnz $m1, .Lfind\@
  bri .Lfound\@
  .irp index, 2, 3, 4, 5
.Ltie\@_\index:
    ld32 $m\index, $m0, (\index - 2) * \words + 1
    min $bestTag, $bestTag, $m\index
    bri .Ltied\@_\index
  .endr
.Lfound\@:
.endm

// Copies a row, or an offer, from $m0 to $m1. Overwrites $m2 to $m7.
.macro COPY words
  .irp word, 0, 6, 12
    .irp index, 2, 3, 4, 5, 6, 7
      .if \word + \index - 2 < \words
        ld32 $m\index, $m0, \word + \index - 2
      .endif
    .endr
    .irp index, 2, 3, 4, 5, 6, 7
      .if \word + \index - 2 < \words
        st32 $m\index, $m1, \word + \index - 2
      .endif
    .endr
  .endr
.endm

#define state     m0
#define diagonal  m3  // the row whose place is that of the next pivot
#define chosen    m4
#define done      m5
#define place     m6  // that of the chosen row, until it is swapped

VERTEX LuEliminate, supervisor
  add $sp, $sp, -FRAME_BYTES
  ld32 $m2, $state, OFFERS
  ld32 $m1, $state, QUADS
  st32 $state, $sp, STATE
  add $m0, $m2, 4 * EDGE
  BEST OFFER_WORDS

  ld32 $state, $sp, STATE
  shr $place, $bestTag, 16
  and $m7, $bestTag, 0xff
  ld32 $m2, $state, PICKS
  ld32 $m1, $state, ORDER
  ld32 $m3, $state, OFFERS
  mul $m4, $m7, 4 * OFFER_WORDS
  shl $m7, $m7, SOLVE_SHIFT
  ld32 $done, $m2, PICKS_DONE
  add $m3, $m3, $m4
  ld32 $chosen, $m1, $mzero, $place
  st32 $m3, $sp, PIVOT_ROW
  ld32 $diagonal, $m1, $mzero, $done
  stm32 $chosen, $m1, $done
  stm32 $diagonal, $m1, $place
  add $m1, $done, 1
  and $done, $done, EDGE - 1
  shl $place, $place, 16
  st32 $m1, $m2, PICKS_DONE
  shl $m1, $chosen, 16
  st32 $done, $sp, COLUMN
  or $m7, $m7, $m1
  ld32 $m1, $state, FIRST
  stm32 $m7, $m2, $done
  ld32 $m2, $state, HEIGHT
  ld32 $m7, $state, LIVE
  sub $diagonal, $diagonal, $m1
  sub $chosen, $chosen, $m1
  cmpult $m1, $diagonal, $m2
  cmpult $m2, $chosen, $m2
  brnz $m1, .Lmove
.Lmoved:
  brnz $m2, .Lremove
.Lremoved:
  ld32 $m2, $sp, COLUMN
  ld32 $m1, $state, CORE
  ld32 $m0, $sp, PIVOT_ROW
  setzi $m4, .Lloops
  shl $m3, $m2, ROW_SHIFT
  shl $m2, $m2, 2
  add $m1, $m1, $m3
  add $m4, $m4, $m2
  st32 $m4, $sp, LOOP
  COPY EDGE
  setzi $m1, .Leliminate
  bri .Llaunch

// The row on the diagonal takes the place of the chosen one.
.Lmove:
  shl $m1, $diagonal, 3
  shl $diagonal, $diagonal, ROW_SHIFT
  ld32 $m1, $m7, $m1, LIVE_INDEX
  or $diagonal, $diagonal, $place
  st32 $diagonal, $m7, $m1, LIVE_ENTRY
  bri .Lmoved

// The last of the live rows takes the index of the chosen one.
.Lremove:
  ld32 $m1, $m7, LIVE_COUNT
  shl $chosen, $chosen, 3
  add $m1, $m1, -1
  ld32 $chosen, $m7, $chosen, LIVE_INDEX
  st32 $m1, $m7, LIVE_COUNT
  shl $m1, $m1, 3
  ld32 $m2, $m7, $m1, LIVE_ENTRY
  ldz16 $m1, $m7, $m1, 2 * LIVE_ENTRY
  st32 $m2, $m7, $chosen, LIVE_ENTRY
  shr $m1, $m1, ROW_SHIFT - 3
  st32 $chosen, $m7, $m1, LIVE_INDEX
  bri .Lremoved

  .globl __runCodelet_LuOffer
  .type __runCodelet_LuOffer, @function
__runCodelet_LuOffer:
  add $sp, $sp, -FRAME_BYTES
  setzi $m1, .Lbegin
  st32 $state, $sp, STATE
.Llaunch:
  add $m2, $mzero, -1
  runall $m1, $sp, 0
  st32 $m2, $sp, BESTS + 2 * WORKERS
  st32 $m2, $sp, BESTS + 2 * WORKERS + 2
  add $m0, $sp, 4 * BESTS
  setzi $m1, 2
  sync SYNC_LOCAL
  BEST 2

  ld32 $m2, $sp, STATE
  shl $m0, $bestTag, 16
  shr $bestTag, $bestTag, 16
  ld32 $m3, $m2, BAND
  ld32 $m1, $m2, OFFERS
  ld32 $m2, $m2, PANEL
  shr $m0, $m0, 16
  shl $bestTag, $bestTag, 16
  mul $m4, $m3, 4 * OFFER_WORDS
  add $m0, $m0, $m2
  or $bestTag, $bestTag, $m3
  add $m1, $m1, $m4
  st32 $bestKey, $m1, EDGE
  st32 $bestTag, $m1, EDGE + 1
  COPY EDGE
  ld32 $m2, $sp, STATE
  mov $m0, $m1
  add $sp, $sp, FRAME_BYTES
  ld32 $m1, $m2, SENT
  COPY OFFER_WORDS
  br $lr

#define live   m4
#define rows   m5
#define key    m8
#define tag    m9
#define temp   m10
#define id     m11  // times 8

// Deals the live rows out in turn. Takes 15 slots.
.macro TAKE_ROWS
  WORKER_ID $id
  ld32 $temp, $mvertex_base, STATE
  ld32 $panel, $temp, PANEL
  ld32 $left, $temp, LEFT
  ld32 $live, $temp, LIVE
  ld32 $rows, $live, LIVE_COUNT
  sub $rows, $rows, $id
  add $rows, $rows, WORKERS - 1
  mul $rows, $rows, 21846  // 2^17 / 6, rounded up
  shr $rows, $rows, 17
  shl $id, $id, 3
  add $live, $live, $id
  add $live, $live, 4 * LIVE_ENTRY
.endm

.macro NEXT_ROW
  { ldz16 $at, $live, $mzero, 0                ; fnop }
  { ld32step $tag, $mzero, $live+=, 2 * WORKERS ; fnop }
.endm

// Keys are doubled, so that a lower place can add one to decide a tie.
.macro WEIGH column
  { ld32 $key, $panel, $at, \column  ; fnop }
  { shl $key, $key, 1                ; fnop }
  { cmpult $temp, $tag, $bestTag     ; fnop }
  { add $temp, $temp, $key           ; fnop }
  { cmpult $temp, $bestKey, $temp    ; fnop }
  { movnz $bestKey, $temp, $key      ; fnop }
  { movnz $bestTag, $temp, $tag      ; fnop }
.endm

.worker
.Lbegin:
  TAKE_ROWS
  ld32 $key, $temp, HEIGHT
  shl $key, $key, ROW_SHIFT
  sub $key, $key, $id
  add $key, $key, 8 * (WORKERS - 1)
  mul $key, $key, 21846
  shr $key, $key, 20
  mov $at, $id
  REPEAT $key
  { st64step $azeros, $left, $at+=, WORKERS; fnop }
  END_REPEAT
  zero $bestKey
  or $bestTag, $mzero, NO_PLACE
  REPEAT $rows
  NEXT_ROW
  WEIGH 0
  END_REPEAT
.Lpropose:
  shr $bestKey, $bestKey, 1
  st32 $bestKey, $mvertex_base, $id, BESTS
  st32 $bestTag, $mvertex_base, $id, BESTS + 1
  exitz $mzero

.Leliminate:
  TAKE_ROWS
  ld32 $pivotRow, $mvertex_base, PIVOT_ROW
  ld32 $temp, $mvertex_base, COLUMN
  ld32 $divisor, $pivotRow, $mzero, $temp
  { zero $bestKey                     ; GUARD 0 }
  { or $bestTag, $mzero, NO_PLACE     ; GUARD 1 }
  { ld32 $temp, $mvertex_base, LOOP   ; GUARD 2 }
  { br $temp                          ; GUARD 3 }
.Lloops:
  .irp column, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    bri .Lcolumn_\column
  .endr
  .irp column, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
.Lcolumn_\column:
    REPEAT $rows
    NEXT_ROW
    ELIMINATE_COLUMN \column, 1
    .if \column < EDGE - 1
      WEIGH (\column + 1)
    .endif
    END_REPEAT
    bri .Lpropose
  .endr
END_VERTEX LuEliminate
