//! Blocked, right-looking LU factorization. On a grid of tiles no row moves until the end, since exchange is static.

mod grid;
mod layout;
mod permute;
mod pivoted;
mod single;
mod strips;
mod unpivoted;

use super::cast;
use crate::{Error, Graph, Program, Result, Scalar, Tensor};
use grid::Grid;
use layout::Layout;
pub use permute::permute_rows;

/// How [`lu`] chooses its pivots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pivoting {
    /// The first element of the greatest magnitude on or below the diagonal, as in LAPACK.
    #[default]
    Partial,
    /// The diagonal element. The permutation is the identity.
    None,
}

/// The factors of an `[m, n]` matrix: `a[permutation] = l u`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lu {
    /// f32 `[m, m]`: lower triangular, with ones on the diagonal.
    pub l: Tensor,
    /// f32 `[m, n]`: upper triangular.
    pub u: Tensor,
    /// u32 `[m]`: for each row of `l u`, the row of `a` that it is.
    pub permutation: Tensor,
    /// A u32 of rank 0: the first column whose pivot was zero, from 0, or else `u32::MAX`.
    ///
    /// Such a column gets multipliers of zero. With [`Pivoting::Partial`] the factors still hold,
    /// and `u` is singular. With [`Pivoting::None`] they lack what was below that pivot.
    pub first_zero_pivot: Tensor,
}

fn check_type(operation: &'static str, scalar: Scalar) -> Result<()> {
    if matches!(scalar, Scalar::F32 | Scalar::F16) {
        return Ok(());
    }
    let problem = format!("the matrix must hold float or half, not {scalar}");
    Err(Error::argument(operation, problem))
}

/// The layout of a factorization on a grid, or none for one on a single tile.
fn choose(
    operation: &'static str,
    graph: &Graph,
    shape: [usize; 2],
    pivoting: Pivoting,
) -> Result<Option<Layout>> {
    match (
        Layout::new(operation, graph, shape, pivoting),
        single::cycles(graph.target(), shape),
    ) {
        (Ok(layout), Some(cycles)) if layout.cycles() < cycles => Ok(Some(layout)),
        (_, Some(_)) => Ok(None),
        (layout, None) => layout.map(Some),
    }
}

/// A new `[rows, columns]` matrix of floats or halves, on the tiles from which [`lu`] takes it fastest.
pub fn lu_input(
    graph: &mut Graph,
    name: &str,
    scalar: Scalar,
    shape: [usize; 2],
) -> Result<Tensor> {
    check_type("lu_input", scalar)?;
    let Some(layout) = choose("lu_input", graph, shape, Pivoting::Partial)? else {
        return super::tiles::add_on(graph, name, scalar, &shape, single::TILE);
    };
    let strips = layout.add_strips(graph, name, scalar, [layout.strips(), layout.rows])?;
    layout::matrix(&strips, layout.columns)
}

/// Factors a float or half matrix of any shape, in float. `a` may be any view, and is kept.
///
/// The cycles are reported in the phases `lu/load`, `lu/panel`, `lu/swap`, `lu/solve`, `lu/update`
/// and `lu/split`.
///
/// ```
/// use ipu_host::ops::{self, Pivoting};
/// use ipu_host::{Device, DeviceOptions, Graph, Program, Scalar, Target};
///
/// let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
/// let a = ops::lu_input(&mut graph, "a", Scalar::F32, [2, 2])?;
/// let lu = ops::lu(&mut graph, &mut program, &a, Pivoting::Partial)?;
/// for tensor in [&a, &lu.u, &lu.permutation] {
///     graph.expose(tensor)?;
/// }
///
/// let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
/// device.write(&a, &[1.0_f32, 5.0, 2.0, 4.0])?;
/// device.run(0)?;
/// assert_eq!(device.read::<u32>(&lu.permutation)?, [1, 0]);
/// assert_eq!(device.read::<f32>(&lu.u)?, [2.0, 4.0, 0.0, 3.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn lu(graph: &mut Graph, program: &mut Program, a: &Tensor, pivoting: Pivoting) -> Result<Lu> {
    check_type("lu", a.scalar())?;
    let [rows, columns] = a.shape()[..] else {
        return Err(Error::argument("lu", format!("{a:?} is not a matrix")));
    };
    let layout = choose("lu", graph, [rows, columns], pivoting)?;
    let floats = match a.scalar() {
        Scalar::F32 => a.clone(),
        _ => program.in_phase("lu/load", |body| cast(graph, body, a, Scalar::F32))?,
    };
    let Some(layout) = layout else {
        return single::factor(graph, program, &floats, pivoting);
    };
    let strips = program.in_phase("lu/load", |body| {
        strips::load(graph, body, &layout, &floats)
    })?;
    let grid = Grid::new(graph, &layout, strips)?;
    let permutation = match pivoting {
        Pivoting::Partial => pivoted::factor(graph, program, &grid)?,
        Pivoting::None => unpivoted::factor(graph, program, &grid)?,
    };
    program.in_phase("lu/split", |body| {
        strips::split(graph, body, &layout, &grid.strips, permutation)
    })
}

/// A constant with the numbers below `len`.
fn identity(graph: &mut Graph, len: usize) -> Result<Tensor> {
    let identity = graph.add_constant("lu/identity", &[len], &Vec::from_iter(0..len as u32))?;
    graph.map_linearly(&identity)?;
    Ok(identity)
}
