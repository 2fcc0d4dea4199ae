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

    /// About how many cycles the packer takes.
    pub const fn pack_cycles(self, batch: usize, width: usize) -> usize {
        let side = 8 / self.input_bytes();
        let band = 12 + side + 5 * side / 2 * width.div_ceil(6 * side);
        170 + 6 * batch.div_ceil(self.batch_grain()) * (4 * band + 5)
    }

    /// About how many cycles a pass takes, if its sub-groups and its block rows are alike.
    pub fn cycles(self, pass: SparseBlockPass, target: Target, work: SparseBlockWork) -> usize {
        let two_sets = self.types == MatMul::F16 && target.amp_units() == 16 && self.block > 4;
        let outputs = self.block.min(if two_sets { 16 } else { 8 });
        let engines = outputs / if two_sets { 4 } else { 2 };
        let sweeps = self.block / outputs;
        let start = 60 * work.buckets + 50 * work.skipped + work.zeroed * self.partial_bytes() / 8;
        if pass == SparseBlockPass::GradW {
            if work.batch == 0 || work.rows == 0 {
                return 120 + start;
            }
            let length = work.blocks.div_ceil(work.rows);
            let sharers = [4, 2, 2].get(length.saturating_sub(1)).map_or(1, |&n| n);
            let columns = (self.block / sharers).max(4);
            let turn = 2 * self.input_bytes() * columns + 2 * engines + 12;
            let launch = 6 * (length.div_ceil(6) * turn + 9) + 4 * outputs + 25;
            let slabs = work.batch.div_ceil(self.batch_grain());
            let transposes = if work.zeroed == 0 { 2 } else { 1 };
            return 120
                + start
                + 100 * work.sub_groups
                + transposes * self.transpose_cycles(self.partial_bytes(), work)
                + work.rows * (100 + slabs * sweeps * launch);
        }
        let slots = match work.batch.div_ceil(6) {
            0 => 6,
            rows => rows * engines * self.input_bytes() / 2 + 2 * engines + 9,
        };
        let launch = 6 * slots + outputs * self.block * self.input_bytes() / 8 + 20;
        let product = 330 + start + 70 * work.sub_groups + 25 * work.rows;
        let transpose = match pass {
            SparseBlockPass::GradA => self.transpose_cycles(self.input_bytes(), work),
            _ => 0,
        };
        product + transpose + work.blocks * sweeps * launch
    }

    /// A worker takes two slots for each word of a block.
    fn transpose_cycles(self, bytes: usize, work: SparseBlockWork) -> usize {
        let turns = work.blocks.div_ceil(6 * work.sub_groups.max(1));
        let slots = self.block * self.block * bytes / 4 + self.block / 2 + 4;
        work.sub_groups * (85 + 6 * turns * slots)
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
