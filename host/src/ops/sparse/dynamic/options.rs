//! What describes a dynamic sparse product: its sizes, its options and the constraints on its plan.

use super::refusal;
use crate::ops::Partials;
use crate::ops::sparse::PartitionerOptions;
use crate::{Result, Scalar};

/// How much of a sparse matrix is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum NonZeros {
    /// A part of its elements, from 0 to 1.
    Ratio(f64),
    /// A number of elements. A block counts with all of its own.
    Count(usize),
}

/// The type and sizes of `Q[X, Z] = R[X, Y] S[Y, Z]`, where R is sparse.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The type of the operands and results, float or half.
    pub scalar: Scalar,
    /// X: the rows of R, and the outputs of a layer.
    pub rows: usize,
    /// Y: the columns of R, and the inputs of a layer.
    pub columns: usize,
    /// Z: the columns of S.
    pub batch: usize,
    /// The side of R's blocks, or 1. The host's matrix has the shape rounded up to whole blocks.
    pub block: usize,
    /// What the buckets are sized for.
    pub non_zeros: NonZeros,
}

impl Params {
    /// For an element-wise matrix of `[rows, columns]`.
    pub const fn new(
        scalar: Scalar,
        [rows, columns]: [usize; 2],
        batch: usize,
        non_zeros: NonZeros,
    ) -> Self {
        Self {
            scalar,
            rows,
            columns,
            batch,
            block: 1,
            non_zeros,
        }
    }

    /// The same in square blocks. Multiples of 4 run on the AMP units.
    #[must_use]
    pub const fn with_block(self, block: usize) -> Self {
        Self { block, ..self }
    }

    /// The shape of the host's matrix.
    pub(super) fn padded_shape(&self) -> [usize; 2] {
        [self.rows, self.columns].map(|len| len.next_multiple_of(self.block))
    }

    pub(super) fn density(&self) -> f64 {
        let [rows, columns] = self.padded_shape();
        match self.non_zeros {
            NonZeros::Ratio(ratio) => ratio,
            NonZeros::Count(count) => count as f64 / (rows as f64 * columns as f64).max(1.0),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        const MOST: usize = i32::MAX as usize;
        let sizes = [self.rows, self.columns, self.batch, self.block];
        let problem = if !matches!(self.scalar, Scalar::F32 | Scalar::F16) {
            format!("the type must be float or half, not {}", self.scalar)
        } else if self.block == 0 {
            "the block size must be at least 1".into()
        } else if let Some(size) = sizes.iter().find(|&&size| size > MOST) {
            format!("a size is {size}, and must be at most {MOST}")
        } else if (0.0..=1.0).contains(&self.density()) {
            return Ok(());
        } else {
            match self.non_zeros {
                NonZeros::Ratio(ratio) => format!("the density is {ratio}, and must be 0 to 1"),
                NonZeros::Count(count) => {
                    let [rows, columns] = self.padded_shape();
                    format!("a {rows}x{columns} matrix cannot have {count} non-zeros")
                }
            }
        };
        Err(refusal(problem))
    }
}

/// What GradW sends from tile to tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GradWMoves {
    /// The meta-information with the partial sums, which finally return.
    Buckets,
    /// The slices of the two dense operands.
    Operands,
}

/// Choices that are taken out of the planner's hands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Constraints {
    /// The number of parts of X.
    pub x: Option<usize>,
    /// The number of parts of Y.
    pub y: Option<usize>,
    /// The number of parts of Z.
    pub z: Option<usize>,
    /// What GradW moves.
    pub grad_w_moves: Option<GradWMoves>,
    /// Store every value and use dense products. There is then no GradW.
    pub dense: bool,
}

impl Constraints {
    /// Fixes the parts of X, Y and Z.
    pub fn splits([x, y, z]: [usize; 3]) -> Self {
        Self {
            x: Some(x),
            y: Some(y),
            z: Some(z),
            ..Self::default()
        }
    }
}

/// How to plan.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The part of a tile that temporaries may take, above 0 and up to 1; 0.6 by default. It is
    /// doubled until a plan fits.
    pub available_memory: f64,
    /// A bucket's room beyond its share of a uniform pattern; 0.3 by default.
    pub oversize: f64,
    /// Plan for products with the transposed matrix too.
    pub grad_a: bool,
    /// Plan for the gradient of the values too.
    pub grad_w: bool,
    /// The type in which a tile sums blocks of halves. All else is summed in float.
    pub partials: Partials,
    /// Whether element-wise GradA reads the forward meta-information, as it does by default.
    pub shared_buckets: bool,
    /// How overflow is placed.
    pub partitioner: PartitionerOptions,
    /// Fixed choices.
    pub constraints: Constraints,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            available_memory: 0.6,
            oversize: 0.3,
            grad_a: false,
            grad_w: false,
            partials: Partials::Float,
            shared_buckets: true,
            partitioner: PartitionerOptions::default(),
            constraints: Constraints::default(),
        }
    }
}

impl Options {
    pub(super) fn check(&self, tiles: usize) -> Result<()> {
        let (memory, oversize) = (self.available_memory, self.oversize);
        let Constraints { x, y, z, dense, .. } = self.constraints;
        let fixed = ([x, y, z].into_iter().flatten()).fold(1, usize::saturating_mul);
        Err(refusal(if !(memory > 0.0 && memory <= 1.0) {
            format!("the available memory is {memory}, and must be above 0 and at most 1")
        } else if !(oversize.is_finite() && oversize >= 0.0) {
            format!("the oversize proportion is {oversize}, and must be 0 or more")
        } else if fixed == 0 {
            "a dimension cannot be cut into 0 parts".into()
        } else if fixed > tiles {
            format!("the constraints need {fixed} tiles, and the graph has {tiles}")
        } else if dense && self.grad_w {
            "the dense fallback has no GradW pass".into()
        } else {
            return Ok(());
        }))
    }
}

/// Which operands of [`matmul`](super::matmul) are transposed first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Transpose {
    /// The sparse one. This needs [`Options::grad_a`].
    pub lhs: bool,
    /// The dense one.
    pub rhs: bool,
}
