// One worker's pass with one load of weights: adds to each row of c the product of a row of a.
//
// A row takes a round of STEPS AMP instructions, in a pipeline three rounds deep (manual 2.10.11).
// Its partials go in with the last C_STEPS of one round, its inputs with the first A_STEPS of the
// next, and its results come out with the first C_STEPS of the third. Bundle t holds step t, loads
// for step t + 1 and stores the result of step t - 2. So where a bundle both loads and stores c,
// the words are an odd number apart, in different banks of interleaved memory.
#pragma once

#include "../pace.h"
#include "shape.h"

#define pointers  m0:1  // packed: a, c to load, c to store
#define strides   m2    // from the last word of a row to the next row: of a, then of c

// Selectors of the pace instructions, for the fields of $strides.
#define NEXT_WORD   0
#define NEXT_A_ROW  1
#define NEXT_C_ROW  2
#define STAY        3

#define STORE_LAG   (2 * STEPS + 2)                // bundles from the first round to the first store
#define LOOP_START  (STORE_LAG + 1 - STEPS_PER_C)  // from here on, every round is alike

// Whether `step` is one of the first `count` in the round of a row.
#define WITHIN(step, count) ((step) >= 0 && (step) < .Lrows * STEPS && (step) % STEPS < (count))
#define PARTIAL_STEP(t)     ((t) - (STEPS - C_STEPS))

// Sets `selector` to what moves a pointer on from `step`, when its next use is `ahead` steps later.
// It stays on the last word, so nothing is read beyond the worker's rows.
.macro MOVE_ON selector, step, ahead, stepsPerWord, stepsPerRow, nextRow
  .if (\step + \ahead) % \stepsPerWord != 0
    .set \selector, STAY
  .elseif \step % STEPS + \ahead < \stepsPerRow
    .set \selector, NEXT_WORD
  .elseif \step / STEPS + 1 < .Lrows
    .set \selector, \nextRow
  .else
    .set \selector, STAY
  .endif
.endm

// Works out what bundle .Lt does. While the pipeline fills and drains, f32 skips its odd steps,
// which move no partials.
.macro PLAN_BUNDLE
  .set .Lhas_input, WITHIN(.Lt - STEPS, A_STEPS)
  .set .Lhas_partials, WITHIN(PARTIAL_STEP(.Lt), C_STEPS) && .Lt % STEPS_PER_A == 0
  .set .Lhas_result, WITHIN(.Lt - 2 * STEPS, C_STEPS) && .Lt % STEPS_PER_A == 0
  .set .Lin_round, WITHIN(.Lt - STEPS, STEPS)
  .set .La_step, .Lt + 1 - STEPS
  .set .Lc_step, PARTIAL_STEP(.Lt + 1) + ((IN_BYTES == 4 && .Lt < STEPS) & 1)
  .set .Lout_step, .Lt - STORE_LAG
  .set .Lload_a, WITHIN(.La_step, A_STEPS)
  .set .Lload_c, WITHIN(.Lc_step, C_STEPS) && .Lc_step % STEPS_PER_C == 0
  .set .Lstore, WITHIN(.Lout_step, C_STEPS) && .Lout_step % STEPS_PER_C == 0
  .set .La_move, STAY
  .if .Lload_a
    MOVE_ON .La_move, .La_step, 1, STEPS_PER_A, A_STEPS, NEXT_A_ROW
  .endif
  .if .Lload_c
    MOVE_ON .Lc_move, .Lc_step, STEPS_PER_C, STEPS_PER_C, C_STEPS, NEXT_C_ROW
  .endif
  .if .Lstore
    MOVE_ON .Lout_move, .Lout_step, STEPS_PER_C, STEPS_PER_C, C_STEPS, NEXT_C_ROW
  .endif
.endm

// Bundle .Lt, given the registers of its parity. Zeros go in where the pipeline has nothing.
.macro EMIT_BUNDLE result, resultHalf, inputHalf, partialsHalf
  .if .Lin_round || .Lhas_partials || .Lhas_result
    {
      MOVE_WORDS \result, $pointers, $strides, STAY
    .if .Lhas_input && .Lhas_partials
      AMP (.Lt % STEPS), \result, \resultHalf, $a0:1, \inputHalf, $a2:3, \partialsHalf
    .elseif .Lhas_input
      AMP (.Lt % STEPS), \result, \resultHalf, $a0:1, \inputHalf, $azeros, $azero
    .elseif .Lhas_partials
      AMP (.Lt % STEPS), \result, \resultHalf, $azeros, $azero, $a2:3, \partialsHalf
    .else
      AMP (.Lt % STEPS), \result, \resultHalf, $azeros, $azero, $azeros, $azero
    .endif
    }
  .elseif .Lload_a || .Lload_c || .Lstore
    MOVE_WORDS \result, $pointers, $strides, STAY
  .endif
.endm

// Emits the bundles up to number `end`.
.macro BUNDLES_TO end
  .rept (\end) - .Lt
    PLAN_BUNDLE
    .if .Lt & 1
      EMIT_BUNDLE $a6:7, $a5, $a1, $a3
    .else
      EMIT_BUNDLE $a4:5, $a4, $a0, $a2
    .endif
    .set .Lt, .Lt + 1
  .endr
.endm

// A pass over `rows` rows. With FEWEST_LOOPED rows, it takes `more` besides. The accumulators must
// hold no signalling NaN or infinity, and are left so.
.macro SWEEP_ROWS rows, more
  .set .Lrows, \rows
  .set .Lt, -2
  .if .Lrows == FEWEST_LOOPED
    BUNDLES_TO LOOP_START
    .set .Lrows, .Lrows + 1  // the body is the round that one more row adds
    REPEAT \more
      BUNDLES_TO (LOOP_START + STEPS)
    END_REPEAT
    .set .Lrows, .Lrows - 1
    .set .Lt, LOOP_START
  .endif
  BUNDLES_TO (STORE_LAG + .Lrows * STEPS)
.endm
