// LargestExponents, a multi-vertex: for each line of doubles, the greatest of exponent[j] - offsets[j].
//
//   Input<Vector<float, ONE_PTR>>  high     the doubles' upper words
//   Input<Vector<int, ONE_PTR>>    offsets  length elements
//   Output<Vector<int, ONE_PTR>>   largest  lines elements
//   unsigned                       lines
//   unsigned                       length   at least 1
//   unsigned                       stride   words from one line to the next
//   unsigned                       step     words from one element of a line to the next
//
// The exponents keep their bias. Zeros and denormals are passed over, and a line that has nothing
// else gives -8192.
//
// Cost: a worker with r lines takes at most 11 + r (13 + 8 length) slots. Worker 0 has ceil(lines / 6).

#include "../vertex.h"

FIELDS HIGH, OFFSETS, LARGEST, LINES, LENGTH, STRIDE, STEP

#define NONE  -8192

#define high      m0
#define offsets   m1
#define step      m2
#define line      m3
#define source    m4
#define left      m5
#define best      m6
#define exponent  m7
#define offset    m8
#define next      m9

VERTEX LargestExponents
  WORKER_ID $line
  ld32 $high, $mvertex_base, HIGH
  ld32 $step, $mvertex_base, STEP
  ld32 $offsets, $mvertex_base, OFFSETS
  bri .Lmore
.Lline:
  ld32 $source, $mvertex_base, STRIDE
  mul $source, $source, $line
  shl $source, $source, 2
  ld32 $left, $mvertex_base, LENGTH
  add $left, $left, -1
  setzi $next, 0
  add $best, $mzero, NONE
.Lelement:
  ld32step $exponent, $high, $source+=, $step
  ld32step $offset, $offsets, $next+=, 1
  shr $exponent, $exponent, 20
  and $exponent, $exponent, 0x7ff
  brz $exponent, .Lzero
  sub $exponent, $exponent, $offset
  max $best, $best, $exponent
.Lzero:
  brnzdec $left, .Lelement
  ld32 $next, $mvertex_base, LARGEST
  stm32 $best, $next, $line
  add $line, $line, WORKERS
.Lmore:
  ld32 $left, $mvertex_base, LINES
  cmpult $left, $line, $left
  brnz $left, .Lline
  exitz $mzero
END_VERTEX LargestExponents
