//! What describes a triangular system, apart from its sizes.

use crate::ops::MatMulOptions;

/// Where the triangular matrix stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// `A X = B`, with `B` of shape `[.., n, k]`.
    Left,
    /// `X A = B`, with `B` of shape `[.., k, n]`.
    Right,
}

/// The triangle of a matrix that is used. The other may hold anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// On and below the diagonal.
    Lower,
    /// On and above the diagonal.
    Upper,
}

impl Triangle {
    /// The same elements, in the transposed matrix.
    #[must_use]
    pub const fn transposed(self) -> Self {
        match self {
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
        }
    }
}

/// What is on the diagonal of a triangular matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Diagonal {
    /// The elements that are stored there.
    Stored,
    /// Ones, whatever is stored there.
    Unit,
}

/// Which system to solve, and how.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriangularSolveOptions {
    /// Where `A` stands.
    pub side: Side,
    /// The triangle of `A` that is used.
    pub triangle: Triangle,
    /// Whether the diagonal of `A` is used.
    pub diagonal: Diagonal,
    /// The greatest order that is solved by substitution: at least 1, and 64 by default. The rest
    /// of the work is matrix products.
    pub block_size: usize,
    /// The options of those products. Their `output` has no effect.
    pub matmul: MatMulOptions,
}

impl TriangularSolveOptions {
    /// With the default block size and products.
    pub fn new(side: Side, triangle: Triangle, diagonal: Diagonal) -> Self {
        Self {
            side,
            triangle,
            diagonal,
            block_size: 64,
            matmul: MatMulOptions::default(),
        }
    }
}
