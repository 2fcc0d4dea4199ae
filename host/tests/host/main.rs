//! Graphs as users build and run them. Every device starts with its memory poisoned.

mod arrays;
mod checked;
mod classes;
mod costs;
mod elementwise;
mod errors;
mod executed;
mod fields;
mod histogram;
mod liveness;
mod lu;
mod matmul;
mod monitor;
mod pinned;
mod programs;
mod qr;
mod reduce;
mod rig;
mod solve;
mod sparse;
mod stacks;
mod support;
mod system;
mod views;
