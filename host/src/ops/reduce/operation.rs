//! What a reduction computes, and on which types.

use crate::{Error, Graph, Program, Result, Scalar, Tensor, TileId, f16};

/// How elements are combined. The maxima and the minimum pass over quiet NaNs, as [`f32::max`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// The sum. Its identity is 0.
    Sum,
    /// The sum of the squares. Its identity is 0.
    SumOfSquares,
    /// The greatest. Its identity is minus infinity, or the least integer.
    Max,
    /// The least. Its identity is infinity, or the greatest integer.
    Min,
    /// The greatest absolute value, of floats or halves. Its identity is 0.
    MaxAbs,
}

/// The type in which elements of this type are reduced.
pub(super) fn partial_type(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::F16 => Scalar::F32,
        other => other,
    }
}

impl Reduction {
    /// The `operation` field of the kernels.
    pub(super) fn code(self) -> u32 {
        match self {
            Self::Sum => 0,
            Self::SumOfSquares => 1,
            Self::Max => 2,
            Self::Min => 3,
            Self::MaxAbs => 4,
        }
    }

    /// The reduction that combines partial results of this one.
    pub(super) fn of_partials(self) -> Self {
        match self {
            Self::SumOfSquares => Self::Sum,
            Self::MaxAbs => Self::Max,
            other => other,
        }
    }

    pub(super) fn check_types(self, name: &'static str, from: Scalar, to: Scalar) -> Result<()> {
        use Scalar::{F16, F32, I32, U32};
        let problem = match (from, to) {
            (F32 | F16, F32 | F16) => return Ok(()),
            (I32 | U32, _) if self == Self::MaxAbs => {
                format!("`MaxAbs` takes float or half, not {from}")
            }
            (I32, I32) | (U32, U32) => return Ok(()),
            (F32 | F16, _) => format!("{from} reduces to float or half, not to {to}"),
            (I32 | U32, _) => format!("{from} reduces to {from}, not to {to}"),
            _ => format!("the input must be float, half, int or unsigned, not {from}"),
        };
        Err(Error::argument(name, problem))
    }

    /// A constant of rank 0 that changes no result.
    pub(super) fn identity(
        self,
        graph: &mut Graph,
        scalar: Scalar,
        tile: TileId,
    ) -> Result<Tensor> {
        const NAME: &str = "reduce/identity";
        let (float, int, unsigned) = match self {
            Self::Max => (f32::NEG_INFINITY, i32::MIN, u32::MIN),
            Self::Min => (f32::INFINITY, i32::MAX, u32::MAX),
            _ => (0.0, 0, 0),
        };
        let constant = match scalar {
            Scalar::F16 => graph.add_constant(NAME, &[], &[f16::from_f32(float)]),
            Scalar::I32 => graph.add_constant(NAME, &[], &[int]),
            Scalar::U32 => graph.add_constant(NAME, &[], &[unsigned]),
            _ => graph.add_constant(NAME, &[], &[float]),
        }?;
        graph.set_tile(&constant, tile)?;
        Ok(constant)
    }

    pub(super) fn fill_with_identity(
        self,
        graph: &mut Graph,
        program: &mut Program,
        output: &Tensor,
    ) -> Result<()> {
        let Some(&(tile, _)) = graph.tile_mapping(output)?.first() else {
            return Ok(());
        };
        let identity = self.identity(graph, output.scalar(), tile)?;
        program.copy(&identity.broadcast(&output.shape())?, output)
    }
}
