// Deals items out to the workers in consecutive runs.
#pragma once

#include "vertex.h"

// Of `total` items, fewer than 32768, this worker gets `count`, starting at `first`. Low-numbered
// workers take the remainder. Overwrites `total`, `id` and `extra`. Takes 12 slots.
.macro DEAL first, count, total, id, extra
  WORKER_ID \id
  mul \count, \total, 21846  // 2^17 / 6, rounded up
  shr \count, \count, 17
  mul \first, \count, WORKERS
  sub \total, \total, \first
  mul \first, \count, \id
  cmpult \extra, \id, \total
  add \count, \count, \extra
  min \extra, \id, \total
  add \first, \first, \extra
.endm
