//! QR factorization by Householder reflections.

mod layout;
mod steps;

use super::{fill, zero};
use crate::{Error, Graph, Program, Result, Scalar, Tensor};
use layout::{Vectors, load_columns};

/// The options of [`qr`], [`qr_in_place`] and [`qr_apply`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QrOptions {
    /// The columns of A that one device loop finishes: at least 1, and 32 by default. Each loop
    /// has its own vertices and sends no row that earlier loops finished, so a small value costs
    /// memory and saves exchange cycles. The result does not depend on it.
    pub rows_per_iteration: usize,
}

impl Default for QrOptions {
    fn default() -> Self {
        Self {
            rows_per_iteration: 32,
        }
    }
}

impl QrOptions {
    fn chunk(&self, operation: &'static str) -> Result<usize> {
        match self.rows_per_iteration {
            0 => Err(Error::argument(
                operation,
                "`rows_per_iteration` must be at least 1",
            )),
            chunk => Ok(chunk),
        }
    }
}

/// The factors of `A = Q R`, as floats.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Qr {
    /// `[m, m]`, orthogonal.
    pub q: Tensor,
    /// `[m, n]`, and exactly zero below the diagonal.
    pub r: Tensor,
}

/// What [`qr_apply`] gives, as floats.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct QrApplied {
    /// `[m, n]`, and exactly zero below the diagonal.
    pub r: Tensor,
    /// `[m, k]`: the transpose of Q, times B.
    pub qtb: Tensor,
}

/// The float matrices that [`qr_in_place`] works on.
#[derive(Clone, Debug)]
pub struct QrMatrices {
    a: Tensor,
    q: Tensor,
    vectors: Vectors,
}

impl QrMatrices {
    /// A, `[m, n]`, which becomes R.
    pub fn a(&self) -> &Tensor {
        &self.a
    }

    /// Q, `[m, m]`.
    pub fn q(&self) -> &Tensor {
        &self.q
    }
}

/// Allocates A and Q, and initialises neither. A is stored transposed, and its columns and then Q's
/// rows are dealt to the tiles in runs.
pub fn create_qr_matrices(graph: &mut Graph, m: usize, n: usize) -> Result<QrMatrices> {
    let vectors = Vectors::new(graph, "create_qr_matrices", [m, n], m)?;
    Ok(QrMatrices {
        a: vectors.a()?,
        q: vectors.others()?,
        vectors,
    })
}

/// Overwrites A with R, and multiplies Q from the right by the orthogonal factor. To get that
/// factor, set Q to the identity first.
pub fn qr_in_place(
    graph: &mut Graph,
    program: &mut Program,
    matrices: &QrMatrices,
    options: &QrOptions,
) -> Result<()> {
    let (chunk, mut setup) = (options.chunk("qr_in_place")?, Program::new());
    matrices.vectors.clear_padding(graph, &mut setup)?;
    program.phase("qr/setup", setup);
    steps::factor(graph, program, &matrices.vectors, chunk)
}

/// Factors a float or half matrix of any shape and rank, in float. `a` is kept.
///
/// ```
/// use ipu_host::{Device, DeviceOptions, Graph, Program, Target, ops};
///
/// let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
/// let a = graph.add_constant("a", &[2, 1], &[3.0_f32, 4.0])?;
/// graph.map_linearly(&a)?;
/// let factors = ops::qr(&mut graph, &mut program, &a, &ops::QrOptions::default())?;
/// graph.expose(&factors.r)?;
///
/// let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
/// device.run(0)?;
/// assert_eq!(device.read::<f32>(&factors.r)?, [-5.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn qr(graph: &mut Graph, program: &mut Program, a: &Tensor, options: &QrOptions) -> Result<Qr> {
    let (chunk, [m, n]) = (options.chunk("qr")?, matrix_shape("qr", "A", a)?);
    let (vectors, mut setup) = (Vectors::new(graph, "qr", [m, n], m)?, Program::new());
    let (q, r) = (vectors.others()?, vectors.a()?);
    zero(graph, &mut setup, &vectors.storage)?;
    fill(graph, &mut setup, &vectors.diagonal_of_others()?, 1_f32)?;
    load_columns(graph, &mut setup, a, &r)?;
    program.phase("qr/setup", setup);
    steps::factor(graph, program, &vectors, chunk)?;
    Ok(Qr { q, r })
}

/// Factors `a`, `[m, n]`, and multiplies `b`, `[m, k]`, by the transpose of Q, which is never
/// formed. Both are float or half, and are kept.
///
/// If A is tall and of full rank, the first n rows of `r x = qtb` give the least-squares solution
/// of `a x = b`, and the other rows of `qtb` have the norm of its residual.
pub fn qr_apply(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
    b: &Tensor,
    options: &QrOptions,
) -> Result<QrApplied> {
    const NAME: &str = "qr_apply";
    let chunk = options.chunk(NAME)?;
    let ([m, n], [rows, k]) = (matrix_shape(NAME, "A", a)?, matrix_shape(NAME, "B", b)?);
    if rows != m {
        let problem = format!("A has {m} rows, and B has {rows}");
        return Err(Error::argument(NAME, problem));
    }
    let (vectors, mut setup) = (Vectors::new(graph, NAME, [m, n], k)?, Program::new());
    let (r, qtb) = (vectors.a()?, vectors.others()?.transpose()?);
    zero(graph, &mut setup, &vectors.storage)?;
    load_columns(graph, &mut setup, a, &r)?;
    load_columns(graph, &mut setup, b, &qtb)?;
    program.phase("qr/setup", setup);
    steps::factor(graph, program, &vectors, chunk)?;
    Ok(QrApplied { r, qtb })
}

fn matrix_shape(operation: &'static str, name: &str, tensor: &Tensor) -> Result<[usize; 2]> {
    match (tensor.scalar(), &tensor.shape()[..]) {
        (Scalar::F32 | Scalar::F16, &[rows, columns]) => Ok([rows, columns]),
        _ => Err(Error::argument(
            operation,
            format!("{name} must be a matrix of floats or halves, not {tensor:?}"),
        )),
    }
}
