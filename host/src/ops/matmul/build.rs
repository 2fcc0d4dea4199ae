//! Turning a plan into variables, vertices and steps.
//!
//! A pass has two stages. The tiles that need one block of B each pack a share of it. Then every
//! tile gathers its blocks of A and of the packed B, which are multicasts, and multiplies them.

use super::plan::{Part, Plan, Region, Share, Split};
use crate::ops::{Reduction, cast, reduce_into};
use crate::{ComputeSet, Graph, Program, Result, Scalar, Tensor, TileId, f16};
use foldhash::HashMap;
use ipu_kernels::MatMul;
use std::ops::Range;

/// How long a product is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lifetime {
    /// The caller gets it.
    Kept,
    /// The next step uses it up.
    Passing,
}

/// Copies that are made in one step, and so in one exchange.
#[derive(Default)]
struct Copies {
    from: Vec<Tensor>,
    to: Vec<Tensor>,
}

impl Copies {
    fn add(&mut self, from: &Tensor, to: &Tensor) {
        self.from.push(from.flatten());
        self.to.push(to.flatten());
    }

    fn append_to(self, program: &mut Program) -> Result<()> {
        if self.from.is_empty() {
            return Ok(());
        }
        program.copy(
            &Tensor::concat(&self.from, 0)?,
            &Tensor::concat(&self.to, 0)?,
        )
    }
}

/// The steps of one pass, in their order.
struct Pass {
    /// Brings operands that lie by columns to the tiles that share them out.
    fetch: Copies,
    /// Transposes the fetched shares of A on their tiles.
    transpose: Copies,
    /// Multicasts the blocks of A, where they would otherwise cross those of B.
    spread: Copies,
    pack: ComputeSet,
    multiply: ComputeSet,
    accumulates: bool,
}

pub(super) struct Builder<'a> {
    graph: &'a mut Graph,
    plan: Plan,
    a: &'a Tensor,
    b: &'a Tensor,
    /// The plan's first tile. It follows A, so that small products do not all land on tile 0.
    origin: TileId,
    zeros: HashMap<TileId, Tensor>,
}

/// Whether the neighbours in memory are those of a column.
fn lies_by_columns(matrices: &Tensor) -> bool {
    let order = matrices.storage_order();
    order.iter().rfind(|&&axis| axis != 0) == Some(&1) && !matrices.shape()[1..].contains(&1)
}

/// The results of the passes along an axis, side by side.
fn join(
    split: Split,
    axis: usize,
    pass: impl FnMut(Range<usize>) -> Result<Tensor>,
) -> Result<Tensor> {
    Tensor::concat(&split.spans().map(pass).collect::<Result<Vec<_>>>()?, axis)
}

fn relative(range: &Range<usize>, whole: &Range<usize>) -> Range<usize> {
    range.start - whole.start..range.end - whole.start
}

impl<'a> Builder<'a> {
    pub(super) fn new(
        graph: &'a mut Graph,
        plan: Plan,
        a: &'a Tensor,
        b: &'a Tensor,
    ) -> Result<Self> {
        let corner = graph.tile_mapping(&a.block([0..1, 0..1, 0..1])?)?;
        Ok(Self {
            origin: corner[0].0,
            graph,
            plan,
            a,
            b,
            zeros: HashMap::default(),
        })
    }

    /// The whole product, a region at a time.
    pub(super) fn product(
        mut self,
        program: &mut Program,
        output: Scalar,
        lifetime: Lifetime,
    ) -> Result<Tensor> {
        let Plan { groups, m, n, .. } = self.plan;
        let alone = groups.passes() * m.passes() * n.passes() == 1;
        let padded = !n.len.is_multiple_of(self.plan.block().1);
        // Partials take interleaved memory and have padding, so they seldom stay as the result.
        let may_stay = alone && (lifetime == Lifetime::Passing || !padded);
        join(groups, 0, |groups| {
            join(m, 1, |rows| {
                join(n, 2, |columns| {
                    let region = [groups.clone(), rows.clone(), columns.clone()];
                    let partials = self.partials(program, &region)?.slice(3, ..columns.len())?;
                    match self.plan.k.lanes {
                        1 if may_stay && partials.scalar() == output => partials.index(0),
                        1 => cast(self.graph, program, &partials.index(0)?, output),
                        _ => self.sum(program, &partials, output),
                    }
                })
            })
        })
    }

