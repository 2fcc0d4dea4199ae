//! Operations on tensors, built on the public API of this crate and on our own assembly kernels.
//!
//! Each takes the graph to extend and the program to append to.
