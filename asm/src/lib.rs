//! An assembler, linker and disassembler for the Graphcore IPU tile.
