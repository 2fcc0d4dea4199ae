// Transposes the blocks of a sub-group, in place or not. Each worker takes every sixth block.
//
// A block is cut into square tiles one 64-bit word wide. Tiles that mirror each other are both
// loaded before either is overwritten. f16 tiles pass through the accumulators (manual 3.7.3.3.20).
#pragma once

#include "bucket.h"

#define blockOffset  m0
#define endOffset    m1
#define source       m6
#define destination  m7

// Row `line` of a tile, which is named by the offset of its first word.
#define LOAD_LINE(to, tile, line)     ld64 to, $source, $blockOffset, tile + line * .Lline_words
#define STORE_LINE(from, tile, line)  st64 from, $destination, $blockOffset, tile + line * .Lline_words

.macro TURN_TILE_F32 tile
  LOAD_LINE($a0:1, \tile, 0)
  LOAD_LINE($a2:3, \tile, 1)
  sort4x32lo $a4:5, $a0:1, $a2:3
  { STORE_LINE($a4:5, \tile, 0); sort4x32hi $a4:5, $a0:1, $a2:3 }
  STORE_LINE($a4:5, \tile, 1)
.endm

.macro SWAP_TILES_F32 upper, lower
  LOAD_LINE($a0:1, \upper, 0)
  LOAD_LINE($a2:3, \upper, 1)
  { LOAD_LINE($a4:5, \lower, 0); sort4x32lo $a6:7, $a0:1, $a2:3 }
  { LOAD_LINE($a0:1, \lower, 1); sort4x32hi $a2:3, $a0:1, $a2:3 }
  { STORE_LINE($a6:7, \lower, 0); sort4x32lo $a6:7, $a4:5, $a0:1 }
  { STORE_LINE($a2:3, \lower, 1); sort4x32hi $a2:3, $a4:5, $a0:1 }
  STORE_LINE($a6:7, \upper, 0)
  STORE_LINE($a2:3, \upper, 1)
.endm

// Loads a tile, and takes in its first two rows. The others are in $a0:3.
.macro START_TILE_F16 tile
  LOAD_LINE($a0:1, \tile, 0)
  LOAD_LINE($a2:3, \tile, 1)
  { LOAD_LINE($a0:1, \tile, 2); f16v4istacc $a4:5, $a0:1, $a2:3, TISTACC_P0 }
  LOAD_LINE($a2:3, \tile, 3)
.endm

// Stores the columns of a tile, the first of which is in $a4:5.
.macro FINISH_TILE_F16 tile
  { STORE_LINE($a4:5, \tile, 0); f16v4stacc $a4:5, TSTACC_P1 }
  { STORE_LINE($a4:5, \tile, 1); f16v4istacc $a4:5, $azeros, $azeros, TISTACC_P0 }
  { STORE_LINE($a4:5, \tile, 2); f16v4istacc $a4:5, $azeros, $azeros, TISTACC_P1 }
  STORE_LINE($a4:5, \tile, 3)
.endm

.macro TURN_TILE_F16 tile
  START_TILE_F16 \tile
  f16v4istacc $a4:5, $a0:1, $a2:3, TISTACC_P1
  f16v4stacc $a4:5, TSTACC_P0
  FINISH_TILE_F16 \tile
.endm

.macro SWAP_TILES_F16 upper, lower
  START_TILE_F16 \upper
  { LOAD_LINE($a0:1, \lower, 0); f16v4istacc $a4:5, $a0:1, $a2:3, TISTACC_P1 }
  { LOAD_LINE($a2:3, \lower, 1); f16v4stacc $a4:5, TSTACC_P0 }
  { STORE_LINE($a4:5, \lower, 0); f16v4stacc $a4:5, TSTACC_P1 }
  { STORE_LINE($a4:5, \lower, 1); f16v4istacc $a4:5, $a0:1, $a2:3, TISTACC_P0 }
  LOAD_LINE($a0:1, \lower, 2)
  LOAD_LINE($a2:3, \lower, 3)
  { STORE_LINE($a4:5, \lower, 2); f16v4istacc $a4:5, $a0:1, $a2:3, TISTACC_P1 }
  { STORE_LINE($a4:5, \lower, 3); f16v4stacc $a4:5, TSTACC_P0 }
  FINISH_TILE_F16 \upper
.endm

// One block of the type F32 or F16.
.macro TRANSPOSE_BLOCK type, bytes
  .set .Lline_words, BLOCK * \bytes / 8
  .set .Ly, 0
  .rept .Lline_words
    .set .Ldiagonal, .Ly * (BLOCK + 1)
    TURN_TILE_\type .Ldiagonal
    .set .Lx, 1
    .rept .Lline_words - 1 - .Ly
      SWAP_TILES_\type (.Ldiagonal + .Lx), (.Ldiagonal + .Lx * BLOCK)
      .set .Lx, .Lx + 1
    .endr
    .set .Ly, .Ly + 1
  .endr
.endm

// A launch, with the frame as its state: from the sub-group's values to $destination. It overwrites
// no other M register than the four above.
.macro TRANSPOSE_BLOCKS bytes
  ld32 $source, $mvertex_base, VALUES
  mul $blockOffset, $workerId, BLOCK * BLOCK * \bytes
  bri 2f
1:
  .if \bytes == 4
    TRANSPOSE_BLOCK F32, 4
  .else
    TRANSPOSE_BLOCK F16, 2
  .endif
  add $blockOffset, $blockOffset, WORKERS * BLOCK * BLOCK * \bytes
2:
  ld32 $endOffset, $mvertex_base, VALUE_BYTES
  cmpult $endOffset, $blockOffset, $endOffset
  brnz $endOffset, 1b
  .if \bytes == 2
    CLEAR_ACCUMULATORS $a0
  .endif
  exitz $mzero
.endm
