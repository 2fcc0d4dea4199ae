//! The rounds of a factorization with partial pivoting. A team factors each panel, with one exchange
//! for each pivot, while the grid finishes the update of the panel before.

use super::grid::{Grid, PICKS};
use super::identity;
use super::layout::{EDGE, Layout};
use crate::ops::tiles::{add_on, add_rows_on, copy_all, gather_all};
use crate::ops::{fill, zero};
use crate::{ComputeSet, Graph, Program, Result, Scalar, Tensor, TileId};

/// A row, its key and its tag.
const OFFER: usize = EDGE + 2;

/// The fields of `LuOffer` and `LuEliminate`. All but the first two have a row for each tile.
struct Team<'a> {
    layout: &'a Layout,
    panel: Tensor,
    left: Tensor,
    offers: Tensor,
    sent: Tensor,
    core: Tensor,
    picks: Tensor,
    order: Tensor,
    live: Tensor,
}

impl<'a> Team<'a> {
    fn new(graph: &mut Graph, program: &mut Program, layout: &'a Layout) -> Result<Self> {
        let tiles = Vec::from_iter(layout.team().map(|(tile, _)| tile));
        let (offers, live) = (
            tiles.len().next_multiple_of(4),
            2 + 2 * layout.band(0).len(),
        );
        let mut add = |name, scalar, len| add_rows_on(graph, name, scalar, len, &tiles);
        let team = Self {
            layout,
            offers: add("lu/offers", Scalar::F32, offers * OFFER)?.reshape(&[
                tiles.len(),
                offers,
                OFFER,
            ])?,
            sent: add("lu/offer", Scalar::F32, OFFER)?,
            core: add("lu/core", Scalar::F32, EDGE * EDGE)?,
            picks: add("lu/picks", Scalar::U32, PICKS)?,
            order: add("lu/order", Scalar::U32, layout.rows)?,
            live: add("lu/live", Scalar::U32, live)?,
            panel: layout.add_panel(graph, "lu/panel")?,
            left: layout.add_panel(graph, "lu/multipliers")?,
        };
        // As a key, this float is -1.
        fill(graph, program, &team.offers, f32::from_bits(u32::MAX))?;
        zero(graph, program, &team.core)?;
        zero(graph, program, &team.picks)?;
        let mut lists = Vec::new();
        for (band, rows) in layout.bands() {
            lists.extend([rows.len() as u32, 0]);
            lists.extend(
                (0..)
                    .zip(rows)
                    .flat_map(|(index, row)| [(row as u32) << 16 | index << 6, index << 3]),
            );
            lists.resize((band + 1) * live, 0);
        }
        let lists = graph.add_constant("lu/live", &team.live.shape(), &lists)?;
        graph.map_in_grains(&lists, live, live)?;
        let order = identity(graph, layout.rows)?.broadcast(&team.order.shape())?;
        program.copy(&order, &team.order)?;
        program.copy(&lists, &team.live)?;
        Ok(team)
    }

    fn compute_set(&self, graph: &mut Graph, name: &str, class: &str) -> Result<ComputeSet> {
        let set = graph.add_compute_set(name);
        for (band, (tile, rows)) in self.layout.team().enumerate() {
            graph
                .add_vertex(set, class, tile)?
                .connect("panel", &self.panel.slice(0, rows.clone())?)?
                .connect("left", &self.left.slice(0, rows.clone())?)?
                .connect("offers", &self.offers.index(band)?)?
                .connect("sent", &self.sent.index(band)?)?
                .connect("core", &self.core.index(band)?)?
                .connect("picks", &self.picks.index(band)?)?
                .connect("order", &self.order.index(band)?)?
                .connect("live", &self.live.index(band)?)?
                .set_count("band", band)?
                .set_count("quads", self.offers.shape()[1] / 4)?
                .set_count("first", rows.start)?
                .set_count("height", rows.len())?;
        }
        Ok(set)
    }

    /// The work of one pivot.
    fn pivot(&self, graph: &mut Graph) -> Result<Program> {
        let mut program = Program::new();
        copy_all(&mut program, &gather_all(&self.sent, &self.offers)?)?;
        program.execute(self.compute_set(graph, "lu/eliminate", "LuEliminate")?);
        Ok(program)
    }

    /// Hands a factored panel to the grid, up to the rows of U that its update needs.
    fn hand_over(&self, graph: &mut Graph, grid: &Grid) -> Result<Program> {
        let mut program = Program::new();
        program.in_phase("lu/swap", |body| {
            let (picks, to) = grid.spread_picks(&self.picks)?;
            body.copy(&picks, &to)?;
            grid.pick(graph, body)
        })?;
        program.in_phase("lu/solve", |body| {
            let set = graph.add_compute_set("lu/solve");
            grid.solve(graph, body, set, &grid.picked()?, &self.core.index(0)?)
        })?;
        program.in_phase("lu/update", |body| {
            copy_all(body, &[grid.spread_left(&self.left)?])
        })?;
        Ok(program)
    }
}

/// Factors the strips in place, and returns the order in which their rows belong.
pub(super) fn factor(graph: &mut Graph, program: &mut Program, grid: &Grid) -> Result<Tensor> {
    let layout = grid.layout;
    let team = program.in_phase("lu/load", |body| Team::new(graph, body, layout))?;
    let offer = team.compute_set(graph, "lu/offer", "LuOffer")?;
    let [pivot, hand_over] =
        [team.pivot(graph)?, team.hand_over(graph, grid)?].map(|it| graph.add_function(it));
    let (rest, pivots) = (grid.update_rest(graph)?, layout.rows.min(layout.columns));
    let update_rest = |program: &mut Program| {
        program.in_phase("lu/update", |body| {
            body.execute(rest);
            Ok(())
        })
    };
    for panel in 0..layout.lower_strips() {
        let strip = grid.strips.index(panel)?;
        program.in_phase("lu/panel", |body| body.copy(&strip, &team.panel))?;
        if panel > 0 {
            update_rest(program)?;
        }
        program.in_phase("lu/panel", |body| {
            let mut each = Program::new();
            each.call(pivot);
            body.execute(offer);
            body.repeat(EDGE.min(pivots - EDGE * panel) as u32, each);
            body.copy(&team.panel, &strip)
        })?;
        if panel + 1 < layout.strips() {
            program.call(hand_over);
            program.in_phase("lu/update", |body| grid.update_next(graph, body, panel))?;
        }
    }
    if layout.lower_strips() + 1 < layout.strips() {
        update_rest(program)?;
    }
    let permutation = add_on(
        graph,
        "lu/permutation",
        Scalar::U32,
        &[layout.rows],
        TileId(0),
    )?;
    program.in_phase("lu/split", |body| {
        body.copy(&team.order.index(0)?, &permutation)
    })?;
    Ok(permutation)
}
