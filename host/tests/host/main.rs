//! Graphs as users build and run them. Every device starts with its memory poisoned.

mod elementwise;
mod matmul;
mod reduce;
mod support;
mod views;
