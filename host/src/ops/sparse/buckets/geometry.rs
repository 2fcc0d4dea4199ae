//! What a planner decides and the partitioner follows: how Q[X,Z] = R[X,Y] S[Y,Z] is cut, how large
//! a bucket is, and where it lies.

use super::Capacity;
use super::layout::{self, END, FLAGS_PER_WORD, ROW, TRIPLET, WORKERS};
use crate::ops::sparse::SparseError;
use crate::{Scalar, Target};
use std::ops::Range;

const WORD_LIMIT: usize = u16::MAX as usize;

/// A number for each dimension of a product.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Xyz {
    /// Along the rows of the sparse matrix.
    pub x: usize,
    /// Along its columns.
    pub y: usize,
    /// Along the batch.
    pub z: usize,
}

impl Xyz {
    /// The three numbers in order.
    pub const fn new(x: usize, y: usize, z: usize) -> Self {
        Self { x, y, z }
    }

    /// Their product, or `usize::MAX` if it is larger.
    pub(crate) fn product(self) -> usize {
        self.x.saturating_mul(self.y).saturating_mul(self.z)
    }
}

/// The passes that buckets serve besides the forward one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Passes {
    /// The product with the transposed matrix.
    pub grad_a: bool,
    /// The gradient of the stored values.
    pub grad_w: bool,
}

/// The shape of a set of buckets. Make one with [`new`](Self::new), then set the passes and the
/// capacity. The other methods are meant for a geometry that passes [`check`](Self::check).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Geometry {
    /// The type of the values, float or half.
    pub scalar: Scalar,
    /// The side of the blocks in the buckets: 1, 4, 8 or 16.
    pub block: usize,
    /// The side of the blocks of a matrix read back, a multiple of `block`.
    pub matrix_block: usize,
    /// The rows and columns of the sparse matrix, and the batch, without padding.
    pub size: Xyz,
    /// The number of parts in each dimension.
    pub splits: Xyz,
    /// The elements in a part. The last parts may reach beyond `size`, or lie wholly beyond it.
    /// Meta-information always speaks of the whole `part.z`.
    pub part: Xyz,
    /// The unit in which workers share `part.z`.
    pub z_grain: usize,
    /// The size of every bucket.
    pub capacity: Capacity,
    /// The passes besides Fwd.
    pub passes: Passes,
    /// Whether GradA reads the Fwd meta-information. With blocks it always does.
    pub shared_buckets: bool,
    /// Whether the values are the dense transpose, `[Y, X]`, and not buckets.
    pub dense: bool,
}

impl Geometry {
    /// Even parts of whole grains, for Fwd alone, with shared buckets of no capacity. A grain is a
    /// block in X and Y. In Z it is 64 bits of elements, or 1 with blocks.
    pub fn new(scalar: Scalar, block: usize, size: Xyz, splits: Xyz) -> Self {
        let z_grain = match (block, scalar) {
            (1, Scalar::F16) => 4,
            (1, _) => 2,
            _ => 1,
        };
        let part = |size: usize, splits: usize, grain: usize| {
            let grains = size.div_ceil(grain.max(1)).div_ceil(splits.max(1));
            grains.max(1).saturating_mul(grain)
        };
        Self {
            scalar,
            block,
            matrix_block: block,
            size,
            splits,
            part: Xyz {
                x: part(size.x, splits.x, block),
                y: part(size.y, splits.y, block),
                z: part(size.z, splits.z, z_grain),
            },
            z_grain,
            capacity: Capacity::default(),
            passes: Passes::default(),
            shared_buckets: true,
            dense: false,
        }
    }

    /// The largest block that divides `matrix_block` and whose values the AMP unit holds at once.
    pub fn kernel_block(scalar: Scalar, matrix_block: usize) -> usize {
        let sizes: &[usize] = if scalar == Scalar::F16 {
            &[16, 8, 4]
        } else {
            &[8, 4]
        };
        let mut dividing = sizes
            .iter()
            .filter(|&&size| matrix_block.is_multiple_of(size));
        dividing.next().copied().unwrap_or(1)
    }

    /// The number of buckets, and of tiles that hold one.
    pub(in crate::ops::sparse) fn buckets(&self) -> usize {
        self.splits.product()
    }

    /// The position of a bucket.
    pub(in crate::ops::sparse) fn position(&self, bucket: usize) -> Xyz {
        let rectangle = bucket / self.splits.z;
        Xyz::new(
            rectangle / self.splits.y,
            rectangle % self.splits.y,
            bucket % self.splits.z,
        )
    }

