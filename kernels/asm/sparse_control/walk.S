// SparseWalk: chooses the next move of the buckets of a dynamic sparse product.
//
// At each distance in x whose flag is set, the buckets visit every distance in y. Then they move on
// in x. Buckets that carry results finally go back to where they began.
//
//   distances  the x, y and z distances, then the flags: bit dx mod 2 of word dx / 2
//   place      what the walk keeps between calls
//   next       one of the moves below
//   xParts     bounds the x distance, and yParts the y distance, so that every walk ends
//   start      1 begins a walk, whatever `place` holds
//   returns    1 if the buckets must go back
//
// Cost: at most 50 slots.
#include "../vertex.h"

FIELDS DISTANCES, PLACE, NEXT, X_PARTS, Y_PARTS, START, RETURNS

#define STOP    0
#define VISIT_Y 1
#define VISIT_X 2
#define PASS_X  3  // no bucket has work at the next distance
#define BACK_Y  4
#define BACK_X  5

// The words of `place`.
#define DX       0
#define DY       1  // moves in y since the last in x
#define DRIFT    2  // all moves in y, modulo yParts
#define HOMEWARD 3

#define distances m0
#define place     m1
#define move      m2
#define dx        m3
#define dy        m4
#define drift     m5
#define homeward  m6
#define bound     m7
#define parts     m8
#define test      m9

// Sets $test to the flag of $dx.
.macro FLAG
  shr $test, $dx, 1
  add $test, $test, 3
  ldz16 $test, $distances, $mzero, $test
  and $bound, $dx, 1
  shr $test, $test, $bound
  and $test, $test, 1
.endm

// Branches if a count has reached the last step of an axis.
.macro IF_AT_END count, axis, field, label
  ldz16 $bound, $distances, $mzero, \axis
  ld32 $parts, $mvertex_base, $mzero, \field
  min $bound, $bound, $parts
  add $test, \count, 1
  cmpult $test, $test, $bound
  brz $test, \label
.endm

VERTEX SparseWalk
  ld32 $distances, $mvertex_base, $mzero, DISTANCES
  ld32 $place, $mvertex_base, $mzero, PLACE
  ld32 $test, $mvertex_base, $mzero, START
  brz $test, .Lresume
  .irp register, $dx, $dy, $drift, $homeward
    setzi \register, 0
  .endr
  bri .Lalong_y

.Lresume:
  ld32 $dx, $place, $mzero, DX
  ld32 $dy, $place, $mzero, DY
  ld32 $drift, $place, $mzero, DRIFT
  ld32 $homeward, $place, $mzero, HOMEWARD
  brnz $homeward, .Lback

.Lalong_y:
  FLAG
  brz $test, .Lalong_x
  IF_AT_END $dy, 1, Y_PARTS, .Lalong_x
  setzi $move, VISIT_Y
  add $dy, $dy, 1
  add $drift, $drift, 1
  cmpult $test, $drift, $parts
  mul $drift, $drift, $test
  bri .Lstore

.Lalong_x:
  IF_AT_END $dx, 0, X_PARTS, .Lback
  add $dx, $dx, 1
  setzi $dy, 0
  FLAG
  sub $move, PASS_X, $test
  bri .Lstore

.Lback:
  setzi $homeward, 1
  setzi $move, STOP
  ld32 $test, $mvertex_base, $mzero, RETURNS
  brz $test, .Lstore
  brz $drift, 1f
  setzi $move, BACK_Y
  add $drift, $drift, -1
  bri .Lstore
1:
  brz $dx, .Lstore
  setzi $move, BACK_X
  add $dx, $dx, -1

.Lstore:
  st32 $dx, $place, $mzero, DX
  st32 $dy, $place, $mzero, DY
  st32 $drift, $place, $mzero, DRIFT
  st32 $homeward, $place, $mzero, HOMEWARD
  ld32 $test, $mvertex_base, $mzero, NEXT
  st32 $move, $test, $mzero, 0
  exitz $mzero
END_VERTEX SparseWalk
