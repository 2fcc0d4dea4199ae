//! Applying a factored panel to the strips on its right. The steps serve every panel: their vertices
//! read the number of pivots so far, and pass over what is finished.

use super::Pivoting;
use super::layout::{EDGE, Layout, SOLVERS};
use crate::ops::tiles::{ADD, add_product, copy_all, step};
use crate::{ComputeSet, Graph, Program, Result, Scalar, Tensor, Vertex};
use ipu_kernels::MatMul;

/// The words of `picks`: one for each pivot of a panel, and then the number of all pivots so far.
pub(super) const PICKS: usize = EDGE + 1;
const COLUMNS: usize = EDGE / SOLVERS;

/// The strips, and what their tiles are told of a panel.
pub(super) struct Grid<'a> {
    pub(super) layout: &'a Layout,
    pub(super) strips: Tensor,
    /// For each lane, the panel's multipliers and picks.
    left: Tensor,
    picks: Tensor,
    /// For each block, its rows among the pivots', and minus the rows of U as AMP weights.
    picked: Tensor,
    weights: Tensor,
}

/// The number of pivots from which on a strip needs nothing more from other panels.
fn finished(strip: usize) -> usize {
    EDGE * strip + 1
}

impl<'a> Grid<'a> {
    pub(super) fn new(graph: &mut Graph, layout: &'a Layout, strips: Tensor) -> Result<Self> {
        let (lanes, square) = (layout.lanes, [layout.strips(), EDGE * EDGE]);
        Ok(Self {
            layout,
            strips,
            left: layout.add_strips(graph, "lu/left", Scalar::F32, [lanes, layout.height])?,
            picks: layout.add_for_blocks(graph, "lu/picks", Scalar::U32, [lanes, PICKS])?,
            picked: layout.add_for_blocks(graph, "lu/picked", Scalar::F32, square)?,
            weights: layout.add_for_blocks(graph, "lu/weights", Scalar::F32, square)?,
        })
    }

    fn picks(&self, strip: usize, band: usize) -> Result<Tensor> {
        self.picks.index(strip % self.layout.lanes)?.index(band)
    }

    /// The copy that gives every lane the team's multipliers.
    pub(super) fn spread_left(&self, left: &Tensor) -> Result<(Tensor, Tensor)> {
        Ok((left.broadcast(&self.left.shape())?, self.left.clone()))
    }

    /// The same for picks: one list, or one for each band.
    pub(super) fn spread_picks(&self, picks: &Tensor) -> Result<(Tensor, Tensor)> {
        Ok((picks.broadcast(&self.picks.shape())?, self.picks.clone()))
    }

    /// Each block sets aside its rows among the pivots'.
    pub(super) fn pick(&self, graph: &mut Graph, program: &mut Program) -> Result<()> {
        let set = step(graph, program, "lu/pick");
        for strip in 1..self.layout.strips() {
            for (band, rows) in self.layout.bands() {
                graph
                    .add_vertex(set, "LuPick", self.layout.tile(strip, band))?
                    .connect("block", &self.strips.index(strip)?.slice(0, rows.clone())?)?
                    .connect("picks", &self.picks(strip, band)?)?
                    .connect("rows", &self.picked.index(strip)?.index(band)?)?
                    .set_count("first", rows.start)?
                    .set_count("height", rows.len())?
                    .set_count("until", finished(strip))?;
            }
        }
        Ok(())
    }

    /// What [`Self::pick`] has set aside right of the first strip: `[strips, solvers, bands, 64]`.
    pub(super) fn picked(&self) -> Result<Tensor> {
        let shape = [
            self.layout.strips() - 1,
            self.layout.bands().count(),
            SOLVERS,
            EDGE * COLUMNS,
        ];
        self.picked
            .slice(0, 1..)?
            .reshape(&shape)?
            .dim_shuffle(&[0, 2, 1, 3])
    }