    /// Adds up the partials of a region. The lanes of k each collect and sum some rows of their cell.
    fn sum(&mut self, program: &mut Program, partials: &Tensor, output: Scalar) -> Result<Tensor> {
        let (plan, shape) = (self.plan, &partials.shape()[1..]);
        let sum = self
            .graph
            .add_variable("matmul/result", Scalar::F32, shape)?;
        let table = [plan.k.lanes, sum.len()];
        let table = self
            .graph
            .add_variable("matmul/terms", partials.scalar(), &table)?;
        let (mut terms, mut sums, mut start) = (Vec::new(), Vec::new(), 0);
        for (lanes, [groups, rows, columns]) in plan.result_shares([shape[0], shape[1], shape[2]]) {
            let share = sum.block([&groups, &rows, &columns].map(Clone::clone))?;
            let (tile, len) = (self.tile(lanes), share.len());
            self.graph.set_tile(&share, tile)?;
            self.graph
                .set_tile(&table.slice(1, start..start + len)?, tile)?;
            let block = partials.block([0..plan.k.lanes, groups, rows, columns])?;
            terms.push(block.reshape(&[plan.k.lanes, len])?);
            sums.push(share.flatten());
            start += len;
        }
        program.copy(&Tensor::concat(&terms, 1)?, &table)?;
        let sums = Tensor::concat(&sums, 0)?;
        reduce_into(self.graph, program, &table, &[0], Reduction::Sum, &sums)?;
        match output {
            Scalar::F32 => Ok(sum),
            _ => cast(self.graph, program, &sum, output),
        }
    }

    fn tile(&self, lanes: [usize; 4]) -> TileId {
        TileId((self.origin.0 + self.plan.place(lanes)) % self.graph.tiles())
    }

    /// The partial sums of a region: `[lanes of k, groups, rows, columns]`, with the columns padded
    /// to whole panels.
    fn partials(&mut self, program: &mut Program, region: &Region) -> Result<Tensor> {
        let (plan, [groups, rows, columns]) = (self.plan, region);
        let width = columns.len().next_multiple_of(plan.block().1);
        let shape = [plan.k.lanes, groups.len(), rows.len(), width];
        let partials = (self.graph).add_variable("matmul/partials", plan.partials(), &shape)?;
        for depth in plan.k.spans() {
            let mut pass = Pass {
                fetch: Copies::default(),
                transpose: Copies::default(),
                spread: Copies::default(),
                pack: self.graph.add_compute_set("matmul/pack"),
                multiply: self.graph.add_compute_set("matmul/multiply"),
                accumulates: depth.start != 0,
            };
            for part in plan.groups.parts(groups) {
                for k in plan.k.parts(&depth) {
                    let sums = partials.index(k.lane)?;
                    let sums = sums.slice(0, relative(&part.range, groups))?;
                    self.add_cells(&mut pass, region, &part, &k, &sums)?;
                }
            }
            pass.fetch.append_to(program)?;
            pass.transpose.append_to(program)?;
            program.execute(pass.pack);
            pass.spread.append_to(program)?;
            if !pass.accumulates {
                program.undefine(&partials);
            }
            program.execute(pass.multiply);
        }
        Ok(partials)
    }

    /// All cells with one part of the groups and one of k.
    fn add_cells(
        &mut self,
        pass: &mut Pass,
        [_, rows, columns]: &Region,
        groups: &Part,
        k: &Part,
        sums: &Tensor,
    ) -> Result<()> {
        let (plan, (block_depth, block_width)) = (self.plan, self.plan.block());
        let weights = (plan.n.parts(columns))
            .map(|n| self.weights(pass, groups, k, &n))
            .collect::<Result<Vec<_>>>()?;
        let depth = k.range.len().next_multiple_of(block_depth);
        for m in plan.m.parts(rows) {
            let a = self.rows(pass, groups, &m, k)?;
            for (n, b) in plan.n.parts(columns).zip(&weights) {
                let tile = self.tile([groups.lane, m.lane, k.lane, n.lane]);
                let width = n.range.len().next_multiple_of(block_width);
                let left = n.range.start - columns.start;
                let c = sums.slice(1, relative(&m.range, rows))?;
                let c = c.slice(2, left..left + width)?;
                if !pass.accumulates {
                    self.graph.set_tile(&c, tile)?;
                }
                let mut a = self.pad(&a, [m.range.len(), depth], tile)?;
                if plan.multicasts_cross() {
                    let near = self
                        .graph
                        .add_variable("matmul/left", a.scalar(), &a.shape())?;
                    self.graph.set_tile(&near, tile)?;
                    pass.spread.add(&a, &near);
                    a = near;
                }
                for group in 0..groups.range.len() {
                    (self.graph)
                        .add_vertex(pass.multiply, &plan.kernel.vertex().name, tile)?
                        .connect("a", &a.index(group)?)?
                        .connect("b", &b.index(group)?)?
                        .connect("c", &c.index(group)?)?
                        .set_count("aStride", depth)?
                        .set_count("bStride", depth * block_width)?
                        .set_count("cStride", width)?
                        .set_count("height", m.range.len())?
                        .set_count("depth", depth)?
                        .set_count("width", width)?
                        .set("mode", u32::from(pass.accumulates))?;
                }
            }
        }
        Ok(())
    }

