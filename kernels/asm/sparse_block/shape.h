// How a square block of each size and type maps onto the AMP units (manual 3.7.3.3.16 to .19).
#pragma once

#include <poplar/TileConstants.hpp>

#include "../matmul/block.h"
#include "../vertex.h"

// Sets the symbols that the other macros read. A unit holds `depthBytes` of weights, and gives one
// output. Only as many engines as have outputs are on, which shortens the rounds.
.macro SHAPE block, inBytes, outBytes, depthBytes
  .set BLOCK, \block
  .set IN_BYTES, \inBytes
  .set OUT_BYTES, \outBytes
  .set SETS, 1 + ((OUT_BYTES == 2 && BLOCK > 4 && AMP_UNITS == 16) & 1)
  .set SWEEPS, (BLOCK + 8 * SETS - 1) / (8 * SETS)  // loads of weights for a block
  .set OUTPUTS, BLOCK / SWEEPS
  .set ENGINES, OUTPUTS / (2 * SETS)
  .set A_WORDS, (\depthBytes) / 8                   // 64-bit words in a row of inputs
  .set C_WORDS, OUTPUTS * OUT_BYTES / 8             // and in a row of partials
  .set STEPS_PER_A, IN_BYTES / 2
  .set A_STEPS, A_WORDS * STEPS_PER_A               // AMP instructions that take a row of inputs
  .set C_STEPS, ENGINES * STEPS_PER_A               // and that move a row of partials
  .set STEPS_PER_C, C_STEPS / C_WORDS
  .set STEPS, A_STEPS                               // in a round
  .if C_STEPS > STEPS
    .set STEPS, C_STEPS
  .endif
  .set FEWEST_LOOPED, 3 + ((STEPS == 2) & 1)        // rows that the loop of a sweep needs
.endm

// Where a round outlasts its inputs, zeros meet weights that no block loads. These must be finite.
.macro CLEAR_SPARE_WEIGHTS scratch
  .if A_STEPS < STEPS
    setzi \scratch, 1 << 2
    put $CR, \scratch
  .endif
.endm

// Loads the weights of one sweep from $CCCSLOAD. With two sets, pairs of outputs go to each in turn.
.macro LOAD_WEIGHTS
  .set .Loutput, 0
  .rept OUTPUTS
    .set .Lunit, .Loutput
    .if SETS == 2
      .set .Lunit, (.Loutput & 2) * 4 + (.Loutput / 4) * 2 + (.Loutput & 1)
    .endif
    .set .Lweight, 4 * .Lunit
    .rept A_WORDS
      ld64putcs .Lweight
      .set .Lweight, .Lweight + 1
    .endr
    .set .Loutput, .Loutput + 1
  .endr
.endm

// The flags of an AMP instruction of the family F32 or F16V4.
#define AMP_FLAGS(family, phase) (TAMP_##family##_E4_P0 \
  + (phase) * (TAMP_##family##_E4_P1 - TAMP_##family##_E4_P0) \
  + (4 - ENGINES) / 2 * (TAMP_##family##_E2_P0 - TAMP_##family##_E4_P0))

// One AMP instruction. Each operand comes as a pair, and as the half of it that this step takes.
.macro AMP phase, result, resultHalf, input, inputHalf, partials, partialsHalf
  .if IN_BYTES == 4
    f32sisoamp \result, \inputHalf, \partials, AMP_FLAGS(F32, \phase)
  .elseif OUT_BYTES == 4
    f16v4sisoamp \result, \input, \partials, AMP_FLAGS(F16V4, \phase)
  .elseif SETS == 2
    f16v4hihov4amp \result, \input, \partials, AMP_FLAGS(F16V4, \phase)
  .else
    f16v4hihoamp \resultHalf, \input, \partialsHalf, AMP_FLAGS(F16V4, \phase)
  .endif
.endm

// Replaces a `count` below 98298 by the share of worker `id`, if each takes every sixth item.
.macro SIXTHS count, id, scratch
  sub \count, \count, \id
  add \count, \count, WORKERS - 1
  setzi \scratch, 43691  // 2^18 / 6, rounded up
  mul \count, \count, \scratch
  shr \count, \count, 18
.endm
