//! Operations on tensors, built on the public API of this crate and on our own assembly kernels.
//!
//! Each takes the graph to extend and the program to append to. For a whole operation on the
//! host's arrays in one call, see [`arrays`].

pub mod accuracy;
pub mod arrays;
mod cast;
mod control;
mod elementwise;
mod fill;
mod histogram;
mod lu;
mod map;
mod matmul;
mod qr;
mod rearrange;
mod reduce;
mod result;
mod solve;
mod source;
pub mod sparse;
pub mod system;
mod tiles;

pub use cast::cast;
pub use control::counted_loop;
pub use elementwise::*;
pub use fill::{fill, scalar, zero};
pub use histogram::{
    HistogramArithmetic, HistogramOptions, Number, NumberForm, NumberHistogram,
    NumberHistogramOptions, changed_bins, histogram, histogram_into, histogram_numbers,
    histogram_update,
};
pub use lu::{Lu, Pivoting, lu, lu_input, permute_rows};
pub use matmul::{
    MatMulOptions, MatMulParams, Partials, PlanningCache, matmul, matmul_add, matmul_grouped,
    matmul_lhs, matmul_rhs, matmul_sub,
};
use qr::check_qr;
pub use qr::{
    Qr, QrApplied, QrMatrices, QrMethod, QrOptions, create_qr_matrices, qr, qr_apply, qr_in_place,
};
pub use rearrange::{duplicate, transpose};
pub use reduce::{Reduction, reduce, reduce_into, reduce_update};
pub use solve::{
    Diagonal, Side, Triangle, TriangularSolveOptions, first_zero_on_diagonal, triangular_mask,
    triangular_solve, triangular_solve_lhs, triangular_solve_matmuls, triangular_solve_rhs,
};
pub use tiles::{Share, on_each_tile};
