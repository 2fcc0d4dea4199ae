//! How a matrix is cut into strips of columns and bands of rows, and which tiles work on each.

use super::Pivoting;
use crate::ops::tiles::{cut, largest};
use crate::{Error, Graph, Result, Scalar, Target, Tensor, TileId};
use std::ops::Range;

/// The columns of a strip, and so the pivots of a panel.
pub(super) const EDGE: usize = 16;
/// The solvers of a strip, each of which takes four columns.
pub(super) const SOLVERS: usize = 4;
/// The kernels keep a row's place in its band, and in the matrix, in 16 bits.
const MOST_BAND_ROWS: usize = 1024;
const MOST_ROWS: usize = 32_000;
const MOST_BANDS: usize = 64;
/// The bytes of code, stacks and tables that a tile needs at least, and that suffice at the largest sizes.
const RESERVES: [usize; 2] = [32 << 10, 144 << 10];
/// With up to so many entries in a factor, the compiler soon finds out whether the lesser reserve will do.
const SMALL: usize = 1 << 20;

/// A grid of tiles, each with one band of some strips. The strips are dealt to its lanes in turn.
pub(super) struct Layout {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) pivoting: Pivoting,
    /// The rows with their padding.
    pub(super) height: usize,
    /// The rows of every band but the last.
    band_rows: usize,
    pub(super) lanes: usize,
    /// The rows of a panel that each tile of the team takes.
    share_rows: usize,
    tiles: usize,
}

impl Layout {
    pub(super) fn new(
        operation: &'static str,
        graph: &Graph,
        shape: [usize; 2],
        pivoting: Pivoting,
    ) -> Result<Self> {
        let ([rows, columns], target, tiles) = (shape, graph.target(), graph.tiles() as usize);
        let refuse = |problem: String| {
            Error::argument(operation, format!("a {rows} x {columns} matrix {problem}"))
        };
        if rows == 0 || columns == 0 {
            return Err(refuse("has no elements".into()));
        }
        let best = |shape, reserve| Self::best(target, tiles, shape, pivoting, reserve);
        let is_small = rows.saturating_mul(rows.max(columns)) <= SMALL;
        let found =
            best(shape, RESERVES[1]).or_else(|| best(shape, RESERVES[0]).filter(|_| is_small));
        found.ok_or_else(|| {
            let fits = |shape| best(shape, RESERVES[1]).is_some();
            let square = largest(MOST_ROWS, |n| fits([n, n]));
            let tallest = match largest(MOST_ROWS, |m| fits([m, columns])) {
                0 => String::new(),
                _ if rows == columns => String::new(),
                most => format!(", or {most} x {columns}"),
            };
            refuse(format!(
                "does not fit with its factors: there is room for about {square} x {square}{tallest}"
            ))
        })
    }

    /// The quickest that leaves `reserve` bytes of each tile free.
    fn best(
        target: Target,
        tiles: usize,
        shape: [usize; 2],
        pivoting: Pivoting,
        reserve: usize,
    ) -> Option<Self> {
        if shape[0] > MOST_ROWS || shape[1] > u32::MAX as usize {
            return None;
        }
        (1..=tiles.min(MOST_BANDS))
            .map(|bands| Self::with_bands(tiles, shape, pivoting, bands))
            .filter(|layout| layout.fits(target, reserve))
            .min_by_key(Self::panel_cycles)
    }

    fn with_bands(
        tiles: usize,
        [rows, columns]: [usize; 2],
        pivoting: Pivoting,
        bands: usize,
    ) -> Self {
        // Without pivoting, the 16 rows of a panel's pivots must lie in one band.
        let grain = if pivoting == Pivoting::Partial {
            1
        } else {
            EDGE
        };
        let height = rows.next_multiple_of(grain);
        let band_rows = height.div_ceil(bands).next_multiple_of(grain);
        let bands = height.div_ceil(band_rows);
        let share_rows = match pivoting {
            Pivoting::Partial => band_rows,
            Pivoting::None => height.div_ceil(tiles.min(4 * bands)).max(ipu_isa::WORKERS),
        };
        // On enough tiles, the team has its own, so that it can go on during an update.
        let team = height.div_ceil(share_rows) + 1;
        let spare = if tiles >= 8 * team { team } else { 0 };
        Self {
            rows,
            columns,
            pivoting,
            height,
            band_rows,
            lanes: ((tiles - spare) / bands).min(columns.div_ceil(EDGE)),
            share_rows,
            tiles,
        }
    }

    /// The most strips of a lane.
    pub(super) fn laps(&self) -> usize {
        self.strips().div_ceil(self.lanes)
    }

    fn fits(&self, target: Target, reserve: usize) -> bool {
        let (block, interleaved) = (4 * EDGE * self.band_rows, target.interleaved());
        let lower_laps = self.lower_strips().div_ceil(self.lanes);
        let beyond_strips = self.rows.saturating_sub(EDGE * self.lower_strips());
        // The input, the working copy, U and L; the multipliers, or two blocks on their way round; the pivots' rows; a team
        // that shares the tiles; and the rest of a tall L.
        let bytes = (3 * self.laps() + lower_laps + 2) * block
            + self.laps() * 4 * EDGE * EDGE * (2 + self.bands().count().div_ceil(SOLVERS).min(4))
            + if self.tile(0, 0) == TileId(0) {
                2 * block + 8 * self.rows
            } else {
                0
            }
            + 4 * beyond_strips * self.rows.div_ceil(self.tiles);
        self.band_rows <= MOST_BAND_ROWS
            && self.laps() * (block + 4 * EDGE * EDGE)
                <= (interleaved.end.0 - interleaved.start.0) as usize
            && bytes + reserve <= target.memory_bytes() as usize
    }

