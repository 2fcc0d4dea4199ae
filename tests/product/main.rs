//! The `ipu` command as users run it, and the files that it makes.

mod asm;
mod disasm;
mod elf;
mod inline;
mod kernels;
mod link;
mod run;
mod workspace;
