// Pass, a supervisor vertex: tile 0 sends its x to the y of tile 2. swap.S explains the instructions.
//
// It has a bug, which loses a word. Run broken.toml, and the message gives the cure.

.text
.supervisor
.globl __runCodelet_Pass
__runCodelet_Pass:
  ld32 $m1, $m0, 0
  ld32 $m2, $m0, 1
  get $m3, $TILE_ID
  put $OUTGOING_BASE, $m1
  put $INCOMING_BASE, $m2
  put $INCOMING_DELTA, $mzero
  brnz $m3, receiver

sender:
  sync 3
  delay 39
  send 3, 0, 1
  br $lr

receiver:
  sync 3
  delayxpic 13, 0, 0
  delayxpic 3, 0, 0x640
  delay 51
  br $lr