    /// Whether each tile has room for a whole strip besides.
    pub(super) fn can_hold_a_strip(&self, target: Target) -> bool {
        self.fits(target, RESERVES[1] + 4 * EDGE * self.height)
    }

    /// An estimate, which only chooses between layouts.
    fn panel_cycles(&self) -> usize {
        let (bands, rows) = (self.bands().count(), self.band_rows);
        let (team, gathered) = match self.pivoting {
            Pivoting::Partial => (self.columns.min(EDGE) * (16 * rows + 24 * bands), bands),
            Pivoting::None => (340 * self.share_rows, 1),
        };
        let solves = (SOLVERS * self.laps()).div_ceil(bands);
        let update = self.laps() * (16 * rows + 1500) + solves * (64 * gathered + 1900);
        team + 48 * rows + update / 2
    }

    /// The same for the whole factorization.
    pub(super) fn cycles(&self) -> usize {
        let pivots = match self.pivoting {
            Pivoting::Partial => 1100 * self.rows.min(self.columns) + 700 * self.bands().count(),
            Pivoting::None => 4000 * self.lower_strips(),
        };
        6000 + 100 * self.laps() * self.band_rows
            + self.lower_strips() * self.panel_cycles()
            + pivots
    }

    pub(super) fn strips(&self) -> usize {
        self.columns.div_ceil(EDGE)
    }

    /// The strips that hold pivots.
    pub(super) fn lower_strips(&self) -> usize {
        self.rows.min(self.columns).div_ceil(EDGE)
    }

    pub(super) fn bands(&self) -> impl Iterator<Item = (usize, Range<usize>)> + use<> {
        cut(0..self.height, self.band_rows).enumerate()
    }

    pub(super) fn band(&self, band: usize) -> Range<usize> {
        band * self.band_rows..self.height.min((band + 1) * self.band_rows)
    }

    pub(super) fn band_of(&self, row: usize) -> usize {
        row / self.band_rows
    }

    /// The grid takes the last tiles that are needed, after the team if there is room for that.
    pub(super) fn tile(&self, strip: usize, band: usize) -> TileId {
        let bands = self.height.div_ceil(self.band_rows);
        let team = self.height.div_ceil(self.share_rows) + 1;
        let first = team.min(self.tiles - self.lanes * bands);
        TileId((first + strip % self.lanes * bands + band) as u32)
    }

    /// The band on whose tile a solver of a strip runs.
    pub(super) fn solver_band(&self, strip: usize, solver: usize) -> usize {
        (strip / self.lanes * SOLVERS + solver) % self.height.div_ceil(self.band_rows)
    }

    /// The tiles that factor a panel, with their rows. Tile 0 comes last, since it has other work.
    pub(super) fn team(&self) -> impl Iterator<Item = (TileId, Range<usize>)> + use<> {
        let tiles = (0..self.tiles as u32).map(TileId).cycle().skip(1);
        tiles.zip(cut(0..self.height, self.share_rows))
    }

    /// A new `[strips, rows, 16]` on the grid.
    pub(super) fn add_strips(
        &self,
        graph: &mut Graph,
        name: &str,
        scalar: Scalar,
        [strips, rows]: [usize; 2],
    ) -> Result<Tensor> {
        let variable = graph.add_variable(name, scalar, &[strips, rows, EDGE])?;
        for strip in 0..strips {
            for (band, rows) in cut(0..rows, self.band_rows).enumerate() {
                graph.set_tile(
                    &variable.index(strip)?.slice(0, rows)?,
                    self.tile(strip, band),
                )?;
            }
        }
        Ok(variable)
    }

    /// A new `[strips, bands, len]` on the grid.
    pub(super) fn add_for_blocks(
        &self,
        graph: &mut Graph,
        name: &str,
        scalar: Scalar,
        [strips, len]: [usize; 2],
    ) -> Result<Tensor> {
        let variable = graph.add_variable(name, scalar, &[strips, self.bands().count(), len])?;
        self.map_blocks(graph, &variable).map(|()| variable)
    }

    /// Puts a `[strips, bands, ..]` on the grid.
    pub(super) fn map_blocks(&self, graph: &mut Graph, tensor: &Tensor) -> Result<()> {
        for strip in 0..tensor.shape()[0] {
            for (band, _) in self.bands() {
                graph.set_tile(&tensor.index(strip)?.index(band)?, self.tile(strip, band))?;
            }
        }
        Ok(())
    }

    /// A new `[rows, 16]` on the team.
    pub(super) fn add_panel(&self, graph: &mut Graph, name: &str) -> Result<Tensor> {
        let variable = graph.add_variable(name, Scalar::F32, &[self.height, EDGE])?;
        for (tile, rows) in self.team() {
            graph.set_tile(&variable.slice(0, rows)?, tile)?;
        }
        Ok(variable)
    }
}

/// The first columns of strips, as a matrix.
pub(super) fn matrix(strips: &Tensor, columns: usize) -> Result<Tensor> {
    let shape = strips.shape();
    let rows = strips.dim_shuffle(&[1, 0, 2])?;
    rows.reshape(&[shape[1], shape[0] * EDGE])?
        .slice(1, ..columns)
}
