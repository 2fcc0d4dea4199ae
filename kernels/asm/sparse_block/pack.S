// SparseBlockPackF32 and SparseBlockPackF16, multi-vertices: lay out a dense operand for GradW.
//
//   Input<Vector<T, ONE_PTR, 8>>   in        numZ rows of width elements
//   Output<Vector<T, ONE_PTR, 8>>  out       width * numZ elements, with numZ rounded up to G
//   unsigned                       numZ      0 to 16384
//   unsigned                       width     a multiple of 4, at most 16384
//   unsigned                       inStride  elements from row to row, a multiple of 4
//
// G elements are the 32 bytes of an AMP unit. The rows are cut into slabs of G, the last padded
// with zeros, and a slab lies by columns: in[z][x] goes to out[(z / G * width + x) * G + z % G].
//
// Cost: `SparseBlock::pack_cycles` has the formula.
//
// The matrix is cut into square tiles one 64-bit word wide. In each band of tiles, a worker
// transposes every sixth.

#include "shape.h"

FIELDS IN, OUT, NUM_Z, WIDTH, IN_STRIDE

#define COLUMN_WORDS 4  // of a slab

#define band       m0   // the worker's first tile in this band, of in and of out
#define packed     m1
#define inOffset   m2
#define outOffset  m3
#define tiles      m4   // the worker's, in a band
#define zLeft      m5
#define line1      m6   // words from the first row of a tile to each of the others
#define line2      m7
#define line3      m8
#define bandsLeft  m9   // in this slab, less one
#define slabBytes  m10
#define scratch    m11

// Loads row `number` of a tile, with `aux` beside it. A row that is not `present` keeps its zeros.
.macro LOAD_ROW to, line, number, present, aux:vararg
  .if \number < \present
    { ld64 \to, $band, $inOffset, \line; \aux }
  .else
    { nop; \aux }
  .endif
.endm

#define STORE_COLUMN(skip)  st64step $a4:5, $packed, $outOffset+=, COLUMN_WORDS * (1 + skip)
#define NEXT_TILE           add $inOffset, $inOffset, 8 * WORKERS

.macro TILE_F32 present
  LOAD_ROW $a0:1, $mzero, 0, \present, fnop
  LOAD_ROW $a2:3, $line1, 1, \present, fnop
  { NEXT_TILE; sort4x32lo $a4:5, $a0:1, $a2:3 }
  { STORE_COLUMN(0); sort4x32hi $a4:5, $a0:1, $a2:3 }
  { STORE_COLUMN(2 * (WORKERS - 1)); fnop }
.endm

// The last row shares its registers with the columns, so they are cleared for each tile.
.macro TILE_F16 present
  LOAD_ROW $a0:1, $mzero, 0, \present, fnop
  LOAD_ROW $a2:3, $line1, 1, \present, zero $a4:5
  LOAD_ROW $a6:7, $line2, 2, \present, f16v4istacc $azeros, $a0:1, $a2:3, TISTACC_P0
  LOAD_ROW $a4:5, $line3, 3, \present, fnop
  { NEXT_TILE; f16v4istacc $azeros, $a6:7, $a4:5, TISTACC_P1 }
  { nop; f16v4stacc $a4:5, TSTACC_P0 }
  { STORE_COLUMN(0); f16v4stacc $a4:5, TSTACC_P1 }
  { STORE_COLUMN(0); f16v4istacc $a4:5, $azeros, $azeros, TISTACC_P0 }
  { STORE_COLUMN(0); f16v4istacc $a4:5, $azeros, $azeros, TISTACC_P1 }
  { STORE_COLUMN(4 * (WORKERS - 1)); fnop }
.endm

// A tile has `side` rows and columns.
.macro PACK type, side
VERTEX SparseBlockPack\type
  WORKER_ID $m2
  CLEAR_ACCUMULATORS $a0
  ld32 $tiles, $mvertex_base, WIDTH
  mul $slabBytes, $tiles, 8 * COLUMN_WORDS
  shr $tiles, $tiles, \side / 2
  SIXTHS $tiles, $m2, $scratch
  ld32 $band, $mvertex_base, IN
  mul $scratch, $m2, 8
  add $band, $band, $scratch
  ld32 $packed, $mvertex_base, OUT
  mul $scratch, $m2, 8 * COLUMN_WORDS * \side
  add $packed, $packed, $scratch
  ld32 $line1, $mvertex_base, IN_STRIDE
  shr $line1, $line1, \side / 2
  mul $line2, $line1, 2
  mul $line3, $line1, 3
  ld32 $zLeft, $mvertex_base, NUM_Z
  bri .Lmore_\type
.Lslab_\type:
  setzi $bandsLeft, COLUMN_WORDS - 1
.Lband_\type:
  { setzi $inOffset, 0; zero $a0:1 }
  { setzi $outOffset, 0; zero $a2:3 }
  { nop; zero $a6:7 }
  .irp present, 4, 3, 2, 1, 0
    .if \present <= \side
      .if \present > 0
        cmpslt $scratch, $zLeft, \present
        brnz $scratch, 1f
      .endif
      REPEAT $tiles
        TILE_\type \present
      END_REPEAT
      bri 2f
1:
    .endif
  .endr
2:
  mul $scratch, $line1, 8 * \side
  add $band, $band, $scratch
  add $packed, $packed, 8
  add $zLeft, $zLeft, -\side
  brnzdec $bandsLeft, .Lband_\type
  add $packed, $packed, -8 * COLUMN_WORDS
  add $packed, $packed, $slabBytes
.Lmore_\type:
  cmpslt $scratch, $zLeft, 1
  brz $scratch, .Lslab_\type
  exitz $mzero
END_VERTEX SparseBlockPack\type
.endm

PACK F32, 2
PACK F16, 4
