//! The assembler, linker and disassembler, through their public interface.

mod assembler;
mod classes;
mod dialect;
mod dwarf;
mod stack;
