//! A graph of the LU classes, scheduled as PopLibs does it for a square matrix of under 768 rows.
//!
//! There is no pivoting. Each round factors a diagonal block, solves the panels beside it, and
//! updates a band of the blocks that follow. The other blocks are updated during the next round's
//! first step.

use crate::lu_source::{class, rows};
use ipu_host::{ComputeSet, Graph, Program, Result, Scalar, Tensor, TileId};
use std::ops::Range;

/// The edge of a block, and the depth of a panel.
const EDGE: usize = 6;
/// The rows and columns of blocks that a round updates at once.
const BAND: usize = 16;

/// The matrices of a factorisation.
pub struct Factors {
    /// It starts as the matrix.
    pub upper: Tensor,
    /// Its blocks above the diagonal are never written.
    pub lower: Tensor,
}

struct Builder<'a> {
    graph: &'a mut Graph,
    size: usize,
    /// Each block with its tile, by row and column.
    blocks: Vec<Vec<(Tensor, TileId)>>,
}

pub fn factor(graph: &mut Graph, program: &mut Program, size: usize) -> Result<Factors> {
    let mut builder = Builder::new(graph, size)?;
    let mut deferred = Vec::new();
    for round in 0..builder.blocks.len() {
        program.execute(builder.core(round, &deferred)?);
        program.execute(builder.panels(round)?);
        let rest = round + 1..builder.blocks.len();
        let trailing = rest.clone().flat_map(|y| rest.clone().map(move |x| (y, x)));
        let (band, far): (Vec<_>, _) = trailing.partition(|&(y, x)| y.min(x) <= round + BAND);
        let set = builder.graph.add_compute_set("update");
        builder.update(set, round, &band)?;
        program.execute(set);
        deferred = far;
    }
    let lower = (builder.graph).add_variable("L", Scalar::F32, &[size, size])?;
    builder.graph.map_linearly(&lower)?;
    program.execute(builder.split(&lower)?);
    let strip = |blocks: &Vec<(Tensor, _)>| {
        Tensor::concat(&Vec::from_iter(blocks.iter().map(|it| it.0.clone())), 1)
    };
    let strips: Result<Vec<_>> = builder.blocks.iter().map(strip).collect();
    let upper = Tensor::concat(&strips?, 0)?;
    Ok(Factors { upper, lower })
}

/// The rows or columns of the matrix that a row or column of blocks holds.
fn span(index: usize, size: usize) -> Range<usize> {
    index * EDGE..size.min((index + 1) * EDGE)
}

/// The place of a block in the order of shells: a diagonal block, and then by turns the next block
/// of its row and of its column.
fn shell_order(y: usize, x: usize, count: usize) -> usize {
    let shell = y.min(x);
    count.pow(2) - (count - shell).pow(2) + 2 * y.abs_diff(x) - usize::from(x > y)
}

impl<'a> Builder<'a> {
    fn new(graph: &'a mut Graph, size: usize) -> Result<Self> {
        let count = size.div_ceil(EDGE);
        let mut blocks = vec![Vec::new(); count];
        for (y, strip) in blocks.iter_mut().enumerate() {
            for x in 0..count {
                let shape = [y, x].map(|index| span(index, size).len());
                let block = graph.add_variable("U", Scalar::F32, &shape)?;
                let tile = TileId(shell_order(y, x, count) as u32 % graph.tiles());
                graph.set_tile(&block, tile)?;
                strip.push((block, tile));
            }
        }
        Ok(Self {
            graph,
            size,
            blocks,
        })
    }

    fn block(&self, y: usize, x: usize) -> Tensor {
        self.blocks[y][x].0.clone()
    }

    /// `extents` name rows or columns of blocks, whose sizes the vertex is given. A template's
    /// vector variant serves if they are all even.
    fn add(
        &mut self,
        (set, tile): (ComputeSet, TileId),
        name: &str,
        matrices: &[(&str, Tensor)],
        extents: &[(&str, usize)],
    ) -> Result<()> {
        let size = self.size;
        let extents = (extents.iter()).map(|&(field, index)| (field, span(index, size).len()));
        let is_even = extents.clone().all(|(_, extent)| extent % 2 == 0);
        let align = (!name.ends_with("Split")).then_some(if is_even { 8 } else { 4 });
        let mut vertex = self.graph.add_vertex(set, &class(name, align), tile)?;
        for (field, matrix) in matrices {
            vertex = vertex.connect_rows(field, rows(matrix)?)?;
        }
        for (field, extent) in extents {
            vertex = vertex.set(field, extent as i32)?;
        }
        Ok(())
    }

    /// The diagonal block, beside the updates that the round before has left.
    fn core(&mut self, round: usize, deferred: &[(usize, usize)]) -> Result<ComputeSet> {
        let set = self.graph.add_compute_set("core");
        let mut tile = self.blocks[round][round].1;
        if !deferred.is_empty() {
            self.update(set, round - 1, deferred)?;
            let mut work = vec![0; self.graph.tiles() as usize];
            for &(y, x) in deferred {
                work[self.blocks[y][x].1.0 as usize] += 1;
            }
            tile = TileId((0..).zip(work).min_by_key(|it| it.1).map_or(0, |it| it.0));
        }
        let block = [("sliceLU", self.block(round, round))];
        self.add((set, tile), "Core", &block, &[("depth", round)])?;
        Ok(set)
    }

    fn panels(&mut self, round: usize) -> Result<ComputeSet> {
        let set = self.graph.add_compute_set("panels");
        for other in round + 1..self.blocks.len() {
            for (name, extent, y, x) in [
                ("Row", "width", round, other),
                ("Col", "height", other, round),
            ] {
                let matrices = [
                    ("sliceLUCore", self.block(round, round)),
                    ("sliceLU", self.block(y, x)),
                ];
                let extents = [("depth", round), (extent, other)];
                self.add((set, self.blocks[y][x].1), name, &matrices, &extents)?;
            }
        }
        Ok(set)
    }

    fn update(&mut self, set: ComputeSet, round: usize, blocks: &[(usize, usize)]) -> Result<()> {
        for &(y, x) in blocks {
            let matrices = [
                ("sliceLUCol", self.block(y, round)),
                ("sliceLURow", self.block(round, x).transpose()?),
                ("sliceLU", self.block(y, x)),
            ];
            let extents = [("depth", round), ("height", y), ("width", x)];
            self.add((set, self.blocks[y][x].1), "Block", &matrices, &extents)?;
        }
        Ok(())
    }

    /// Moves what lies below the diagonal to `lower`.
    fn split(&mut self, lower: &Tensor) -> Result<ComputeSet> {
        let set = self.graph.add_compute_set("split");
        for y in 0..self.blocks.len() {
            for x in 0..=y {
                let part = lower.block([y, x].map(|index| span(index, self.size)))?;
                let matrices = [("sliceLU", self.block(y, x)), ("sliceL", part)];
                let name = if x == y { "CoreSplit" } else { "BlockSplit" };
                let extents = [("height", y), ("width", x)];
                self.add((set, self.blocks[y][x].1), name, &matrices, &extents)?;
            }
        }
        Ok(set)
    }
}
