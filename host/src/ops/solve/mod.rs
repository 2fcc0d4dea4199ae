//! Triangular systems: substitution in the diagonal blocks, and matrix products between them.

mod build;
mod inputs;
mod options;
mod stage;
mod system;
mod triangle;

use super::{MatMulParams, PlanningCache};
use crate::{Error, Graph, Program, Result, Scalar, Tensor};
pub use inputs::{triangular_solve_lhs, triangular_solve_rhs};
pub use options::{Diagonal, Side, Triangle, TriangularSolveOptions};
pub(super) use stage::copy_blocks;
use system::{BlockTask, OPERATION, System};
pub use triangle::{first_zero_on_diagonal, triangular_mask};

/// The `X` of `A X = B` or `X A = B`, as a new tensor with the shape of `b`.
///
/// `a` is `[.., n, n]`, and `b` has the same batch axes. They are any views of one type, float or
/// half, and are kept. A zero on the diagonal gives infinities or NaNs; [`first_zero_on_diagonal`]
/// finds it. The phases are `solve/load`, `solve/substitute` and `solve/update`.
///
/// ```
/// use ipu_host::ops::{self, Diagonal, PlanningCache, Side, Triangle, TriangularSolveOptions};
/// use ipu_host::{Device, DeviceOptions, Graph, Program, Target};
///
/// let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
/// let a = graph.add_constant("a", &[2, 2], &[2., f32::NAN, 1., 4.])?;
/// let b = graph.add_constant("b", &[2, 1], &[6_f32, 11.])?;
/// graph.map_linearly(&a)?;
/// graph.map_linearly(&b)?;
/// let options = TriangularSolveOptions::new(Side::Left, Triangle::Lower, Diagonal::Stored);
/// let mut cache = PlanningCache::new();
/// let x = ops::triangular_solve(&mut graph, &mut program, &a, &b, &options, &mut cache)?;
/// graph.expose(&x)?;
///
/// let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
/// device.run(0)?;
/// assert_eq!(device.read::<f32>(&x)?, [3., 2.]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn triangular_solve(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
    b: &Tensor,
    options: &TriangularSolveOptions,
    cache: &mut PlanningCache,
) -> Result<Tensor> {
    let system = System::new(a.scalar(), &a.shape(), &b.shape(), options)?;
    if a.scalar() != b.scalar() {
        let problem = format!("{a:?} and {b:?} differ in type; cast one of them");
        return Err(Error::argument(OPERATION, problem));
    }
    if b.is_empty() {
        return graph.add_variable("solve/x", b.scalar(), &b.shape());
    }
    build::solve(graph, program, &system, [a, b], cache)
}

/// The distinct products of a [`triangular_solve`] on operands of these shapes.
///
/// Give them to [`PlanningCache::preplan`] with `options.matmul`: each adds one plan, and building
/// the solve then adds none.
pub fn triangular_solve_matmuls(
    scalar: Scalar,
    a: &[usize],
    b: &[usize],
    options: &TriangularSolveOptions,
) -> Result<Vec<MatMulParams>> {
    let system = System::new(scalar, a, b, options)?;
    let mut products = Vec::new();
    for step in system.steps() {
        if let BlockTask::Update { solved, pending } = step {
            let product = system.product(solved.len(), pending.len());
            if !products.contains(&product) {
                products.push(product);
            }
        }
    }
    Ok(products)
}
