//! Sparse matrices and their products.

mod fixed;
mod patterns;
