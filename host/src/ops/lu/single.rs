//! A factorization on one tile, which swaps rows as it goes. Small matrices gain nothing from a grid.

use super::{Lu, Pivoting, identity};
use crate::ops::tiles::{ADD, add_on, add_product, copy_all, cut, step};
use crate::ops::{fill, zero};
use crate::{Graph, Program, Result, Scalar, Target, Tensor, TileId};
use ipu_kernels::MatMul;
use std::ops::Range;

pub(super) const TILE: TileId = TileId(0);
/// The most columns that one `LuPanel` takes. The AMP units bring the others up to date.
const GROUP: usize = 16;
const MOST_COLUMNS: usize = 1008;
/// The bytes of code, stacks and tables.
const RESERVE: usize = 48 << 10;

/// An estimate that only chooses the method, or none if the matrix does not fit one tile.
pub(super) fn cycles(target: Target, [rows, columns]: [usize; 2]) -> Option<usize> {
    if rows.max(columns) > MOST_COLUMNS || rows == 0 || columns == 0 {
        return None;
    }
    let (width, interleaved) = (columns.next_multiple_of(GROUP), target.interleaved());
    let has_room = 4 * rows * (rows + 3 * width + 2 * GROUP) + RESERVE
        <= target.memory_bytes() as usize
        && 4 * (rows + GROUP) * width <= (interleaved.end.0 - interleaved.start.0) as usize;
    let of_pivot = |pivot: usize| {
        let (below, right) = (
            rows - pivot,
            columns.saturating_sub(pivot / GROUP * GROUP + GROUP),
        );
        800 + 4 * width + (10 + columns.min(GROUP) / 2) * below + right * (16 + below / 10)
    };
    has_room.then(|| {
        2500 + rows * (rows + 3 * width) + (0..rows.min(columns)).map(of_pivot).sum::<usize>()
    })
}

/// The working copy, by rows, with its columns padded to whole blocks of AMP weights.
struct Matrix {
    data: Tensor,
    rows: usize,
    columns: usize,
    stride: usize,
}

pub(super) fn factor(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
    pivoting: Pivoting,
) -> Result<Lu> {
    let [rows, columns] = [0, 1].map(|axis| a.shape()[axis]);
    let stride = columns.next_multiple_of(MatMul::F32.block_width(graph.target()));
    let mut add = |name, scalar, shape: &[usize]| add_on(graph, name, scalar, shape, TILE);
    let factors = Lu {
        l: add("lu/l", Scalar::F32, &[rows, rows])?,
        u: add("lu/u", Scalar::F32, &[rows, columns])?,
        permutation: add("lu/permutation", Scalar::U32, &[rows])?,
        first_zero_pivot: add("lu/first_zero_pivot", Scalar::U32, &[])?,
    };
    let data = add("lu/matrix", Scalar::F32, &[rows, stride])?;
    let matrix = Matrix {
        data,
        rows,
        columns,
        stride,
    };
    program.in_phase("lu/load", |body| {
        let identity = identity(graph, rows)?;
        graph.set_tile(&identity, TILE)?;
        body.copy(&identity, &factors.permutation)?;
        fill(graph, body, &factors.first_zero_pivot, u32::MAX)?;
        if stride > columns {
            zero(graph, body, &matrix.data)?;
        }
        body.copy(a, &matrix.data.slice(1, ..columns)?)
    })?;
    for group in cut(0..rows.min(columns), GROUP) {
        program.in_phase("lu/panel", |body| {
            matrix.eliminate(graph, body, &factors, group.clone(), pivoting)
        })?;
        if group.start + GROUP < columns && group.len() > 1 {
            program.in_phase("lu/update", |body| matrix.update(graph, body, group))?;
        }
    }
    program.in_phase("lu/split", |body| matrix.split(graph, body, &factors))?;
    Ok(factors)
}

impl Matrix {
    /// The memory from `column` of the first of these rows to the end of the last.
    fn span(&self, rows: Range<usize>, column: usize) -> Result<Tensor> {
        self.data.slice(0, rows)?.flatten().slice(0, column..)
    }

