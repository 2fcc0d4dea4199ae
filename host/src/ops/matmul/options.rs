//! What describes a product: its sizes, its type and its options.

use crate::{Error, Result, Scalar, Tensor};
use ipu_kernels::MatMul;

/// The type in which a product of halves is summed. Floats are always summed in float.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Partials {
    /// Float: 32 multiply-accumulates a cycle on each tile.
    #[default]
    Float,
    /// Half, rounded after every 16 terms: 64 a cycle, or 32 on ipu1.
    Half,
}

/// How to multiply.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MatMulOptions {
    /// The type of the running sums.
    pub partials: Partials,
    /// The type of a new result, float or half. `None` is the type of the operands.
    pub output: Option<Scalar>,
    /// The part of a tile's memory that temporaries may take, above 0 and up to 1; 0.6 by default.
    /// A product that needs more is made in several passes.
    pub available_memory: f64,
}

impl Default for MatMulOptions {
    fn default() -> Self {
        Self {
            partials: Partials::Float,
            output: None,
            available_memory: 0.6,
        }
    }
}

/// The type and sizes of `A[groups, m, k] B[groups, k, n]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MatMulParams {
    /// The type of both operands.
    pub scalar: Scalar,
    /// The number of independent products.
    pub groups: usize,
    /// The rows of A.
    pub m: usize,
    /// The columns of A, and the rows of B.
    pub k: usize,
    /// The columns of B.
    pub n: usize,
}

impl MatMulParams {
    /// From `[groups, m, k, n]`. A plain product has one group.
    pub const fn new(scalar: Scalar, [groups, m, k, n]: [usize; 4]) -> Self {
        Self {
            scalar,
            groups,
            m,
            k,
            n,
        }
    }

    pub(super) fn of(a: &Tensor, b: &Tensor) -> Result<Self> {
        let problem = match (&a.shape()[..], &b.shape()[..]) {
            _ if a.scalar() != b.scalar() => "differ in type",
            (&[groups, m, k], &[b_groups, b_k, n]) => match (groups == b_groups, k == b_k) {
                (true, true) => return Ok(Self::new(a.scalar(), [groups, m, k, n])),
                (false, _) => "differ in the number of groups",
                (_, false) => "differ in the inner size",
            },
            _ => "must both have three axes",
        };
        Err(refusal(format!("{a:?} and {b:?} {problem}")))
    }

    pub(super) const fn sizes(&self) -> [usize; 4] {
        [self.groups, self.m, self.k, self.n]
    }

    pub(super) fn kernel(&self, options: &MatMulOptions) -> Result<MatMul> {
        Ok(
            match (float_or_half("operands", self.scalar)?, options.partials) {
                (Scalar::F32, _) => MatMul::F32,
                (_, Partials::Float) => MatMul::F16F32,
                (_, Partials::Half) => MatMul::F16,
            },
        )
    }
}

pub(super) fn refusal(problem: String) -> Error {
    Error::argument("matmul", problem)
}

pub(super) fn float_or_half(what: &str, scalar: Scalar) -> Result<Scalar> {
    match scalar {
        Scalar::F32 | Scalar::F16 => Ok(scalar),
        _ => Err(refusal(format!(
            "the {what} must be float or half, not {scalar}"
        ))),
    }
}
