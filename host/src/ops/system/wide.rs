//! Matrices in which each number is the sum of two floats, and so has 48 bits.

use super::blocks::{WIDEST, add_matrix, bands, dealt, shape_of};
use crate::ops::tiles::cut;
use crate::ops::{add, add_in_place, sub, transpose, zero};
use crate::{Graph, Program, Result, Tensor};

pub(super) struct Wide {
    /// The nearest floats.
    pub(super) high: Tensor,
    /// What they leave out.
    pub(super) low: Tensor,
}

impl Wide {
    pub(super) fn new(graph: &mut Graph, name: &str, shape: [usize; 2]) -> Result<Self> {
        Ok(Self {
            high: add_matrix(graph, name, shape)?,
            low: add_matrix(graph, &format!("{name}/low"), shape)?,
        })
    }

    pub(super) fn shape(&self) -> [usize; 2] {
        shape_of(&self.high)
    }

    pub(super) fn clear(&self, graph: &mut Graph, program: &mut Program) -> Result<()> {
        zero(graph, program, &self.high)?;
        zero(graph, program, &self.low)
    }

    pub(super) fn copy_from(&self, program: &mut Program, other: &Self) -> Result<()> {
        program.copy(&other.high, &self.high)?;
        program.copy(&other.low, &self.low)
    }

    pub(super) fn transposed(&self, graph: &mut Graph, program: &mut Program) -> Result<Self> {
        Ok(Self {
            high: transpose(graph, program, &self.high)?,
            low: transpose(graph, program, &self.low)?,
        })
    }

    /// Adds a matrix of floats. The two-sum is exact wherever the step is the smaller term.
    pub(super) fn add(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        step: &Tensor,
    ) -> Result<()> {
        add_in_place(graph, program, &self.low, step)?;
        let sum = add(graph, program, &self.high, &self.low)?;
        let taken = sub(graph, program, &sum, &self.high)?;
        let left = sub(graph, program, &self.low, &taken)?;
        self.copy_from(
            program,
            &Self {
                high: sum,
                low: left,
            },
        )
    }

    /// `self -= a x`. A tile keeps its rows of `a`, and is sent `x` piece by piece.
    pub(super) fn subtract_product(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        a: &Self,
        x: &Self,
    ) -> Result<()> {
        let bands = bands(graph, a.shape());
        let lanes = graph.tiles() as usize / bands.len();
        let [depth, vectors] = x.shape();
        for terms in cut(0..depth, WIDEST) {
            let width = (WIDEST / terms.len().max(bands[0].len())).clamp(1, 48);
            for round in Vec::from_iter(cut(0..vectors, width)).chunks(lanes) {
                let set = graph.add_compute_set("solve/residual");
                let parts = (round.iter())
                    .flat_map(|columns| bands.iter().map(move |rows| (rows, columns)));
                for (turn, (rows, columns)) in parts.enumerate() {
                    let tile = dealt(graph, turn);
                    let mut vertex = graph.add_vertex(set, "SubtractWideProduct", tile)?;
                    for (matrix, [high, low], place) in [
                        (self, ["cHigh", "cLow"], [rows, columns]),
                        (a, ["aHigh", "aLow"], [rows, &terms]),
                        (x, ["xHigh", "xLow"], [&terms, columns]),
                    ] {
                        let place = place.map(Clone::clone);
                        vertex = vertex
                            .connect(high, &matrix.high.block(place.clone())?)?
                            .connect(low, &matrix.low.block(place)?)?;
                    }
                    vertex
                        .set_count("height", rows.len())?
                        .set_count("width", columns.len())?
                        .set_count("depth", terms.len())?;
                }
                program.execute(set);
            }
        }
        Ok(())
    }
}
