//! The LU vertices of `ipu-kernels` against plain Rust, and against their own cost formulas.

mod factor;
mod steps;

use std::sync::LazyLock;

use ipu_isa::Address;
use ipu_isa::abi::VertexKind;
use ndarray::Array2;

use crate::harness::{Program, Run, STATE, SUPERVISOR, TARGET};

const BASE: Address = Address(0x80000);

/// A square matrix with an even order, by rows. On the tile it lies at [`BASE`].
type Matrix = Array2<f32>;

/// Values between 1 and 2 in magnitude, with a diagonal that needs no pivoting.
fn random(order: usize) -> Matrix {
    let mut seed = order as u32;
    Matrix::from_shape_fn((order, order), |(y, x)| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let value = f32::from_bits(seed & 0x8000_0000 | 0x3f80_0000 | seed >> 8 & 0x7f_ffff);
        value * if y == x { 2.0 * order as f32 } else { 1.0 }
    })
}

fn bits(matrix: &Matrix) -> Vec<u32> {
    matrix.iter().map(|value| value.to_bits()).collect()
}

/// One round of the factorization: its diagonal block, and the extent of the panels beyond it.
#[derive(Clone, Copy, Debug)]
struct Round {
    first: usize,
    depth: usize,
    width: usize,
    height: usize,
}

impl Round {
    /// The value of a vertex's field, for working in place on a matrix of this order.
    fn field(self, class: &str, name: &str, order: usize) -> u32 {
        let (first, next) = (self.first, self.first + self.depth);
        let at = |y, x| BASE.0 as usize + 4 * (y * order + x);
        let value = match (class, name) {
            (_, "core") => at(first, first),
            ("LuRow", "panel") | (_, "top") => at(first, next),
            ("LuColumn", "panel") | (_, "left") => at(next, first),
            (_, "block") => at(next, next),
            (_, "depth") => self.depth,
            (_, "width") => self.width,
            (_, "height") => self.height,
            _ if name.ends_with("Stride") => order,
            _ => panic!("{class} has a field `{name}`"),
        };
        value as u32
    }
}

static VERTICES: LazyLock<Program> =
    LazyLock::new(|| Program::vertices(&["LuCore", "LuRow", "LuColumn", "LuBlock"]));

/// Runs a vertex on `matrix`, with registers and accumulators full of NaN. Of a multi-vertex, it
/// runs only `workers`.
fn launch(
    class: &str,
    matrix: &mut Matrix,
    round: Round,
    workers: impl IntoIterator<Item = u8>,
) -> Run {
    let vertex = ipu_kernels::vertex(class).unwrap();
    let mut machine = VERTICES.machine();
    machine.set_words(BASE, &bits(matrix));
    for (field, &offset) in vertex.fields().iter().zip(vertex.layout(TARGET).offsets()) {
        machine.set_words(
            STATE + offset,
            &[round.field(class, &field.name, matrix.nrows())],
        );
    }
    machine.poison_workers(u32::MAX);
    let entry = VERTICES.address(&vertex.entry);
    let run = if vertex.kind == VertexKind::Supervisor {
        machine.set_register(SUPERVISOR, "m0", STATE.0);
        machine.supervisor(entry).run().finished()
    } else {
        machine.workers(workers, entry).run().finished()
    };
    let words = run.machine.words(BASE, matrix.len());
    *matrix = Array2::from_shape_vec(matrix.dim(), words)
        .unwrap()
        .mapv(f32::from_bits);
    run
}
