//! The product of two wide matrices, from which the residuals come.

use super::blocks::{Cut, WIDEST, dealt, height};
use super::wide::Wide;
use crate::ops::scalar;
use crate::ops::tiles::cut;
use crate::{ComputeSet, Graph, Program, Result, TileId};
use std::ops::Range;

/// The most elements that a vertex is sent of `x` or of the result.
const MOST_ELEMENTS: usize = 4096;
/// The most that it is sent of `a`.
const MOST_OF_A: usize = 8192;
/// A sum is shared between tiles only if it has at least so many terms.
const LONG_SUM: usize = 2048;

/// The rows, terms and vectors of one vertex.
type Task = [Range<usize>; 3];

impl Wide {
    /// `self -= a x`. With few vectors a tile keeps its rows of `a`. With many it takes a strip of
    /// them, and the rows of `a` are multicast, a panel at a time.
    pub(super) fn subtract_product(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        a: &Self,
        x: &Self,
    ) -> Result<()> {
        let ([rows, depth], vectors) = (a.shape(), x.shape()[1]);
        let tiles = graph.tiles() as usize;
        let width = Cut::in_strips(graph, x.shape()).block[1];
        let lanes = tiles / vectors.div_ceil(width);
        let layers = (lanes / rows).min(depth.isqrt());
        if depth >= LONG_SUM && layers > 1 {
            return self.subtract_in_layers(graph, program, [a, x], width, layers);
        }
        let terms = even(depth, WIDEST.min(MOST_ELEMENTS / width));
        let in_place = width == vectors && terms == depth;
        let most = match in_place {
            true => MOST_ELEMENTS / width,
            false => (MOST_ELEMENTS / width).min(MOST_OF_A / terms),
        };
        let panels = Cut {
            shape: [rows, depth],
            block: [even(height(rows, lanes, depth), most), terms],
        };
        let mut a = a.clone();
        if width < vectors {
            let staged = Self::new(graph, "solve/panels", panels)?;
            program.copy(&a.high, &staged.high)?;
            program.copy(&a.low, &staged.low)?;
            a = staged;
        }
        for terms in cut(0..depth, terms) {
            let task = |rows: Range<usize>| {
                let terms = terms.clone();
                cut(0..vectors, width).map(move |columns| [rows.clone(), terms.clone(), columns])
            };
            let tasks = Vec::from_iter(cut(0..rows, panels.block[0]).flat_map(task));
            for round in tasks.chunks(tiles) {
                let set = graph.add_compute_set("solve/residual");
                for (turn, task) in round.iter().enumerate() {
                    add_vertex(graph, set, dealt(graph, turn), [self, &a, x], task)?;
                }
                program.execute(set);
            }
        }
        Ok(())
    }

    /// The same for few long sums. Each layer of tiles takes some of the terms, and a second product
    /// adds up the layers.
    fn subtract_in_layers(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        [a, x]: [&Self; 2],
        width: usize,
        layers: usize,
    ) -> Result<()> {
        let ([rows, vectors], depth) = (self.shape(), a.shape()[1]);
        let terms = even(depth.div_ceil(layers), WIDEST.min(MOST_ELEMENTS / width));
        let blocks = Cut {
            shape: [layers * rows, vectors],
            block: [1, width],
        };
        let sums = Self::new(graph, "solve/layers", blocks)?;
        sums.clear(graph, program)?;
        for round in Vec::from_iter(cut(0..depth, terms)).chunks(layers) {
            let set = graph.add_compute_set("solve/residual");
            for block in blocks.blocks(graph) {
                let (layer, row) = (block.place[0] / rows, block.place[0] % rows);
                let Some(terms) = round.get(layer) else {
                    continue;
                };
                let sums = sums.view(|all| all.slice(0, layer * rows..(layer + 1) * rows))?;
                let task = [row..row + 1, terms.clone(), block.columns];
                add_vertex(graph, set, block.tile, [&sums, a, x], &task)?;
            }
            program.execute(set);
        }
        let signs = Self {
            high: scalar(graph, -1_f32)?.broadcast(&[1, layers])?,
            low: scalar(graph, 0_f32)?.broadcast(&[1, layers])?,
        };
        let sums = sums.view(|all| all.reshape(&[layers, rows * vectors]))?;
        (self.view(|all| all.reshape(&[1, rows * vectors]))?)
            .subtract_product(graph, program, &signs, &sums)
    }
}

/// The size of the fewest equal parts of `len` that have at most `most` each.
fn even(len: usize, most: usize) -> usize {
    len.div_ceil(len.div_ceil(most))
}

fn add_vertex(
    graph: &mut Graph,
    set: ComputeSet,
    tile: TileId,
    [c, a, x]: [&Wide; 3],
    [rows, terms, columns]: &Task,
) -> Result<()> {
    let mut vertex = graph.add_vertex(set, "SubtractWideProduct", tile)?;
    for (matrix, [high, low], place) in [
        (c, ["cHigh", "cLow"], [rows, columns]),
        (a, ["aHigh", "aLow"], [rows, terms]),
        (x, ["xHigh", "xLow"], [terms, columns]),
    ] {
        let block = matrix.view(|words| words.block(place.map(Clone::clone)))?;
        vertex = vertex
            .connect(high, &block.high)?
            .connect(low, &block.low)?;
    }
    vertex
        .set_count("height", rows.len())?
        .set_count("width", columns.len())?
        .set_count("depth", terms.len())
        .map(drop)
}
