//! Targets, registers, instruction encodings and vertex ABI of the Graphcore IPU tile.
