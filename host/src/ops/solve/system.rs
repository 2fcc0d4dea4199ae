//! A checked system, and how it is cut into steps and dealt to tiles. Building, placing operands
//! and planning ahead all read it here, so they cannot disagree.

use super::{Side, Triangle, TriangularSolveOptions};
use crate::ops::MatMulParams;
use crate::ops::tiles::cut;
use crate::tensor::checked_len;
use crate::{Error, Result, Scalar, Tensor, TileId};
use std::ops::Range;

pub(super) const OPERATION: &str = "triangular_solve";
/// A tile solves this many vectors in the time of one.
const WORKERS: usize = 6;
/// The kernels take rows in whole groups of so many bytes.
const GROUP_BYTES: usize = 8;

/// The number of matrices in a batch of square ones, and their order.
pub(super) fn square_batch(
    operation: &'static str,
    scalar: Scalar,
    shape: &[usize],
) -> Result<(usize, usize)> {
    checked_len(operation, shape)?;
    let problem = match *shape {
        _ if !matches!(scalar, Scalar::F32 | Scalar::F16) => {
            format!("A must be float or half, not {scalar}")
        }
        [ref batch @ .., rows, columns] if rows == columns => {
            return Ok((batch.iter().product(), rows));
        }
        [.., _, _] => format!("A must be square in its last two axes, not {shape:?}"),
        _ => format!("A must have at least two axes, not {shape:?}"),
    };
    Err(Error::argument(operation, problem))
}

/// One piece of the work of a blocked solve.
pub(super) enum BlockTask {
    /// Solves the diagonal block of this number.
    Substitute(usize),
    /// Takes what the `solved` unknowns contribute from the equations of the `pending` ones.
    Update {
        solved: Range<usize>,
        pending: Range<usize>,
    },
}

/// The vectors of one system of the batch that one tile solves, in one diagonal block.
pub(super) struct Share {
    pub(super) group: usize,
    /// Its number among the shares of its system.
    pub(super) lane: usize,
    pub(super) vectors: Range<usize>,
    pub(super) tile: TileId,
}

/// `groups` systems of `order` unknowns, each with so many `vectors` as right-hand sides.
pub(super) struct System {
    pub(super) scalar: Scalar,
    pub(super) groups: usize,
    pub(super) order: usize,
    pub(super) vectors: usize,
    pub(super) options: TriangularSolveOptions,
}

impl System {
    pub(super) fn new(
        scalar: Scalar,
        a: &[usize],
        b: &[usize],
        options: &TriangularSolveOptions,
    ) -> Result<Self> {
        let refuse = |problem: String| Err(Error::argument(OPERATION, problem));
        let (groups, order) = square_batch(OPERATION, scalar, a)?;
        checked_len(OPERATION, b)?;
        if options.block_size == 0 {
            return refuse("`block_size` must be at least 1".into());
        }
        let batch = a.len() - 2;
        if a.len() != b.len() {
            return refuse(format!(
                "A {a:?} and B {b:?} differ in their number of axes"
            ));
        }
        if a[..batch] != b[..batch] {
            return refuse(format!("A {a:?} and B {b:?} differ in their batch axes"));
        }
        let (unknowns, vectors, lines, side) = match options.side {
            Side::Left => (b[batch], b[batch + 1], "rows", "left"),
            Side::Right => (b[batch + 1], b[batch], "columns", "right"),
        };
        if unknowns != order {
            return refuse(format!(
                "with A {a:?} on the {side}, B {b:?} must have {order} {lines}"
            ));
        }
        Ok(Self {
            scalar,
            groups,
            order,
            vectors,
            options: *options,
        })
    }

    /// The triangle when each equation is a row, as it is for the left side.
    pub(super) fn triangle(&self) -> Triangle {
        match self.options.side {
            Side::Left => self.options.triangle,
            Side::Right => self.options.triangle.transposed(),
        }
    }

    /// `A` as `[groups, equations, unknowns]`.
    pub(super) fn equations(&self, a: &Tensor) -> Result<Tensor> {
        self.turn(&a.reshape(&[self.groups, self.order, self.order])?)
    }

    /// `B` as `[groups, equations, vectors]`.
    pub(super) fn columns(&self, b: &Tensor) -> Result<Tensor> {
        let matrix = &b.shape()[b.rank() - 2..];
        self.turn(&b.reshape(&[self.groups, matrix[0], matrix[1]])?)
    }

    /// Between the caller's matrices and those of the same system with `A` on the left.
    pub(super) fn turn(&self, matrices: &Tensor) -> Result<Tensor> {
        match self.options.side {
            Side::Left => Ok(matrices.clone()),
            Side::Right => matrices.transpose(),
        }
    }

    /// The number of diagonal blocks that there are to solve.
    pub(super) fn blocks(&self) -> usize {
        match self.groups * self.vectors {
            0 => 0,
            _ => self.order.div_ceil(self.options.block_size),
        }
    }

    /// The unknowns of some blocks. Blocks are numbered in the order of solving, and only the last
    /// may be short.
    pub(super) fn unknowns(&self, blocks: Range<usize>) -> Range<usize> {
        let before = |block: usize| self.order.min(block * self.options.block_size);
        let (start, end) = (before(blocks.start), before(blocks.end));
        match self.triangle() {
            Triangle::Lower => start..end,
            Triangle::Upper => self.order - end..self.order - start,
        }
    }

    /// The length of a kernel's row of so many elements.
    pub(super) fn padded(&self, len: usize) -> usize {
        len.next_multiple_of(GROUP_BYTES / self.scalar.size() as usize)
    }

    /// Halving the blocks puts most of the work into a few large products.
    pub(super) fn steps(&self) -> impl Iterator<Item = BlockTask> {
        let blocks = self.blocks();
        (1..=blocks).flat_map(move |done| {
            let half = 1 << done.trailing_zeros();
            let update = (done < blocks).then(|| BlockTask::Update {
                solved: self.unknowns(done - half..done),
                pending: self.unknowns(done..blocks.min(done + half)),
            });
            [BlockTask::Substitute(done - 1)].into_iter().chain(update)
        })
    }

    /// The product of an update.
    pub(super) fn product(&self, solved: usize, pending: usize) -> MatMulParams {
        let sizes = match self.options.side {
            Side::Left => [self.groups, pending, solved, self.vectors],
            Side::Right => [self.groups, self.vectors, solved, pending],
        };
        MatMulParams::new(self.scalar, sizes)
    }

    /// Who solves a block. Each block starts on the tile after those of the one before, which
    /// spreads the memory.
    pub(super) fn shares(&self, block: usize, tiles: u32) -> impl Iterator<Item = Share> {
        let lanes = (tiles as usize / self.groups).max(1);
        let size = self.vectors.div_ceil(lanes).next_multiple_of(WORKERS);
        let first = block * self.groups * self.vectors.div_ceil(size);
        (0..self.groups)
            .flat_map(move |group| {
                cut(0..self.vectors, size)
                    .enumerate()
                    .map(move |part| (group, part))
            })
            .zip(first..)
            .map(move |((group, (lane, vectors)), place)| Share {
                group,
                lane,
                vectors,
                tile: TileId((place % tiles as usize) as u32),
            })
    }
}
