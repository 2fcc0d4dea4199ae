//! Sparse matrices and their products.

mod dynamic;
mod fixed;
mod layer;
mod patterns;
mod plans;
