//! Sparse matrices and their products.

mod buckets;
mod dynamic;
mod fixed;
mod formats;
mod layer;
mod patterns;
mod plans;