    /// A block of A. One that lies by columns is first transposed, a share on each tile that needs
    /// it, since exchange would move it an element at a time.
    fn rows(&mut self, pass: &mut Pass, groups: &Part, m: &Part, k: &Part) -> Result<Tensor> {
        let block = (self.a).block([&groups.range, &m.range, &k.range].map(Clone::clone))?;
        if !lies_by_columns(&block) {
            return Ok(block);
        }
        let (columns, scalar) = (block.transpose()?, block.scalar());
        let rows = self
            .graph
            .add_variable("matmul/rows", scalar, &block.shape())?;
        let fetched = (self.graph).add_variable("matmul/columns", scalar, &columns.shape())?;
        for share in self.plan.row_shares(&(0..m.range.len())) {
            let tile = self.tile([groups.lane, m.lane, k.lane, share.lane]);
            let (from, to) = (
                fetched.slice(2, share.range.clone())?,
                rows.slice(1, share.range.clone())?,
            );
            self.graph.set_tile(&from, tile)?;
            self.graph.set_tile(&to, tile)?;
            pass.fetch.add(&columns.slice(2, share.range)?, &from);
            pass.transpose.add(&from.transpose()?, &to);
        }
        Ok(rows)
    }

    /// A packed block of B: `[groups, panels, blocks, columns of a block, rows of a block]`.
    fn weights(&mut self, pass: &mut Pass, groups: &Part, k: &Part, n: &Part) -> Result<Tensor> {
        let b = (self.b).block([&groups.range, &k.range, &n.range].map(Clone::clone))?;
        let (depth, width) = self.plan.block();
        let (rows, columns) = (0..k.range.len(), 0..n.range.len());
        let (panels, blocks) = (columns.end.div_ceil(width), rows.end.div_ceil(depth));
        let shape = [groups.range.len(), panels, blocks, width, depth];
        let packed = self
            .graph
            .add_variable("matmul/weights", b.scalar(), &shape)?;
        let by_columns = lies_by_columns(&b) || columns.len() == 1;
        for Share {
            lane,
            rows,
            columns,
        } in self.plan.weight_shares(&rows, &columns)
        {
            let tile = self.tile([groups.lane, lane, k.lane, n.lane]);
            let panels = columns.start / width..columns.end.div_ceil(width);
            let blocks = rows.start / depth..rows.end.div_ceil(depth);
            let (depth, width) = (blocks.len() * depth, panels.len() * width);
            let to = packed.slice(1, panels)?.slice(2, blocks)?;
            self.graph.set_tile(&to, tile)?;
            let from = b.slice(1, rows)?.slice(2, columns)?;
            if by_columns {
                // Packed blocks lie by columns too, so a copy does it.
                let from = self.pad(&from.transpose()?, [width, depth], tile)?;
                let order = [0, 1, 3, 2, 4];
                let from = from.reshape(&to.dim_shuffle(&order)?.shape())?;
                pass.fetch.add(&from.dim_shuffle(&order)?, &to);
            } else {
                let from = self.pad(&from, [depth, width], tile)?;
                self.pack(pass.pack, tile, &from, &to)?;
            }
        }
        Ok(packed)
    }

    fn pack(&mut self, set: ComputeSet, tile: TileId, from: &Tensor, to: &Tensor) -> Result<()> {
        let (kernel, shape) = (self.plan.kernel, from.shape());
        let packer = kernel.packer().expect("only FP8 has no packer");
        for group in 0..shape[0] {
            let vertex = (self.graph.add_vertex(set, &packer.name, tile)?)
                .connect("b", &from.index(group)?)?
                .connect("packed", &to.index(group)?)?
                .set_count("bStride", shape[2])?
                .set_count("depth", shape[1])?
                .set_count("width", shape[2])?;
            if kernel == MatMul::F32 {
                vertex.set("negate", 0_u32)?;
            }
        }
        Ok(())
    }

    /// Extends matrices to so many rows and columns, with zeros from the tile that uses them.
    fn pad(&mut self, matrices: &Tensor, size: [usize; 2], tile: TileId) -> Result<Tensor> {
        let mut padded = matrices.clone();
        for axis in [2, 1] {
            let mut shape = padded.shape();
            shape[axis] = size[axis - 1] - shape[axis];
            if shape[axis] != 0 {
                padded = Tensor::concat(&[padded, self.zero(tile)?.broadcast(&shape)?], axis)?;
            }
        }
        Ok(padded)
    }

    fn zero(&mut self, tile: TileId) -> Result<Tensor> {
        if let Some(zero) = self.zeros.get(&tile) {
            return Ok(zero.clone());
        }
        let zero = match self.plan.input() {
            Scalar::F32 => self.graph.add_constant("matmul/zero", &[], &[0_f32])?,
            _ => self.graph.add_constant("matmul/zero", &[], &[f16::ZERO])?,
        };
        self.graph.set_tile(&zero, tile)?;
        self.zeros.insert(tile, zero.clone());
        Ok(zero)
    }
}
