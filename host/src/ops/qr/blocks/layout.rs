//! How the rows are dealt to bands and the vectors to lanes, and which tiles work on each.

use crate::ops::tiles::cut;
use crate::{Target, TileId};
use ipu_isa::WORKERS;
use ipu_kernels::MatMul;
use std::ops::Range;

/// The columns of a panel, and the grain of a band's rows.
pub(super) const EDGE: usize = 16;
/// Fewer vectors than this are not worth a lane of their own.
const LEAST_WIDTH: usize = 24;
/// The updates are built anew at most so often, for the rows and vectors that are left.
const MOST_STAGES: usize = 6;
/// The bytes of a tile that code, stacks, tables and the gaps between memory elements take.
const RESERVE: usize = 128 << 10;

/// The size of a factorization.
#[derive(Clone, Copy, Debug)]
pub(in crate::ops::qr) struct Problem {
    pub(in crate::ops::qr) rows: usize,
    pub(in crate::ops::qr) columns: usize,
    /// The vectors that follow the columns: the rows of Q, or right-hand sides.
    pub(in crate::ops::qr) others: usize,
    /// Whether the reflectors are kept, to form a reduced Q.
    pub(in crate::ops::qr) is_reduced: bool,
}

impl Problem {
    pub(in crate::ops::qr) fn reflectors(&self) -> usize {
        self.rows.min(self.columns)
    }

    pub(in crate::ops::qr) fn vectors(&self) -> usize {
        self.columns.saturating_add(self.others)
    }
}

/// A grid of tiles, each with one band of the rows and a run of the vectors.
///
/// Bands come in groups. A group has a run of the rows and deals them to its bands in turn, so that
/// all bands shrink alike as the diagonal goes down. The diagonal stays within the first group.
#[derive(Clone, Copy, Debug)]
pub(in crate::ops::qr) struct Layout {
    pub(super) problem: Problem,
    pub(super) groups: usize,
    /// The bands of a group: a power of two, up to [`EDGE`].
    pub(super) deal: usize,
    /// The rows of a band, with padding.
    pub(super) height: usize,
    /// The vectors of every lane but the last.
    pub(super) width: usize,
    /// The grid's first tile. The team has those before it, or else shares the first lane's.
    first: usize,
}

impl Layout {
    /// The quickest that fits.
    pub(in crate::ops::qr) fn best(target: Target, tiles: usize, problem: Problem) -> Option<Self> {
        if problem.rows.max(problem.vectors()) > u32::MAX as usize {
            return None;
        }
        let flat = (0..=EDGE.ilog2()).map(|shift| [1, 1 << shift]);
        let shapes = flat.chain((2..=tiles / EDGE).map(|groups| [groups, EDGE]));
        (shapes.filter(|[groups, deal]| groups * deal <= tiles))
            .map(|shape| Self::new(tiles, problem, shape))
            .filter(|layout| layout.fits(target, tiles))
            .min_by_key(Self::cycles)
    }

    fn new(tiles: usize, problem: Problem, [groups, deal]: [usize; 2]) -> Self {
        let bands = groups * deal;
        let lanes = tiles / bands - usize::from(tiles >= 8 * bands);
        let width = problem.vectors().div_ceil(lanes).max(LEAST_WIDTH);
        let width = width.next_multiple_of(WORKERS).min(problem.vectors());
        let has_room = (problem.vectors().div_ceil(width) + 1) * bands <= tiles;
        Self {
            problem,
            groups,
            deal,
            height: problem.rows.div_ceil(bands).next_multiple_of(EDGE),
            width,
            first: if has_room { bands } else { 0 },
        }
    }

    fn fits(&self, target: Target, tiles: usize) -> bool {
        let (Problem { rows, columns, .. }, vector) = (self.problem, 4 * self.height);
        let (block, panel) = (self.width * vector, EDGE * vector);
        let [team, weights] = [5 * panel, 2 * panel + 8 * EDGE * self.width];
        let beside = if self.first == 0 { team } else { 0 };
        let kept = match self.problem.is_reduced {
            true => 2 * panel * self.panels().div_ceil(self.lanes().count()),
            false => 0,
        };
        let (input, interleaved) = (4 * rows.div_ceil(tiles) * columns, target.interleaved());
        let (working, interleaved) = (
            block + weights + beside,
            interleaved.end.0 - interleaved.start.0,
        );
        vector <= MatMul::MAX_STRIDE_BYTES
            && self.deal * self.height >= self.problem.reflectors()
            && working.max(team) <= interleaved as usize * 7 / 8
            && (working + block + kept).max(team)
                + input
                + RESERVE.min(target.memory_bytes() as usize / 4)
                <= target.memory_bytes() as usize
    }

    /// An estimate, which only chooses between layouts and methods.
    pub(in crate::ops::qr) fn cycles(&self) -> usize {
        let (reflectors, height) = (self.problem.reflectors(), self.height);
        let live = height
            - if self.groups == 1 {
                reflectors / self.deal / 2
            } else {
                0
            };
        let tree = if self.groups == 1 {
            26 * self.deal
        } else {
            2500 + 20 * self.groups
        };
        let step = 1150 + 21 * live + tree;
        let products = live.max(EDGE) / 4 * (8 * self.width.max(2 * WORKERS) + 155);
        let update = 4500 + products + 48 * height + 24 * self.width.max(self.bands());
        let passes = 1 + usize::from(self.problem.is_reduced);
        20_000 + 8 * self.width * height + reflectors * step + self.panels() * passes * update
    }

    pub(super) fn bands(&self) -> usize {
        self.groups * self.deal
    }

    pub(super) fn panels(&self) -> usize {
        self.problem.reflectors().div_ceil(EDGE)
    }

    /// The panels that share their update: a number that finishes whole grains of rows.
    pub(super) fn stage_panels(&self) -> usize {
        self.panels()
            .div_ceil(MOST_STAGES)
            .next_multiple_of(self.deal)
    }

    /// The rows of every band that lie above a panel, in whole grains.
    pub(super) fn finished_rows(&self, panel: usize) -> usize {
        if self.groups == 1 {
            panel / self.deal * EDGE
        } else {
            0
        }
    }

    /// The first row of a band.
    pub(super) fn origin(&self, band: usize) -> usize {
        band / self.deal * self.deal * self.height + band % self.deal
    }

    pub(super) fn lanes(&self) -> impl Iterator<Item = (usize, Range<usize>)> + Clone + use<> {
        cut(0..self.problem.vectors(), self.width).enumerate()
    }

    /// The tiles of a lane, by band.
    pub(super) fn lane(&self, lane: usize) -> Vec<TileId> {
        let first = self.first + lane * self.bands();
        (first..first + self.bands())
            .map(|tile| TileId(tile as u32))
            .collect()
    }

    /// The tiles that factor a panel, by band.
    pub(super) fn team(&self) -> Vec<TileId> {
        (0..self.bands() as u32).map(TileId).collect()
    }
}