    /// The id of the sub-groups that belong to a rectangle of the matrix, in every pass.
    pub(crate) fn sub_group_id(&self, x: usize, y: usize) -> u16 {
        (x * self.splits.y + y + 1) as u16
    }

    /// The rows of the matrix in part `x`.
    pub(in crate::ops::sparse) fn rows(&self, x: usize) -> Range<usize> {
        clipped(x, self.part.x, self.size.x)
    }

    /// The columns of the matrix in part `y`.
    pub(in crate::ops::sparse) fn columns(&self, y: usize) -> Range<usize> {
        clipped(y, self.part.y, self.size.y)
    }

    /// Whether each bucket has meta-information of its own for GradA.
    pub(crate) fn separate_grad_a(&self) -> bool {
        self.passes.grad_a && !self.shared_buckets && self.block == 1
    }

    /// The flags in that tensor. Bit `d % 2` of word `d / 2` says that distance `d` occurs in X.
    pub(crate) fn flag_words(&self) -> Range<usize> {
        TRIPLET..TRIPLET + self.splits.x.div_ceil(FLAGS_PER_WORD)
    }

    /// A bucket's Fwd meta-information in that tensor.
    pub fn forward_words(&self, bucket: usize) -> Range<usize> {
        let start = self.flag_words().end + bucket * (self.capacity.forward + self.capacity.grad_a);
        start..start + self.capacity.forward
    }

    /// What GradA reads for a bucket: its own meta-information, or else Fwd's.
    pub fn grad_a_words(&self, bucket: usize) -> Range<usize> {
        let forward = self.forward_words(bucket);
        if self.separate_grad_a() {
            forward.end..forward.end + self.capacity.grad_a
        } else {
            forward
        }
    }

    /// The length of the meta-information tensor.
    pub(in crate::ops::sparse) fn meta_info_len(&self) -> usize {
        self.forward_words(self.buckets()).start
    }

    /// A bucket's place in the tensor of values, unless they are dense.
    pub(in crate::ops::sparse) fn value_range(&self, bucket: usize) -> Range<usize> {
        bucket * self.capacity.values..(bucket + 1) * self.capacity.values
    }

    /// The length of the tensor of values.
    pub(in crate::ops::sparse) fn values_len(&self) -> usize {
        if self.dense {
            self.size.x * self.size.y
        } else {
            self.buckets() * self.capacity.values
        }
    }

    /// The most words that a Fwd sub-group takes before its first row.
    pub(crate) fn header_words(&self) -> usize {
        layout::header(
            self.block > 1,
            WORKERS,
            WORKERS * usize::from(self.passes.grad_w),
        )
    }

    /// The capacity for patterns that store a part `density` of the matrix: two headers, and
    /// `1 + oversize` times a bucket's share of a uniform pattern.
    pub fn default_capacity(&self, density: f64, oversize: f64) -> Capacity {
        let block = self.block.max(1);
        let blocks = |elements: usize| (elements / block) as f64;
        let share = density * blocks(self.size.x) * blocks(self.size.y) / self.buckets() as f64;
        let entries = (share.ceil() * (1.0 + oversize)).ceil();
        // A rectangle's rows are dealt among its buckets, but each bucket may meet every column.
        let (height, width) = (blocks(self.part.x), blocks(self.part.y));
        let dealt = self.splits.z as f64;
        let rows = height * (1.0 - (1.0 - density).powf(width)) / dealt + 1.0;
        let columns = width * (1.0 - (1.0 - density).powf((height / dealt).ceil()));
        let words = |header: usize, lines: f64, per_entry: f64| {
            let lines = (lines * (1.0 + oversize)).ceil().min(entries);
            (2 * header + END).saturating_add((ROW as f64 * lines + per_entry * entries) as usize)
        };
        self.aligned(Capacity {
            values: (entries as usize).saturating_mul(block.saturating_mul(block)),
            forward: words(self.header_words(), rows, 1.0),
            grad_a: words(layout::header(false, WORKERS, 0), columns, 2.0),
        })
    }

    /// The least capacity that holds `need` and is whole blocks and whole 64-bit words, not empty.
    pub(crate) fn aligned(&self, need: Capacity) -> Capacity {
        let round = |amount: usize, unit: usize| amount.max(1).div_ceil(unit).saturating_mul(unit);
        let value_unit = self
            .block
            .saturating_mul(self.block)
            .max(8 / self.value_bytes());
        Capacity {
            values: round(need.values, value_unit),
            forward: round(need.forward, 4),
            grad_a: if self.separate_grad_a() {
                round(need.grad_a, 4)
            } else {
                0
            },
        }
    }