    /// A new `[strips, solvers, 64]` on the solvers right of the first strip.
    pub(super) fn add_for_solvers(&self, graph: &mut Graph, name: &str) -> Result<Tensor> {
        let shape = [self.layout.strips() - 1, SOLVERS, EDGE * COLUMNS];
        let variable = graph.add_variable(name, Scalar::F32, &shape)?;
        for strip in 1..self.layout.strips() {
            for solver in 0..SOLVERS {
                let tile = self
                    .layout
                    .tile(strip, self.layout.solver_band(strip, solver));
                graph.set_tile(&variable.index(strip - 1)?.index(solver)?, tile)?;
            }
        }
        Ok(variable)
    }

    /// Finishes the pivots' rows of U in `set`, which runs next, and hands them to all blocks of
    /// their strips. `rows` has an entry for each strip and solver.
    pub(super) fn solve(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        set: ComputeSet,
        rows: &Tensor,
        core: &Tensor,
    ) -> Result<()> {
        let solved = self.add_for_solvers(graph, "lu/solved")?;
        let (layout, bands) = (self.layout, self.layout.bands().count());
        for strip in 1..layout.strips() {
            for solver in 0..SOLVERS {
                let band = layout.solver_band(strip, solver);
                graph
                    .add_vertex(set, "LuSolve", layout.tile(strip, band))?
                    .connect("rows", &rows.index(strip - 1)?.index(solver)?)?
                    .connect("picks", &self.picks(strip, band)?)?
                    .connect("core", core)?
                    .connect("weights", &solved.index(strip - 1)?.index(solver)?)?
                    .set_count("until", finished(strip))?;
            }
        }
        program.execute(set);
        // Weights lie by panels of the AMP units' width, then by blocks of 8 rows, and then by columns.
        let per_panel = MatMul::F32.block_width(graph.target()) / COLUMNS;
        let shape = [
            layout.strips() - 1,
            1,
            SOLVERS / per_panel,
            per_panel,
            2,
            8 * COLUMNS,
        ];
        let packed = solved.reshape(&shape)?.dim_shuffle(&[0, 1, 2, 4, 3, 5])?;
        let mut shape = packed.shape();
        shape[1] = bands;
        copy_all(
            program,
            &[(packed.broadcast(&shape)?, self.weights.slice(0, 1..)?)],
        )
    }

    /// Updates the strip after a panel, so that the team can go on with that.
    pub(super) fn update_next(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        panel: usize,
    ) -> Result<()> {
        let set = step(graph, program, "lu/update/next");
        for (band, rows) in self.layout.bands() {
            if EDGE * (panel + 1) < self.band_finished(rows.end) {
                self.add_update(graph, set, "MatMulF32", panel + 1, band)?;
            }
        }
        Ok(())
    }

    /// The compute set that updates all later strips.
    pub(super) fn update_rest(&self, graph: &mut Graph) -> Result<ComputeSet> {
        let set = graph.add_compute_set("lu/update/rest");
        for strip in 2..self.layout.strips() {
            for (band, rows) in self.layout.bands() {
                self.add_update(graph, set, "MatMulF32Until", strip, band)?
                    .connect("now", &self.picks(strip, band)?.index(EDGE)?)?
                    .set_count(
                        "until",
                        finished(strip - 1).min(self.band_finished(rows.end)),
                    )?;
            }
        }
        Ok(set)
    }

    /// The number of pivots from which on a band that ends at this row is finished.
    fn band_finished(&self, end: usize) -> usize {
        match self.layout.pivoting {
            Pivoting::Partial => usize::MAX,
            Pivoting::None => end + 1,
        }
    }

    fn add_update<'g>(
        &self,
        graph: &'g mut Graph,
        set: ComputeSet,
        class: &str,
        strip: usize,
        band: usize,
    ) -> Result<Vertex<'g>> {
        let (layout, rows) = (self.layout, self.layout.band(band));
        let a = self
            .left
            .index(strip % layout.lanes)?
            .slice(0, rows.clone())?;
        let (b, c) = (
            self.weights.index(strip)?.index(band)?,
            self.strips.index(strip)?.slice(0, rows.clone())?,
        );
        let place = (set, class, layout.tile(strip, band));
        add_product(
            graph,
            place,
            [&a, &b, &c],
            [EDGE; 2],
            [rows.len(), EDGE, EDGE],
            ADD,
        )
    }
}
