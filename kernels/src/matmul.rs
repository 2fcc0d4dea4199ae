//! The shapes and the weight layout that the AMP matmul vertices take.

use ipu_isa::Target;

use crate::Vertex;

/// An AMP matmul, named by the type of its inputs and, where that differs, of its partials.
///
/// ```
/// use ipu_isa::Target;
/// use ipu_kernels::MatMul;
///
/// assert_eq!(MatMul::F32.vertex().name, "MatMulF32");
/// assert_eq!((MatMul::F32.block_depth(), MatMul::F32.block_width(Target::Ipu2)), (8, 16));
/// // Row 9, column 2 is in the second block: after 128 elements, two columns of 8 and one more.
/// assert_eq!(MatMul::F32.packed_index(Target::Ipu2, 256, 9, 2), 145);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatMul {
    /// f32 throughout.
    F32,
    /// f16 inputs and f32 partials.
    F16F32,
    /// f16 inputs and partials.
    F16,
    /// FP8 inputs and f16 partials.
    F8,
}

impl MatMul {
    /// The greatest `aStride` and `cStride`, in bytes.
    pub const MAX_STRIDE_BYTES: usize = 4096;

    /// The vertex that multiplies.
    pub fn vertex(self) -> &'static Vertex {
        let name = match self {
            Self::F32 => "MatMulF32",
            Self::F16F32 => "MatMulF16F32",
            Self::F16 => "MatMulF16",
            Self::F8 => "MatMulF8",
        };
        crate::vertex(name).expect("the catalog lists every matmul")
    }

    /// The vertex that lays out a row-major `b` for it. FP8 has none.
    pub fn packer(self) -> Option<&'static Vertex> {
        crate::vertex(match self {
            Self::F32 => "PackF32",
            Self::F16F32 => "PackF16F32",
            Self::F16 => "PackF16",
            Self::F8 => return None,
        })
    }

    /// The rows of `b` in a block of weights. `depth` is a multiple of it.
    pub const fn block_depth(self) -> usize {
        match self {
            Self::F32 => 8,
            Self::F16F32 | Self::F16 => 16,
            Self::F8 => 32,
        }
    }

    /// The columns of `b` in a block of weights. `width` is a multiple of it.
    pub const fn block_width(self, target: Target) -> usize {
        match self {
            Self::F16F32 => 8,
            _ => target.amp_units() as usize,
        }
    }

    /// Where an element lies in a packed `b` whose panels are `stride` elements apart.
    pub const fn packed_index(
        self,
        target: Target,
        stride: usize,
        row: usize,
        column: usize,
    ) -> usize {
        let (depth, width) = (self.block_depth(), self.block_width(target));
        column / width * stride + (row / depth * width + column % width) * depth + row % depth
    }
}
