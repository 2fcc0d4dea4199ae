// HandOver, a multi-vertex: the workers take turns, and each spins on a shared word until its turn
// comes. In its turn a worker appends its number to a log, whose length is shared too.

#include "../../../../kernels/asm/vertex.h"

FIELDS SHARED, LOG, LAPS
FIELDS TURN, LENGTH

#define shared  m0
#define log     m1
#define laps    m2
#define id      m3
#define next    m4
#define full    m5  // the length at which the log starts again
#define word    m6
#define isEnd   m7

VERTEX HandOver
  ld32 $shared, $mvertex_base, SHARED
  ld32 $log, $mvertex_base, LOG
  ld32 $laps, $mvertex_base, LAPS
  mul $full, $laps, WORKERS
  WORKER_ID $id
  add $next, $id, 1
  cmpeq $isEnd, $next, WORKERS
  movnz $next, $isEnd, $mzero
  bri .Ltest
.Lspin:
  ld32 $word, $shared, TURN
  cmpeq $word, $word, $id
  brz $word, .Lspin
  ld32 $word, $shared, LENGTH
  stm32 $id, $log, $word
  add $word, $word, 1
  cmpeq $isEnd, $word, $full
  movnz $word, $isEnd, $mzero
  st32 $word, $shared, LENGTH
  st32 $next, $shared, TURN
.Ltest:
  brnzdec $laps, .Lspin
  exitz $mzero
END_VERTEX HandOver
