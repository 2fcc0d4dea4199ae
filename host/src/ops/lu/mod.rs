//! Blocked, right-looking LU factorization.

mod layout;
mod panel;
mod permute;
mod strips;
mod trailing;
mod vertices;

use super::{cast, fill};
use crate::{Error, Graph, Program, Result, Scalar, Tensor, TileId};
use layout::Layout;
pub use permute::permute_rows;
use strips::Strip;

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

/// A new `[rows, columns]` matrix of floats or halves, on the tiles from which [`lu`] takes it fastest.
pub fn lu_input(
    graph: &mut Graph,
    name: &str,
    scalar: Scalar,
    shape: [usize; 2],
) -> Result<Tensor> {
    check_type("lu_input", scalar)?;
    Layout::new("lu_input", graph, shape)?.add_matrix(graph, name, scalar, shape[1])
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
    let layout = Layout::new("lu", graph, [rows, columns])?;
    let factors = Lu {
        l: layout.add_matrix(graph, "lu/l", Scalar::F32, rows)?,
        u: layout.add_matrix(graph, "lu/u", Scalar::F32, columns)?,
        permutation: add_on(graph, "lu/permutation", Scalar::U32, &[rows], TileId(0))?,
        first_zero_pivot: add_on(graph, "lu/first_zero_pivot", Scalar::U32, &[], TileId(0))?,
    };
    let strips = program.in_phase("lu/load", |body| {
        let identity = Vec::from_iter(0..rows as u32);
        let identity = graph.add_constant("lu/identity", &[rows], &identity)?;
        graph.set_tile(&identity, TileId(graph.tiles() - 1))?;
        body.copy(&identity, &factors.permutation)?;
        fill(graph, body, &factors.first_zero_pivot, u32::MAX)?;
        let floats = match a.scalar() {
            Scalar::F32 => a.clone(),
            _ => cast(graph, body, a, Scalar::F32)?,
        };
        strips::load(graph, body, &layout, &floats)
    })?;
    for index in 0..rows.min(columns).div_ceil(layout.edge) {
        let round = Round {
            layout: &layout,
            strips: &strips,
            index,
        };
        let pivots = program.in_phase("lu/panel", |body| {
            round.factor_panel(graph, body, &factors, pivoting)
        })?;
        if pivoting == Pivoting::Partial {
            program.in_phase("lu/swap", |body| round.swap(graph, body, &pivots))?;
        }
        program.in_phase("lu/solve", |body| round.solve(graph, body))?;
        program.in_phase("lu/update", |body| round.update(graph, body))?;
    }
    program.in_phase("lu/split", |body| {
        strips::split(graph, body, &strips, &factors)
    })?;
    Ok(factors)
}

/// The work that follows from the pivots of one strip.
struct Round<'a> {
    layout: &'a Layout,
    strips: &'a [Strip],
    index: usize,
}

impl Round<'_> {
    /// The strip that holds the pivots.
    fn panel(&self) -> &Strip {
        &self.strips[self.index]
    }

    /// The row and column of the first pivot.
    fn top(&self) -> usize {
        self.panel().columns.start
    }

    /// The number of pivots.
    fn depth(&self) -> usize {
        self.panel().columns.end.min(self.layout.rows) - self.top()
    }
}

/// A new variable on one tile.
fn add_on(
    graph: &mut Graph,
    name: &str,
    scalar: Scalar,
    shape: &[usize],
    tile: TileId,
) -> Result<Tensor> {
    let variable = graph.add_variable(name, scalar, shape)?;
    graph.set_tile(&variable, tile)?;
    Ok(variable)
}

/// Copies from the first of each pair to the second, in one step.
fn copy_all(program: &mut Program, pairs: &[(Tensor, Tensor)]) -> Result<()> {
    let (from, to): (Vec<_>, Vec<_>) = (pairs.iter())
        .map(|(from, to)| (from.flatten(), to.flatten()))
        .unzip();
    program.copy(&Tensor::concat(&from, 0)?, &Tensor::concat(&to, 0)?)
}
