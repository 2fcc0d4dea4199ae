// Swap, a supervisor vertex for tiles 0 and 2: each sends its x to the y of the other.
//
//   Input<Vector<unsigned, ONE_PTR>>   x    WORDS elements
//   Output<Vector<unsigned, ONE_PTR>>  y    WORDS elements
//
// The exchange has no addresses and no handshake. A sender puts one word on the fabric in each cycle,
// and a receiver must point its mux at that sender in just the right cycles. A barrier gives both a
// common start, and the numbers in brackets count the cycles from there. docs/exchange.md has the rules.

#define WORDS       4
#define ALL_TILES   3                   // The zone of `sync` that makes it a barrier.
#define NOBODY      0x640               // The value of a mux that selects no tile.

// A word that tile 0 sends in cycle T is selected by tile 2 in cycle T - 28, and one that tile 2 sends
// is selected by tile 0 in cycle T - 29. Both send in cycle 40, and both lie in direction 1 of the other.
#define SEND        40
#define SELECT_ON_2 (SEND - 28)
#define SELECT_ON_0 (SEND - 29)
// A word is written 52 cycles after it is selected, on a tile with an id below 64.
#define WRITE       52

.text
.supervisor
.globl __runCodelet_Swap
__runCodelet_Swap:
  ld32 $m1, $m0, 0
  ld32 $m2, $m0, 1
  get $m3, $TILE_ID
  put $OUTGOING_BASE, $m1               // Sends read from x.
  put $INCOMING_BASE, $m2               // Words land in y,
  put $INCOMING_DELTA, $mzero           // from its start on.
  brnz $m3, on_tile_2

// An instruction with the count n lasts n + 1 cycles, and `delayxpic` sets the mux in the last of them.
on_tile_0:
  sync ALL_TILES
  delayxpic SELECT_ON_0, 0, 2           // [11] Select tile 2,
  delayxpic WORDS - 1, 0, NOBODY        // [15] for one cycle a word.
  delay SEND - SELECT_ON_0 - WORDS - 2
  send WORDS - 1, 0, 1                  // [40] Send from offset 0, in direction 1.
  delay WRITE - 1                       // Stay until the last word has been written.
  br $lr

on_tile_2:
  sync ALL_TILES
  delayxpic SELECT_ON_2, 0, 0           // [12] Select tile 0.
  delayxpic WORDS - 1, 0, NOBODY        // [16]
  delay SEND - SELECT_ON_2 - WORDS - 2
  send WORDS - 1, 0, 1                  // [40]
  delay WRITE - 1
  br $lr
