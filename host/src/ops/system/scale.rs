//! Scaling rows and columns by powers of two. The tiles get the words of doubles, so a number
//! need not fit a float before it is scaled.

use super::blocks::{Block, Cut, shape_of};
use super::wide::Wide;
use crate::ops::{Reduction, reduce, scalar, sub, zero};
use crate::{Graph, Program, Result, Scalar, Tensor, Vertex};

/// Element (i, j) of a matrix is divided by 2 to the power of `rows[i] + columns[j]`.
pub(super) struct Scales {
    rows: Tensor,
    columns: Tensor,
}

impl Scales {
    /// Turns the doubles in `a` and `b` into scaled pairs of floats, and gives the scales that turn
    /// their solution into X. The largest entry of each column of A is then from 1 to 2, and in B
    /// it is `2^level` times that. Rows come first, if `by_rows`.
    pub(super) fn equilibrate(
        graph: &mut Graph,
        program: &mut Program,
        [a, b]: [&Wide; 2],
        [a_cut, b_cut]: [Cut; 2],
        by_rows: bool,
        level: i32,
    ) -> Result<Self> {
        let axis = usize::from(by_rows);
        let mut rows = graph.add_variable("solve/exponents", Scalar::I32, &[a.shape()[axis]])?;
        graph.map_linearly(&rows)?;
        zero(graph, program, &rows)?;
        if by_rows {
            rows = largest_exponents(graph, program, &a.high, a_cut, 0, &rows)?;
        }
        let of_a = largest_exponents(graph, program, &a.high, a_cut, 1, &rows)?;
        let of_b = largest_exponents(graph, program, &b.high, b_cut, 1, &rows)?;
        let level = scalar(graph, level)?;
        let inverse = sub(graph, program, &level, &of_b)?;
        let of_b = sub(graph, program, &of_b, &level)?;
        for (matrix, cut, columns) in [(a, a_cut, of_a.clone()), (b, b_cut, of_b)] {
            let rows = rows.clone();
            let fields = [("high", &matrix.high), ("low", &matrix.low)];
            Self { rows, columns }.run(graph, program, "SplitDoubles", cut, fields)?;
        }
        Ok(Self {
            rows: of_a,
            columns: inverse,
        })
    }

    /// A scaled copy of a matrix of floats.
    pub(super) fn apply(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        from: &Tensor,
    ) -> Result<Tensor> {
        let cut = Cut::in_strips(graph, shape_of(from));
        let to = cut.add_matrix(graph, "solve/scaled")?;
        self.run(
            graph,
            program,
            "ScaleFloats",
            cut,
            [("from", from), ("to", &to)],
        )?;
        Ok(to)
    }

    fn run(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        class: &str,
        cut: Cut,
        fields: [(&str, &Tensor); 2],
    ) -> Result<()> {
        let set = graph.add_compute_set("solve/scale");
        for block in cut.blocks(graph) {
            let connect =
                |vertex, (field, matrix)| Vertex::connect(vertex, field, &block.of(matrix)?);
            let vertex = graph.add_vertex(set, class, block.tile)?;
            (fields.into_iter().try_fold(vertex, connect)?)
                .connect("rows", &self.rows.slice(0, block.rows.clone())?)?
                .connect("columns", &self.columns.slice(0, block.columns.clone())?)?
                .set_count("height", block.rows.len())?
                .set_count("width", block.columns.len())?;
        }
        program.execute(set);
        Ok(())
    }
}

/// For each row (axis 0) or column (axis 1) of doubles, the greatest exponent less its offset.
fn largest_exponents(
    graph: &mut Graph,
    program: &mut Program,
    high: &Tensor,
    cut: Cut,
    axis: usize,
    offsets: &Tensor,
) -> Result<Tensor> {
    let (shape, other) = (cut.shape, 1 - axis);
    let blocks = cut.blocks(graph);
    let layers = blocks.last().map_or(0, |last| last.place[other] + 1);
    let partials = graph.add_variable("solve/exponents", Scalar::I32, &[layers, shape[axis]])?;
    let set = graph.add_compute_set("solve/exponents");
    for block @ Block {
        rows,
        columns,
        place,
        tile,
    } in &blocks
    {
        let (ranges, strides) = ([rows, columns], [columns.len(), 1]);
        let largest = (partials.index(place[other])?).slice(0, ranges[axis].clone())?;
        graph.set_tile(&largest, *tile)?;
        graph
            .add_vertex(set, "LargestExponents", *tile)?
            .connect("high", &block.of(high)?)?
            .connect("offsets", &offsets.slice(0, ranges[other].clone())?)?
            .connect("largest", &largest)?
            .set_count("lines", ranges[axis].len())?
            .set_count("length", ranges[other].len())?
            .set_count("stride", strides[axis])?
            .set_count("step", strides[other])?;
    }
    program.execute(set);
    reduce(graph, program, &partials, &[0], Reduction::Max, Scalar::I32)
}
