//! The `ipu` command as users run it, and the files that it makes.

mod accuracy;
mod asm;
mod check;
mod costs;
mod cpp;
mod dap;
mod debug;
mod disasm;
#[cfg(unix)]
mod docs;
mod elf;
mod explain;
mod inline;
mod kernels;
mod link;
mod lints;
mod operations;
mod outputs;
mod package;
mod profile;
mod run;
mod test;
mod tiles;
mod workspace;
