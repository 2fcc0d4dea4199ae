//! The names, limits, operand layout and cost of the block-sparse vertices.

use ipu_isa::Target;

use crate::{MatMul, Vertex};

/// What a block-sparse vertex computes from a sparse `R[X, Y]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SparseBlockPass {
    /// `q[Z, X] += s[Z, Y] transpose(R)`.
    Forward,
    /// `q[Z, Y] += s[Z, X] R`, from the buckets of the forward pass.
    GradA,
    /// `rGrad += transpose(qGrad[Z, X]) s[Z, Y]` at the blocks of `R`, from packed operands.
    GradW,
}

/// What one launch of a block-sparse vertex has to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SparseBlockWork {
    /// The field `numZ`.
    pub batch: usize,
    /// The field `zeroCount`.
    pub zeroed: usize,
    /// The buckets that it searches.
    pub buckets: usize,
    /// The sub-groups with other ids.
    pub skipped: usize,
    /// The sub-groups with its id.
    pub sub_groups: usize,
    /// The block rows in those sub-groups.
    pub rows: usize,
    /// The blocks in those rows.
    pub blocks: usize,
}

/// The vertices for one size of square block and one pair of types.
///
/// ```
/// use ipu_kernels::{MatMul, SparseBlock, SparseBlockPass};
///
/// let kernel = SparseBlock::new(MatMul::F16F32, 8).unwrap();
/// assert_eq!(kernel.vertex(SparseBlockPass::GradA).name, "SparseBlockGradA8F16F32");
/// assert_eq!(kernel.packed_len(20, 8), 32 * 8);
/// assert_eq!(SparseBlock::new(MatMul::F32, 16), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SparseBlock {
    types: MatMul,
    block: usize,
}

impl SparseBlock {
    /// The greatest `numZ`.
    pub const MAX_BATCH: usize = 16384;

    /// The types of inputs and partials are named as for a dense product. Blocks are 4 or 8 wide
    /// for f32, and 4, 8 or 16 for f16.
    pub const fn new(types: MatMul, block: usize) -> Option<Self> {
        match (types, block) {
            (MatMul::F32, 4 | 8) | (MatMul::F16F32 | MatMul::F16, 4 | 8 | 16) => {
                Some(Self { types, block })
            }
            _ => None,
        }
    }

    /// The vertex of a pass.
    pub fn vertex(self, pass: SparseBlockPass) -> &'static Vertex {
        let name = format!("SparseBlock{pass:?}{}{:?}", self.block, self.types);
        crate::vertex(&name).expect("the catalog lists every pass")
    }

    /// The vertex that lays out `qGrad` and `s` for GradW.
    pub fn packer(self) -> &'static Vertex {
        let name = format!("SparseBlockPackF{}", 8 * self.input_bytes());
        crate::vertex(&name).expect("the catalog lists both packers")
    }

    /// The greatest `sStride`, in elements.
    pub const fn max_input_stride(self) -> usize {
        self.max_stride(self.input_bytes())
    }

    /// The greatest `qStride`, in elements.
    pub const fn max_output_stride(self) -> usize {
        self.max_stride(self.partial_bytes())
    }

    /// The rows of a dense operand that GradW takes at once. The packer pads to a multiple of it.
    pub const fn batch_grain(self) -> usize {
        32 / self.input_bytes()
    }

    /// The elements of a packed operand of `batch` rows and `width` columns.
    pub const fn packed_len(self, batch: usize, width: usize) -> usize {
        batch.next_multiple_of(self.batch_grain()) * width
    }

    /// Where an element lies in a packed operand of `width` columns.
    pub const fn packed_index(self, width: usize, row: usize, column: usize) -> usize {
        let grain = self.batch_grain();
        (row / grain * width + column) * grain + row % grain
    }

    /// The most cycles that the packer takes.
    pub const fn pack_cycles(self, batch: usize, width: usize) -> usize {
        200 + 6 * batch.div_ceil(2) * (12 + 5 * width.div_ceil(12))
    }

    /// The most cycles that a pass takes. GradW counts rows of equal length.
    pub fn cycles(self, pass: SparseBlockPass, target: Target, work: SparseBlockWork) -> usize {
        let two_sets = self.types == MatMul::F16 && target.amp_units() == 16 && self.block > 4;
        let outputs = self.block.min(if two_sets { 16 } else { 8 });
        let sweeps = self.block / outputs;
        let steps = outputs * self.input_bytes() / if two_sets { 8 } else { 4 };
        let area = self.block * self.block;
        let transpose = 200 * work.sub_groups + work.blocks * (area + 12);
        let search = 300
            + work.zeroed * self.partial_bytes() / 8
            + 60 * (work.buckets + work.skipped)
            + 100 * work.sub_groups;
        let weights = area / sweeps * self.input_bytes() / 8;
        let sweep = 6 * steps * (work.batch.div_ceil(6) + 2) + weights + 70;
        let product = search + 40 * work.rows + work.blocks * sweeps * sweep;
        match pass {
            SparseBlockPass::Forward => product,
            SparseBlockPass::GradA => product + transpose,
            SparseBlockPass::GradW => {
                let turns = work.blocks.div_ceil(6 * work.rows.max(1));
                let turn = 12 * self.input_bytes() * (self.block + 2) + 60;
                let launches = work.rows * sweeps * work.batch.div_ceil(self.batch_grain());
                search + 2 * transpose + launches * (120 + turns * turn)
            }
        }
    }

    const fn input_bytes(self) -> usize {
        match self.types {
            MatMul::F32 => 4,
            _ => 2,
        }
    }

    const fn partial_bytes(self) -> usize {
        match self.types {
            MatMul::F16 => 2,
            _ => 4,
        }
    }

    /// A pace instruction jumps at most 511 words, from the last word of a block's row.
    const fn max_stride(self, bytes: usize) -> usize {
        (if self.block * bytes == 8 { 4088 } else { 4096 }) / bytes
    }
}
