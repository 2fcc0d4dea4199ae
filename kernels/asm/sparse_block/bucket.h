// The meta-information of a bucket, the supervisor's search through it, and the clearing of partials.
//
// A bucket is a list of sub-groups, ended by the id 0. In 16-bit words, a sub-group is:
//
//   header        id, xPartition, yPartition, values, words in all, block rows - 1, GradW entries
//   GradW entries four words each; these vertices deal the blocks out themselves
//   block rows    each: its first row, its blocks - 1, and the first column of each block
//
// Rows and columns count elements. The blocks' values follow one another, each by rows.
#pragma once

#include "shape.h"

FIELDS HEADER_ID, HEADER_X, HEADER_Y, HEADER_VALUES, HEADER_LENGTH, HEADER_ROWS, HEADER_GRAD_W
#define HEADER_BYTES 14
#define GRAD_W_ENTRY_BYTES 8
FIELDS ROW_FIRST, ROW_BLOCKS
#define ROW_BYTES 4

// The supervisor's frame, which is also the state of the workers that it starts for a sub-group.
FIELDS STATE, WANTED, BUCKET, NEXT_HEADER, NEXT_VALUES, ROWS, VALUES, VALUE_BYTES
#define FRAME_BYTES 32

// The supervisor's registers.
#define header    m0
#define values    m1
#define row       m2
#define rowsLeft  m3

// A worker keeps its number for the whole vertex.
#define workerId  m11

// Follows the sub-groups from $header, whose values of `bytes` each are at $values, to the next with
// the WANTED id, or else branches to `none`. Then waits for the workers, describes the sub-group in
// the frame, and sets $row and $rowsLeft, which is one short. Overwrites $m4 to $m6.
.macro FIND_SUB_GROUP bytes, none
  ld32 $m6, $sp, WANTED
1:
  ldz16 $m4, $header, HEADER_ID
  brz $m4, \none
  ldz16 $m5, $header, HEADER_VALUES
  ldz16 $m2, $header, HEADER_LENGTH
  cmpeq $m4, $m4, $m6
  mul $m3, $m5, \bytes
  shl $m2, $m2, 1
  brnz $m4, 2f
  add $values, $values, $m3
  add $header, $header, $m2
  bri 1b
2:
  ldz16 $m6, $header, HEADER_GRAD_W
  sync SYNC_LOCAL
  add $m4, $header, $m2
  add $m5, $values, $m3
  mul $m6, $m6, GRAD_W_ENTRY_BYTES
  add $row, $header, HEADER_BYTES
  st32 $m3, $sp, VALUE_BYTES
  st32 $values, $sp, VALUES
  st32 $m4, $sp, NEXT_HEADER
  st32 $m5, $sp, NEXT_VALUES
  ldz16 $rowsLeft, $header, HEADER_ROWS
  add $row, $row, $m6
  st32 $row, $sp, ROWS
.endm

// Goes on with the search, which starts at the label `find`.
.macro NEXT_SUB_GROUP find
  ld32 $header, $sp, NEXT_HEADER
  ld32 $values, $sp, NEXT_VALUES
  bri \find
.endm

// A worker's first job. Sets $workerId, and clears the accumulators and every sixth word of the
// partials, given the fields of their address and count. Overwrites $m0 to $m2.
.macro START_WORKER partials, count
  WORKER_ID $workerId
  CLEAR_ACCUMULATORS $a0
  ld32 $m0, $mvertex_base, \count
  brz $m0, 1f
  shr $m0, $m0, 3 - OUT_BYTES / 2
  SIXTHS $m0, $workerId, $m1
  ld32 $m1, $mvertex_base, \partials
  shl $m2, $workerId, 3
  REPEAT $m0
    { st64step $azeros, $m1, $m2+=, WORKERS; fnop }
  END_REPEAT
1:
.endm