    fn eliminate(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        factors: &Lu,
        group: Range<usize>,
        pivoting: Pivoting,
    ) -> Result<()> {
        let row = add_on(graph, "lu/pivot_row", Scalar::F32, &[self.stride], TILE)?;
        let pivots = add_on(graph, "lu/pivots", Scalar::U32, &[group.len()], TILE)?;
        let set = step(graph, program, "lu/panel/eliminate");
        graph
            .add_vertex(set, "LuPanel", TILE)?
            .connect("strip", &self.data)?
            .connect("pivotRow", &row)?
            .connect("order", &factors.permutation)?
            .connect("pivots", &pivots)?
            .connect("firstZero", &factors.first_zero_pivot)?
            .set_count("stride", self.stride)?
            .set_count("height", self.rows)?
            .set_count("first", group.start)?
            .set_count(
                "width",
                GROUP.min(self.columns.next_multiple_of(2) - group.start),
            )?
            .set_count("count", group.len())?
            .set("origin", 0_u32)?
            .set("pivoting", u32::from(pivoting == Pivoting::Partial))?;
        Ok(())
    }

    /// Applies a group of pivots to the columns right of it.
    fn update(&self, graph: &mut Graph, program: &mut Program, group: Range<usize>) -> Result<()> {
        let (right, depth, below) = (group.start + GROUP, group.len(), group.end..self.rows);
        let (top, width) = (self.span(group.clone(), right)?, self.stride - right);
        let left = add_on(
            graph,
            "lu/left",
            Scalar::F32,
            &[depth + below.len(), GROUP],
            TILE,
        )?;
        let set = step(graph, program, "lu/update/copy");
        graph
            .add_vertex(set, "LuCopy", TILE)?
            .connect("from", &self.span(group.start..self.rows, group.start)?)?
            .connect("to", &left)?
            .set_count("stride", self.stride)?
            .set_count("width", GROUP)?
            .set_count("height", depth + below.len())?;
        let set = step(graph, program, "lu/update/solve");
        graph
            .add_vertex(set, "LuRow", TILE)?
            .connect("core", &left.slice(0, ..depth)?)?
            .connect("panel", &top)?
            .set_count("coreStride", GROUP)?
            .set_count("panelStride", self.stride)?
            .set_count("depth", depth)?
            .set_count("width", width)?;
        if below.is_empty() {
            return Ok(());
        }
        let weights = add_on(graph, "lu/weights", Scalar::F32, &[depth * width], TILE)?;
        let set = step(graph, program, "lu/update/pack");
        graph
            .add_vertex(set, "PackF32", TILE)?
            .connect("b", &top)?
            .connect("packed", &weights)?
            .set_count("bStride", self.stride)?
            .set_count("depth", depth)?
            .set_count("width", width)?
            .set("negate", 1_u32)?;
        let place = (
            step(graph, program, "lu/update/multiply"),
            "MatMulF32",
            TILE,
        );
        let operands = [
            &left.slice(0, depth..)?,
            &weights,
            &self.span(below.clone(), right)?,
        ];
        add_product(
            graph,
            place,
            operands,
            [GROUP, self.stride],
            [below.len(), depth, width],
            ADD,
        )
        .map(drop)
    }

    /// Writes every element of L and U.
    fn split(&self, graph: &mut Graph, program: &mut Program, Lu { l, u, .. }: &Lu) -> Result<()> {
        zero(graph, program, l)?;
        zero(graph, program, u)?;
        fill(
            graph,
            program,
            &l.flatten().step_by(0, self.rows + 1)?,
            1_f32,
        )?;
        let mut copies = Vec::new();
        for row in 0..self.rows {
            let diagonal = row.min(self.columns);
            for (factor, columns) in [(l, 0..diagonal), (u, diagonal..self.columns)] {
                let part = |matrix: &Tensor| matrix.index(row)?.slice(0, columns.clone());
                copies.push((part(&self.data)?, part(factor)?));
            }
        }
        copy_all(program, &copies)
    }
}
