// A worker that never ends.

.globl spin
spin:
  bri spin
