// PackF32, PackF16 and PackF16F32, multi-vertices: lay a matrix out as the matmul of the same
// suffix takes its b. T is float for the first, and half for the others.
//
//   Input<Vector<T, ONE_PTR, 8>>          b        depth rows of width elements
//   Output<Vector<T, ONE_PTR, 16, true>>  packed   the panels, one after another
//   unsigned                              bStride  elements from row to row; a multiple of 8 bytes
//   unsigned                              depth    a multiple of the matmul's block depth
//   unsigned                              width    a positive multiple of its block width
//   unsigned                              negate   PackF32 only: if not 0, it stores 0 - b
//
// The matmul's bStride is then depth times the block width. Nothing outside the matrices is read or
// written, and they may share memory elements. Without `negate`, bits are moved unchanged.
//
// A band is the R rows that fill one 64-bit word of a column: 2 in f32 and 4 in f16. Bands are
// dealt out in turn, and transposed in squares of R by R.
//
// Cost: with W the block width, the busiest worker takes
//   14 + ceil(depth / 6R) (14 + (width / W) (2W + 5))
// slots.

#include <poplar/TileConstants.hpp>

#include "../vertex.h"
#include "block.h"

FIELDS B, PACKED, B_STRIDE, DEPTH, WIDTH, NEGATE

#define COLUMN_WORDS 4  // 64-bit words in a column of a block

#define band        m0
#define bands       m1
#define row1        m2  // bytes from the first row of a band to the others
#define row2        m3
#define row3        m4
#define from        m5
#define to          m6
#define panelBytes  m7
#define columns     m8
#define temp        m9

#define LOAD(words, row, square) ld64 words, $from, row, square
#define STORE(words, column)     st64 words, $to, $mzero, (column) * COLUMN_WORDS

.macro SIGN words, negate
  .if \negate
    f32v2sub \words, $azeros, \words
  .else
    fnop
  .endif
.endm

// One band of one panel in f32. The stores of a square overlap the loads of the next.
.macro BAND_4 width, negate
  LOAD($a0:1, $mzero, 0)
  { LOAD($a2:3, $row1, 0); SIGN $a0:1, \negate }
  { add $columns, $columns, -\width; SIGN $a2:3, \negate }
  sort4x32lo $a4:5, $a0:1, $a2:3
  .set .Lsquare, 1
  .rept \width / 2 - 1
    { LOAD($a0:1, $mzero, .Lsquare); sort4x32hi $a6:7, $a0:1, $a2:3 }
    { LOAD($a2:3, $row1, .Lsquare); SIGN $a0:1, \negate }
    { STORE($a4:5, 2 * .Lsquare - 2); SIGN $a2:3, \negate }
    { STORE($a6:7, 2 * .Lsquare - 1); sort4x32lo $a4:5, $a0:1, $a2:3 }
    .set .Lsquare, .Lsquare + 1
  .endr
  { STORE($a4:5, \width - 2); sort4x32hi $a6:7, $a0:1, $a2:3 }
  STORE($a6:7, \width - 1)
.endm

// The same in f16, through the accumulators (manual 3.7.3.3.29).
.macro BAND_2 width, negate
  LOAD($a0:1, $mzero, 0)
  LOAD($a2:3, $row1, 0)
  { LOAD($a0:1, $row2, 0); f16v4istacc $a4:5, $a0:1, $a2:3, TISTACC_P0 }
  LOAD($a2:3, $row3, 0)
  { add $columns, $columns, -\width; f16v4istacc $a6:7, $a0:1, $a2:3, TISTACC_P1 }
  .set .Lsquare, 1
  .rept \width / 4 - 1
    { LOAD($a0:1, $mzero, .Lsquare); f16v4stacc $a4:5, TSTACC_P0 }
    { LOAD($a2:3, $row1, .Lsquare); f16v4stacc $a6:7, TSTACC_P1 }
    { STORE($a4:5, 4 * .Lsquare - 4); f16v4istacc $a4:5, $a0:1, $a2:3, TISTACC_P0 }
    LOAD($a0:1, $row2, .Lsquare)
    LOAD($a2:3, $row3, .Lsquare)
    { STORE($a6:7, 4 * .Lsquare - 3); f16v4istacc $a6:7, $a0:1, $a2:3, TISTACC_P1 }
    STORE($a4:5, 4 * .Lsquare - 2)
    STORE($a6:7, 4 * .Lsquare - 1)
    .set .Lsquare, .Lsquare + 1
  .endr
  f16v4stacc $a4:5, TSTACC_P0
  { STORE($a4:5, \width - 4); f16v4stacc $a4:5, TSTACC_P1 }
  { STORE($a4:5, \width - 3); f16v4istacc $a4:5, $azeros, $azeros, TISTACC_P0 }
  { STORE($a4:5, \width - 2); f16v4istacc $a4:5, $azeros, $azeros, TISTACC_P1 }
  STORE($a4:5, \width - 1)
.endm

// A worker's bands, for elements of `bytes` bytes and blocks `width` wide, and the exit.
.macro PACK bytes, width, negate
  WORKER_ID $band
  ld32 $row1, $mvertex_base, B_STRIDE
  mul $row1, $row1, \bytes
  .if \bytes == 2
    add $row2, $row1, $row1
    add $row3, $row2, $row1
  .endif
  ld32 $bands, $mvertex_base, DEPTH
  mul $panelBytes, $bands, \bytes * \width
  shr $bands, $bands, 3 - \bytes / 2
  bri 3f
1:
  ld32 $from, $mvertex_base, B
  mul $temp, $band, 8 / \bytes
  mul $temp, $temp, $row1
  add $from, $from, $temp
  // The band is word (band mod 4) of each column of block (band / 4).
  ld32 $to, $mvertex_base, PACKED
  andc $temp, $band, COLUMN_WORDS - 1
  mul $temp, $temp, \width - 1
  add $temp, $temp, $band
  shl $temp, $temp, 3
  add $to, $to, $temp
  ld32 $columns, $mvertex_base, WIDTH
2:
  BAND_\bytes \width, \negate
  add $from, $from, \bytes * \width
  add $to, $to, $panelBytes
  brnz $columns, 2b
  add $band, $band, WORKERS
3:
  cmpult $temp, $band, $bands
  brnz $temp, 1b
  exitz $mzero
.endm

VERTEX PackF32
  ld32 $temp, $mvertex_base, NEGATE
  brnz $temp, .Lnegated
  PACK 4, AMP_UNITS, 0
.Lnegated:
  PACK 4, AMP_UNITS, 1
END_VERTEX PackF32

VERTEX PackF16
  PACK 2, AMP_UNITS, 0
END_VERTEX PackF16

VERTEX PackF16F32
  PACK 2, 8, 0
END_VERTEX PackF16F32
