// One worker's pass over its rows with one block of weights.
//
// A row takes a round of STEPS AMP instructions. The accumulators are a pipeline three rounds deep
// (manual 2.10.11): while the inputs of one row go in, the partials of the next go in too, and the
// results of the one before come out. Bundle t holds AMP step t, loads the operands of step t + 1
// and stores the result of step t - 2. That puts the load and the store of c an odd number of words
// apart, and so in different banks of interleaved memory.
//
// With three rows or more, the first row's results are in memory before the last round, which
// stages them as the partials of the next block. That pass then skips the first round.
//
// The including file defines C_WORDS, the 64-bit words in a row of a panel of c, and what
// matmul.h asks for.
#pragma once

#include "../pace.h"
#include "../vertex.h"

#define pointers  m0:1  // packed: a, c to load, c to store
#define strides   m2
#define loops     m3    // the worker's rows less 3
#define rewind    m10   // bytes from the last word of c that a pass loads to its first row

// Where a pass gets its partials.
#define ZEROS   0  // nowhere: the accumulators are clear, and c is overwritten
#define MEMORY  1
#define STAGED  2  // as MEMORY, but the first row's are in the accumulators already

#define A_WORDS 4  // 64-bit words of a row of a that one block of weights takes

// Selectors of the pace instructions, for the fields of $strides.
#define NEXT_WORD   0
#define NEXT_A_ROW  1
#define NEXT_C_ROW  2
#define STAY        3

#define STEPS_PER_A (STEPS / A_WORDS)
#define STEPS_PER_C (STEPS / C_WORDS)
#define STORE_LAG   (2 * STEPS + 2)  // bundles from a word's step as a partial to its store
#define LOOP_START  (STORE_LAG + 1 - STEPS_PER_C)  // from here on, every round is alike

#define STAGES(step) (.Lrows >= 3 && (step) / STEPS == .Lrows + 1)
#define USES_C(step) ((.Lpartials != ZEROS && (step) < .Lrows * STEPS) || STAGES(step))

// Sets `selector` to what moves a pointer from the word of `step` to that of the step `ahead`
// later. It stays on the last word, so nothing is read beyond the worker's rows.
.macro SELECT selector, step, ahead, stepsPerWord, nextRow
  .if (\step) + \ahead >= .Lrows * STEPS || ((\step) + \ahead) % \stepsPerWord != 0
    .set \selector, STAY
  .elseif ((\step) + \ahead) % STEPS == 0
    .set \selector, \nextRow
  .else
    .set \selector, NEXT_WORD
  .endif
.endm

// Works out what bundle .Lt loads and stores.
.macro PLAN
  .set .La_step, .Lt + 1 - STEPS
  .set .Lc_step, .Lt + 1
  .set .Lout_step, .Lt - STORE_LAG
  .set .Lload_a, .La_step >= 0 && .La_step < .Lrows * STEPS
  .set .Lload_c, USES_C(.Lc_step) && .Lc_step % STEPS_PER_C == 0
  .set .Lstore, .Lout_step >= 0 && .Lout_step % STEPS_PER_C == 0
  .set .La_move, STAY
  .set .Lc_move, STAY
  .if .Lload_a
    SELECT .La_move, .La_step, 1, STEPS_PER_A, NEXT_A_ROW
  .endif
  .if .Lload_c && STAGES(.Lc_step)
    SELECT .Lc_move, (.Lc_step % STEPS), STEPS_PER_C, STEPS_PER_C, STAY
  .elseif .Lload_c
    SELECT .Lc_move, .Lc_step, STEPS_PER_C, STEPS_PER_C, NEXT_C_ROW
  .endif
  .if .Lstore
    SELECT .Lout_move, .Lout_step, STEPS_PER_C, STEPS_PER_C, NEXT_C_ROW
  .endif
.endm

// Bundle .Lt, given the registers of its parity. Zeros go in where the pipeline has no row.
.macro BUNDLE_WITH result, input
  .if .Lt < .Lfirst_step || .Lt >= (.Lrows + 2) * STEPS
    .if .Lstore || .Lt < .Lfirst_step
      MOVE_WORDS \result, $pointers, $strides, STAY
    .endif
  .else
    .set .Lhas_input, .Lt >= STEPS && .Lt < (.Lrows + 1) * STEPS
    .set .Lhas_partials, USES_C(.Lt)
    {
      MOVE_WORDS \result, $pointers, $strides, STAY
    .if .Lhas_input && .Lhas_partials
      AMP (.Lt % STEPS), \result, $a0:1, \input, $a2:3
    .elseif .Lhas_input
      AMP (.Lt % STEPS), \result, $a0:1, \input, $azeros
    .elseif .Lhas_partials
      AMP (.Lt % STEPS), \result, $azeros, $azero, $a2:3
    .else
      AMP (.Lt % STEPS), \result, $azeros, $azero, $azeros
    .endif
    }
  .endif
.endm

// Emits the next `count` bundles.
.macro BUNDLES count
  .rept \count
    PLAN
    .if .Lt & 1
      BUNDLE_WITH $a6:7, $a1
    .else
      BUNDLE_WITH $a4:5, $a0
    .endif
    .set .Lt, .Lt + 1
  .endr
.endm

// A pass over 1 or 2 rows, or over 3 + $loops, and the exit.
.macro SWEEP partials, count
  .set .Lrows, \count
  .set .Lpartials, \partials
  .set .Lfirst_step, STEPS
  .if \partials == MEMORY
    .set .Lfirst_step, 0
  .endif
  .set .Lt, .Lfirst_step - 1
.Lsweep_\partials\()_\count:
  BUNDLES (LOOP_START - .Lt)
  .if \count == 3
    .set .Lrows, 4  // the body is the round that a fourth row adds
    REPEAT $loops
      BUNDLES STEPS
    END_REPEAT
    .set .Lrows, 3
    .set .Lt, LOOP_START
    BUNDLES (3 * STEPS - .Lt)
    .if \partials != ZEROS
      add $m1, $m1, $rewind
    .endif
  .endif
  BUNDLES (STORE_LAG + \count * STEPS - .Lt)
  exitz $mzero
.endm

// Sets `path` to a SWEEP: of the kind `few` for 1 or 2 rows, else of the kind `many`.
.macro CHOOSE_SWEEP path, few, many
  setzi \path, .Lsweep_\many\()_3
  .irp count, 1, 2
    setzi $m0, .Lsweep_\few\()_\count
    cmpeq $m1, $loops, \count - 3
    movnz \path, $m1, $m0
  .endr
.endm
