//! QR factorization by Householder reflections.

mod blocks;
mod columns;

use super::tiles::largest;
use super::{cast, fill, transpose, zero};
use crate::{Error, Graph, Program, Result, Scalar, Tensor};
use blocks::{Layout, Problem};
use columns::{Vectors, load_columns};

/// With up to so many entries, the compiler soon finds out whether a tight layout will do.
const SMALL: usize = 1 << 21;

/// How [`qr`] and [`qr_apply`] work. The methods round differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum QrMethod {
    /// Whichever is expected to be quicker on the graph's tiles.
    #[default]
    Quickest,
    /// One reflector at a time, on vectors that each lie whole on a tile. Its bits do not depend on
    /// the target or the number of tiles.
    Columns,
    /// Sixteen reflectors at a time on the AMP units, with each vector spread over many tiles.
    Blocks,
}

/// The options of [`qr`], [`qr_in_place`] and [`qr_apply`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QrOptions {
    /// The columns of A that one device loop of [`QrMethod::Columns`] finishes: at least 1, and 32
    /// by default. Each loop has its own vertices and sends no row that earlier loops finished, so a
    /// small value costs memory and saves exchange cycles. The result does not depend on it.
    pub rows_per_iteration: usize,
    /// [`qr_in_place`] always works by columns, and a reduced Q is always formed by blocks.
    pub method: QrMethod,
    /// Whether [`qr`] of a tall matrix gives only the first n columns of Q and rows of R.
    pub reduced: bool,
}

impl Default for QrOptions {
    fn default() -> Self {
        Self {
            rows_per_iteration: 32,
            method: QrMethod::Quickest,
            reduced: false,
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

    /// That of [`qr`].
    fn problem(&self, [rows, columns]: [usize; 2]) -> Problem {
        let is_reduced = self.reduced && rows > columns;
        Problem {
            rows,
            columns,
            others: if is_reduced { 0 } else { rows },
            is_reduced,
        }
    }

    /// The layout of a factorization by blocks, or none for one by columns.
    fn choose(
        &self,
        operation: &'static str,
        graph: &Graph,
        problem: Problem,
    ) -> Result<Option<Layout>> {
        let (target, tiles) = (graph.target(), graph.tiles() as usize);
        let Problem {
            rows: m,
            columns: n,
            ..
        } = problem;
        let may_go_by_columns = self.method != QrMethod::Blocks && !problem.is_reduced;
        if m == 0 || n == 0 || may_go_by_columns && self.method == QrMethod::Columns {
            return Ok(None);
        }
        let has_room = |problem| may_go_by_columns && columns::has_room(target, tiles, problem);
        let is_worth_a_try = may_go_by_columns
            && m.saturating_mul(problem.vectors()) <= SMALL
            && columns::fits(target, tiles, m, problem.vectors());
        let by_columns = is_worth_a_try || has_room(problem);
        match Layout::best(target, tiles, problem) {
            Some(layout)
                if by_columns && columns::cycles(tiles, problem) * 9 < layout.cycles() * 10 =>
            {
                Ok(None)
            }
            None if by_columns => Ok(None),
            None => {
                let fits =
                    |problem| has_room(problem) || Layout::best(target, tiles, problem).is_some();
                Err(Error::argument(operation, too_large(problem, fits)))
            }
            layout => Ok(layout),
        }
    }
}

/// Says what would fit.
fn too_large(problem: Problem, fits: impl Fn(Problem) -> bool) -> String {
    let (m, n) = (problem.rows, problem.columns);
    let fits = |rows, columns| {
        let others = if problem.others == m {
            rows
        } else {
            problem.others
        };
        fits(Problem {
            rows,
            columns,
            others,
            ..problem
        })
    };
    let square = largest(m.max(n), |size| fits(size, size));
    let tallest = match largest(m, |rows| fits(rows, n)) {
        0 => String::new(),
        _ if m == n => String::new(),
        most => format!(", or {most} x {n}"),
    };
    format!(
        "a {m} x {n} matrix does not fit with its factors: there is room for about {square} x {square}{tallest}"
    )
}

/// The factors of `A = Q R`, as floats.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Qr {
    /// `[m, m]`, orthogonal. If it is reduced, `[m, n]`.
    pub q: Tensor,
    /// `[m, n]`, and exactly zero below the diagonal. If it is reduced, `[n, n]`.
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
    columns::factor(graph, program, &matrices.vectors, chunk)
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
    let problem @ Problem { is_reduced, .. } = options.problem([m, n]);
    if let Some(layout) = options.choose("qr", graph, problem)? {
        let matrix = program.in_phase("qr/setup", |body| floats_by_rows(graph, body, a))?;
        let [r, other] = blocks::factor(graph, program, &layout, &matrix)?;
        let q = if is_reduced {
            other
        } else {
            other.transpose()?
        };
        return Ok(Qr { q, r });
    }
    let (vectors, mut setup) = (
        Vectors::new(graph, "qr", [m, n], problem.others)?,
        Program::new(),
    );
    let (q, r) = (vectors.others()?, vectors.a()?);
    if is_reduced {
        // Only a matrix without columns is reduced here.
        return Ok(Qr {
            q: q.transpose()?,
            r: r.slice(0, ..0)?,
        });
    }
    zero(graph, &mut setup, &vectors.storage)?;
    fill(graph, &mut setup, &vectors.diagonal_of_others()?, 1_f32)?;
    load_columns(graph, &mut setup, a, &r)?;
    program.phase("qr/setup", setup);
    columns::factor(graph, program, &vectors, chunk)?;
    Ok(Qr { q, r })
}

/// Refuses a shape that [`qr`] would.
pub(super) fn check_qr(graph: &Graph, shape: [usize; 2], options: &QrOptions) -> Result<()> {
    options
        .choose("qr", graph, options.problem(shape))
        .map(drop)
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
    let problem = Problem {
        rows: m,
        columns: n,
        others: k,
        is_reduced: false,
    };
    if let Some(layout) = options.choose(NAME, graph, problem)? {
        let both = program.in_phase("qr/setup", |body| {
            Tensor::concat(
                &[
                    floats_by_rows(graph, body, a)?,
                    floats_by_rows(graph, body, b)?,
                ],
                1,
            )
        })?;
        let [r, qtb] = blocks::factor(graph, program, &layout, &both)?;
        return Ok(QrApplied { r, qtb });
    }
    let (vectors, mut setup) = (Vectors::new(graph, NAME, [m, n], k)?, Program::new());
    let (r, qtb) = (vectors.a()?, vectors.others()?.transpose()?);
    zero(graph, &mut setup, &vectors.storage)?;
    load_columns(graph, &mut setup, a, &r)?;
    load_columns(graph, &mut setup, b, &qtb)?;
    program.phase("qr/setup", setup);
    columns::factor(graph, program, &vectors, chunk)?;
    Ok(QrApplied { r, qtb })
}

/// A matrix as floats whose neighbours in memory are those of a row. Exchange would move others one by one.
fn floats_by_rows(graph: &mut Graph, program: &mut Program, matrix: &Tensor) -> Result<Tensor> {
    let floats = match matrix.scalar() {
        Scalar::F32 => matrix.clone(),
        _ => cast(graph, program, matrix, Scalar::F32)?,
    };
    match floats.storage_order() == [1, 0] && floats.shape()[1] > 1 {
        true => transpose(graph, program, &floats.transpose()?),
        false => Ok(floats),
    }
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
