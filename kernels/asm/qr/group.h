// How the QR vertices share a vector between the workers.
#pragma once

#include "../vertex.h"

// A vector is whole groups of 12 floats, and worker w owns pair w of each group. So all six have
// the same loop counts, and none writes a word that another uses in the same launch.
#define GROUP_BYTES (8 * WORKERS)

// The words of `step`, in which QrReflector tells QrUpdate how far the factorization is.
FIELDS STEP_FINISHED, STEP_GROUPS

// Runs the six workers from a label, with the supervisor's stack as their state, and waits.
.macro LAUNCH label, scratch
  setzi \scratch, \label
  runall \scratch, $sp, 0
  sync SYNC_LOCAL
.endm

// Combines the six floats at word `at` of `base`, one from each worker, into $a0. The operation
// is add or max. Overwrites $a1 to $a3. Takes 5 slots.
.macro COMBINE operation, base, at
  ld64 $a0:1, \base, $mzero, (\at) / 2
  ld64 $a2:3, \base, $mzero, (\at) / 2 + 1
  { ld64 $a2:3, \base, $mzero, (\at) / 2 + 2 ; f32v2\operation $a0:1, $a0:1, $a2:3 }
  f32v2\operation $a0:1, $a0:1, $a2:3
  f32\operation $a0, $a0, $a1
.endm
