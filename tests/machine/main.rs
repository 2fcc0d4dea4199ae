//! Assembled programs, each run on every engine. Expected values come from the manual, from
//! published hardware counts or from plain Rust.

mod amp;
mod amp_kernels;
mod apart;
mod c600;
mod exchange;
mod faults;
mod fused;
mod harness;
mod instructions;
mod launch;
mod lu;
mod sparse_blocks;
mod sparse_elements;
mod stack;
mod state;
mod table;
mod timing;
