// HistogramSearch2 and HistogramSearch3, worker vertices: one worker counts keys of W = 2 or 3
// words, and finds the bin of each by bisection.
//
//   Input<Vector<unsigned, SPAN>>      data      W words a key
//   Input<Vector<unsigned, ONE_PTR>>   levels    L keys, in ascending order
//   Output<Vector<unsigned, ONE_PTR>>  counts    L + 1 bins; bin i is levels[i - 1] <= x < levels[i]
//   unsigned                           length    L
//   unsigned                           absolute  all ones to count absolute values, or else 0
//
// A key is a signed integer in ones' complement, with its most significant word first.
//
// Cost: 9 + 2 (L + 1) slots. A key takes 12 + 2 W, and at most ceil(log2(L + 1)) steps. A step
// takes from 8 to 5 W + 6 slots, by how many words it compares and by which way it goes.

#include "../vertex.h"

FIELDS DATA, WORDS, LEVELS, COUNTS, LENGTH, ABSOLUTE

#define key0   m0
#define key1   m1
#define key2   m2
#define next   m3
#define left   m4  // words of data
#define levels m5
#define bin    m6  // the levels before this one are not above the key
#define span   m7  // how many from there on are still in doubt
#define half   m8
#define at     m9
#define word   m10
#define test   m11

// Goes to 4 if this word puts the key below the level, and to 3 if above.
.macro COMPARE less, key, index, words
  ld32 $word, $levels, $at, \index
  \less $test, \key, $word
  brnz $test, 4f
  .if \index + 1 < \words
    cmpeq $test, \key, $word
    brz $test, 3f
  .endif
.endm

.macro SEARCH class, words
VERTEX \class
  ld32 $at, $mvertex_base, COUNTS
  ld32 $span, $mvertex_base, LENGTH
1:
  st32step $mzero, $mzero, $at+=, 1
  brnzdec $span, 1b
  ld32 $next, $mvertex_base, DATA
  ld32 $left, $mvertex_base, WORDS
  ld32 $levels, $mvertex_base, LEVELS
  bri 6f
1:
  ld32step $key0, $mzero, $next+=, 1
  ld32 $word, $mvertex_base, ABSOLUTE
  shrs $test, $key0, 31
  and $test, $test, $word
  xor $key0, $key0, $test
  ld32step $key1, $mzero, $next+=, 1
  xor $key1, $key1, $test
  .if \words == 3
    ld32step $key2, $mzero, $next+=, 1
    xor $key2, $key2, $test
  .endif
  setzi $bin, 0
  ld32 $span, $mvertex_base, LENGTH
  brz $span, 5f
2:
  shr $half, $span, 1
  add $at, $bin, $half
  mul $at, $at, 4 * \words
  COMPARE cmpslt, $key0, 0, \words
  COMPARE cmpult, $key1, 1, \words
  .if \words == 3
    COMPARE cmpult, $key2, 2, \words
  .endif
3:
  add $half, $half, 1
  add $bin, $bin, $half
  sub $half, $span, $half
4:
  mov $span, $half
  brnz $span, 2b
5:
  ld32 $at, $mvertex_base, COUNTS
  ld32 $word, $at, $bin
  add $word, $word, 1
  stm32 $word, $at, $bin
6:
  add $left, $left, -\words
  brpos $left, 1b
  exitz $mzero
END_VERTEX \class
.endm

SEARCH HistogramSearch2, 2
SEARCH HistogramSearch3, 3
