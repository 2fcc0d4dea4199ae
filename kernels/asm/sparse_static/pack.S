// StaticPackF32 and StaticPackF16, multi-vertices: put the rows that other tiles need side by side,
// so that each of those tiles can be sent its rows in one piece.
//
//   out[r] := in[rows[r]], for each r < count
//
//   Output<Vector<T, ONE_PTR, 8>>           out     `count` rows
//   Input<Vector<T, ONE_PTR, 8>>            in      rows
//   Input<Vector<unsigned short, ONE_PTR>>  rows    a row may be listed many times
//   unsigned                                count
//   unsigned                                groups  of 8 bytes in a row, 1 to 4095
//
// The rows are dealt out in turn, and their bits are not changed.
//
// Cost: a worker takes about 12 slots, and for each row 8 + 2 groups.

#include "../vertex.h"

FIELDS OUT, IN, ROWS, COUNT, GROUPS

#define out    m0
#define in     m1
#define rows   m2
#define count  m3
#define groups m4
#define bytes  m5
#define row    m6
#define from   m7
#define to     m8
#define more   m9

#define group  a0:1

.macro STATIC_PACK class
VERTEX \class
  WORKER_ID $row
  ld32 $out, $mvertex_base, OUT
  ld32 $in, $mvertex_base, IN
  ld32 $rows, $mvertex_base, ROWS
  ld32 $count, $mvertex_base, COUNT
  ld32 $groups, $mvertex_base, GROUPS
  shl $bytes, $groups, 3
1:
  cmpult $more, $row, $count
  brz $more, 2f
  ldz16 $from, $rows, $mzero, $row
  mul $from, $from, $bytes
  mul $to, $row, $bytes
  REPEAT $groups
  { ld64step $group, $in, $from+=, 1 ; fnop }
  { st64step $group, $out, $to+=, 1 ; fnop }
  END_REPEAT
  add $row, $row, WORKERS
  bri 1b
2:
  exitz $mzero
END_VERTEX \class
.endm

STATIC_PACK StaticPackF32
STATIC_PACK StaticPackF16
