//! A cycle-accurate emulator of the Graphcore IPU tile.