    /// Checks that the fields agree, and that whatever fits a bucket can be said in 16 bits.
    pub fn check(&self) -> Result<(), SparseError> {
        self.check_cut()?;
        let Capacity {
            values,
            forward,
            grad_a,
        } = self.capacity;
        require(values.is_multiple_of(self.area()), || {
            format!("{values} values are not a whole number of blocks")
        })?;
        require(forward >= END, || {
            "there is no room for the end marker".into()
        })?;
        require((grad_a >= END) == self.separate_grad_a(), || {
            format!(
                "GradA has {grad_a} words; it needs some if its buckets are separate, and none otherwise"
            )
        })?;
        let cure = "use more buckets";
        fits_word("the values in a bucket", values, cure)?;
        fits_word("the words in a bucket", forward.max(grad_a), cure)?;
        if self.separate_grad_a() {
            fits_word(
                "a value's byte offset",
                values.saturating_sub(1) * self.value_bytes(),
                cure,
            )?;
        }
        Ok(())
    }

    /// The part of [`check`](Self::check) that does not depend on the capacity.
    pub(super) fn check_cut(&self) -> Result<(), SparseError> {
        let Self {
            scalar,
            block,
            matrix_block,
            size,
            splits,
            part,
            ..
        } = *self;
        require(matches!(scalar, Scalar::F16 | Scalar::F32), || {
            format!("the values are {scalar}, not float or half")
        })?;
        require(matches!(block, 1 | 4 | 8 | 16), || {
            format!("the block size is {block}, not 1, 4, 8 or 16")
        })?;
        require(
            matrix_block > 0 && matrix_block.is_multiple_of(block),
            || format!("blocks of {matrix_block} cannot be cut into blocks of {block}"),
        )?;
        if !size.x.is_multiple_of(matrix_block) || !size.y.is_multiple_of(matrix_block) {
            return Err(SparseError::PartialBlocks {
                rows: size.x,
                columns: size.y,
                block: matrix_block,
            });
        }
        for (axis, size, splits, part, grain) in [
            ("X", size.x, splits.x, part.x, block),
            ("Y", size.y, splits.y, part.y, block),
            ("Z", size.z, splits.z, part.z, self.z_grain),
        ] {
            require(splits.saturating_mul(part) >= size.max(1), || {
                format!("{splits} parts of {part} do not cover the {size} of {axis}")
            })?;
            require(part.is_multiple_of(grain), || {
                format!("a part of {axis} is {part}, not a multiple of its grain {grain}")
            })?;
            fits_word(
                "the size of a part",
                part,
                "spread the product over more tiles",
            )?;
        }
        let (buckets, tiles) = (self.buckets(), Target::Ipu2.tiles() as usize);
        require(buckets <= tiles, || {
            format!("there are {buckets}, and no chip has more than {tiles} tiles")
        })?;
        require(!self.dense || size.x * size.y <= u32::MAX as usize, || {
            format!(
                "a dense {}x{} matrix is too large for a tensor",
                size.x, size.y
            )
        })?;
        if block == 1 {
            fits_word(
                "a column's byte offset",
                (part.y - 1) * self.line_bytes(),
                "spread the columns or the batch over more tiles",
            )?;
        }
        if self.separate_grad_a() {
            fits_word(
                "a row's byte offset",
                (part.x - 1) * self.line_bytes(),
                "spread the rows or the batch over more tiles",
            )?;
        }
        Ok(())
    }

    /// What an empty bucket holds.
    pub(super) fn end_markers(&self) -> Capacity {
        Capacity {
            values: 0,
            forward: END,
            grad_a: END * usize::from(self.separate_grad_a()),
        }
    }

    pub(super) fn z_grains(&self) -> usize {
        self.part.z / self.z_grain
    }

    /// The values in a block.
    pub(super) fn area(&self) -> usize {
        self.block * self.block
    }

    pub(super) fn value_bytes(&self) -> usize {
        if self.scalar == Scalar::F16 { 2 } else { 4 }
    }

    /// The bytes in a row of a tile's dense input, with element sparsity.
    pub(super) fn line_bytes(&self) -> usize {
        self.part.z * self.value_bytes()
    }
}

fn clipped(index: usize, part: usize, size: usize) -> Range<usize> {
    (index * part).min(size)..((index + 1) * part).min(size)
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), SparseError> {
    if holds {
        Ok(())
    } else {
        Err(SparseError::Geometry(problem()))
    }
}

fn fits_word(what: &'static str, value: usize, cure: &'static str) -> Result<(), SparseError> {
    if value <= WORD_LIMIT {
        Ok(())
    } else {
        Err(SparseError::SixteenBits { what, value, cure })
    }
}
