//! A plan: how a product is cut into cells, and which tile takes each cell in which pass.

use crate::ops::tiles::cut;
use crate::{Scalar, Target};
use ipu_kernels::MatMul;
use std::ops::Range;

/// One axis, cut into parts of `size`. In each pass, `lanes` of them are worked on side by side.
#[derive(Clone, Copy, Debug)]
pub(super) struct Split {
    pub(super) len: usize,
    pub(super) size: usize,
    pub(super) lanes: usize,
}

impl Split {
    /// At most `lanes` times `passes` parts, in multiples of `grain`.
    pub(super) fn new(len: usize, grain: usize, lanes: usize, passes: usize) -> Self {
        let size = len.div_ceil(lanes * passes).max(1).next_multiple_of(grain);
        let lanes = lanes.min(len.div_ceil(size)).max(1);
        Self { len, size, lanes }
    }

    pub(super) fn passes(self) -> usize {
        self.len.div_ceil(self.size * self.lanes)
    }

    /// What each pass covers.
    pub(super) fn spans(self) -> impl Iterator<Item = Range<usize>> + Clone {
        cut(0..self.len, self.size * self.lanes)
    }

    /// The lanes that have a part of a span, with their parts.
    pub(super) fn parts(self, span: &Range<usize>) -> impl Iterator<Item = Part> + use<> {
        cut(span.clone(), self.size)
            .enumerate()
            .map(|(lane, range)| Part { lane, range })
    }
}

/// What one lane takes of an axis.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) lane: usize,
    pub(super) range: Range<usize>,
}

/// The part of a block of B that one lane of the rows packs for all of them.
pub(super) struct Share {
    pub(super) lane: usize,
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

/// Groups, rows and columns of the result.
pub(super) type Region = [Range<usize>; 3];

/// Rows of A are shared out in fours, so that a column of a share is whole words.
const ROW_GRAIN: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) kernel: MatMul,
    pub(super) target: Target,
    pub(super) groups: Split,
    pub(super) m: Split,
    pub(super) k: Split,
    pub(super) n: Split,
}

impl Plan {
    pub(super) fn splits(&self) -> [Split; 4] {
        [self.groups, self.m, self.k, self.n]
    }

    pub(super) fn input(&self) -> Scalar {
        match self.kernel {
            MatMul::F32 => Scalar::F32,
            _ => Scalar::F16,
        }
    }

    pub(super) fn partials(&self) -> Scalar {
        match self.kernel {
            MatMul::F16 => Scalar::F16,
            _ => Scalar::F32,
        }
    }

    /// The depth and width of a block of weights.
    pub(super) fn block(&self) -> (usize, usize) {
        let kernel = self.kernel;
        (kernel.block_depth(), kernel.block_width(self.target))
    }

    pub(super) fn tiles(&self) -> usize {
        self.splits().iter().map(|split| split.lanes).product()
    }

    /// The place among the plan's tiles of the lanes of groups, m, k and n.
    pub(super) fn place(&self, [group, m, k, n]: [usize; 4]) -> u32 {
        (((group * self.m.lanes + m) * self.n.lanes + n) * self.k.lanes + k) as u32
    }

    /// Whether both operands are multicast. A multicast waits for all its receivers, so two sets
    /// that cross take several times as long in one exchange as in two.
    pub(super) fn multicasts_cross(&self) -> bool {
        self.m.lanes > 1 && self.n.lanes > 1
    }

    /// Deals the rows of each cell of a pass's result to the lanes of k.
    pub(super) fn result_shares(&self, shape: [usize; 3]) -> Vec<([usize; 4], Region)> {
        let mut shares = Vec::new();
        for groups in self.groups.parts(&(0..shape[0])) {
            for m in self.m.parts(&(0..shape[1])) {
                for n in self.n.parts(&(0..shape[2])) {
                    for rows in Split::new(m.range.len(), 1, self.k.lanes, 1).parts(&m.range) {
                        let lanes = [groups.lane, m.lane, rows.lane, n.lane];
                        shares.push((lanes, [groups.range.clone(), rows.range, n.range.clone()]));
                    }
                }
            }
        }
        shares
    }

    /// Deals the rows of a block of A to the lanes of the columns, which all need it.
    pub(super) fn row_shares(&self, rows: &Range<usize>) -> impl Iterator<Item = Part> + use<> {
        Split::new(rows.len(), ROW_GRAIN, self.n.lanes, 1).parts(rows)
    }

    /// How the rows and columns of a block of B are dealt to the lanes of m, which all need it.
    pub(super) fn weight_splits(&self, depth: usize, width: usize) -> (Split, Split) {
        let (block_depth, block_width) = self.block();
        let rows = Split::new(depth, block_depth, self.m.lanes, 1);
        let columns = Split::new(width, block_width, self.m.lanes / rows.lanes, 1);
        (rows, columns)
    }

    pub(super) fn weight_shares(&self, rows: &Range<usize>, columns: &Range<usize>) -> Vec<Share> {
        let (down, across) = self.weight_splits(rows.len(), columns.len());
        let shares = down.parts(rows).flat_map(|rows| {
            across.parts(columns).map(move |columns| Share {
                lane: rows.lane * across.lanes + columns.lane,
                rows: rows.range.clone(),
                columns: columns.range,
            })
        });
        shares.collect()
    }
}
