//! The rounds of a factorization without pivoting. Tile 0 factors the corner of each panel, while the
//! others finish the update of the panel before. Then they solve for the rows below it and the columns beside it.

use super::grid::{Grid, PICKS};
use super::identity;
use super::layout::EDGE;
use crate::ops::tiles::{add_on, add_rows_on, copy_all};
use crate::{Graph, Program, Result, Scalar, Tensor, TileId};

/// Factors the strips in place, and returns the order of their rows, which is the identity.
pub(super) fn factor(graph: &mut Graph, program: &mut Program, grid: &Grid) -> Result<Tensor> {
    let (layout, panels) = (grid.layout, grid.layout.lower_strips());
    let team = Vec::from_iter(layout.team().map(|(tile, _)| tile));
    let (panel, left) = (
        layout.add_panel(graph, "lu/panel")?,
        layout.add_panel(graph, "lu/multipliers")?,
    );
    let core = add_on(graph, "lu/core", Scalar::F32, &[EDGE + 1, EDGE], TileId(0))?;
    let picks = add_on(graph, "lu/picks", Scalar::U32, &[PICKS], team[0])?;
    let done = add_rows_on(graph, "lu/done", Scalar::U32, 1, &team)?;
    let rows = grid.add_for_solvers(graph, "lu/rows")?;

    let corner = graph.add_compute_set("lu/corner");
    graph
        .add_vertex(corner, "LuCorner", TileId(0))?
        .connect("core", &core)?;

    let mut pick = Program::new();
    let spread_done = (picks.index(EDGE)?.broadcast(&done.shape())?, done.clone());
    copy_all(&mut pick, &[grid.spread_picks(&picks)?, spread_done])?;
    grid.pick(graph, &mut pick)?;
    let pick = graph.add_function(pick);
    let mut fetches = Vec::new();
    for (band, _) in layout.bands() {
        let mut fetch = Program::new();
        copy_all(
            &mut fetch,
            &[(grid.picked()?.slice(2, band..=band)?, rows.clone())],
        )?;
        fetches.push(graph.add_function(fetch));
    }

    let (set, mut solve) = (graph.add_compute_set("lu/solve"), Program::new());
    for (member, (tile, rows)) in layout.team().enumerate() {
        graph
            .add_vertex(set, "LuRows", tile)?
            .connect("panel", &panel.slice(0, rows.clone())?)?
            .connect("left", &left.slice(0, rows.clone())?)?
            .connect("core", &core)?
            .connect("done", &done.index(member)?.index(0)?)?
            .set_count("first", rows.start)?
            .set_count("height", rows.len())?;
    }
    solve.in_phase("lu/solve", |body| {
        grid.solve(graph, body, set, &rows, &core)
    })?;
    solve.in_phase("lu/update", |body| {
        copy_all(body, &[grid.spread_left(&left)?])
    })?;
    let (solve, rest) = (graph.add_function(solve), grid.update_rest(graph)?);

    let mut update_rest = Program::new();
    update_rest.in_phase("lu/update", |body| {
        body.execute(rest);
        Ok(())
    })?;
    let all_picks = all_picks(graph, panels)?;
    for index in 0..panels {
        let (strip, top) = (grid.strips.index(index)?, EDGE * index);
        program.in_phase("lu/panel", |body| {
            body.copy(&strip.slice(0, top..top + EDGE)?, &core.slice(0, ..EDGE)?)?;
            body.execute(corner);
            if index > 0 {
                body.copy(&panel, &grid.strips.index(index - 1)?)?;
            }
            body.copy(&strip, &panel)?;
            body.copy(&all_picks.index(index)?, &picks)
        })?;
        if index > 0 {
            program.append(update_rest.clone());
        }
        program.in_phase("lu/swap", |body| {
            body.call(pick);
            body.call(fetches[layout.band_of(top)]);
            Ok(())
        })?;
        program.call(solve);
        if index + 1 < layout.strips() {
            program.in_phase("lu/update", |body| grid.update_next(graph, body, index))?;
        }
    }
    program.append(update_rest);
    let permutation = add_on(
        graph,
        "lu/permutation",
        Scalar::U32,
        &[layout.rows],
        TileId(0),
    )?;
    program.in_phase("lu/split", |body| {
        body.copy(&panel, &grid.strips.index(panels - 1)?)?;
        body.copy(&identity(graph, layout.rows)?, &permutation)
    })?;
    Ok(permutation)
}

/// The picks of each panel, whose pivots are on the diagonal.
fn all_picks(graph: &mut Graph, panels: usize) -> Result<Tensor> {
    let of_panel = |top: u32| {
        (top..top + EDGE as u32)
            .map(|row| row << 16)
            .chain([top + EDGE as u32])
    };
    let words = Vec::from_iter((0..).step_by(EDGE).take(panels).flat_map(of_panel));
    let picks = graph.add_constant("lu/picks", &[panels, PICKS], &words)?;
    graph.set_tile(&picks, TileId(graph.tiles() - 1))?;
    Ok(picks)
}
