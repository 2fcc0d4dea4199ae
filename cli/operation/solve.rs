//! `ipu solve`.

use std::path::PathBuf;

use ipu_host::ops::{
    self, Diagonal, Lu, Pivoting, PlanningCache, QrOptions, Side, Triangle, TriangularSolveOptions,
};
use ipu_host::{Error, Scalar, Tensor};
use ndarray::Array2;

use super::check::{beyond_float, norm, qr_condition_limit, relative, triangle_condition};
use super::job::{Finished, Job};
use super::lu::Factors;
use super::report::Summary;
use super::{Context, Input, Options};
use crate::Common;
use crate::console::Console;
use crate::data::{Dtype, Matrix, Shape};
use crate::failure::Failure;

const FILE: &str = "X.npy";

const EXAMPLES: &str = "\
Examples:
  ipu solve A.mtx b.csv                 A square system, by LU
  ipu solve A.mtx B.npy --lower         With A's lower triangle alone
  ipu solve --random 100x30 --tiles 16  Least squares, on random data";

/// Solve A X = B by LU, by least squares or with a triangle; write X.npy
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("triangle").args(["lower", "upper"]))]
pub struct Arguments {
    /// The matrix: Matrix Market, .npy or delimited text. Square, or tall for least squares
    #[arg(required_unless_present = "random", conflicts_with = "random")]
    a: Option<PathBuf>,
    /// The right-hand sides, one in each column
    #[arg(required_unless_present = "random")]
    b: Option<PathBuf>,
    /// Use only the lower triangle of A
    #[arg(long)]
    lower: bool,
    /// Use only the upper triangle of A
    #[arg(long)]
    upper: bool,
    /// Solve X A = B, with a right-hand side in each row of B
    #[arg(long)]
    right: bool,
    /// Take the triangle's diagonal to be ones
    #[arg(long, requires = "triangle")]
    unit_diagonal: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Triangular(Triangle),
    Lu,
    LeastSquares,
}

/// `A X = B`. A system with A on the right is held as its transpose.
struct System {
    a: Array2<f64>,
    b: Array2<f64>,
}

/// What shows after the run whether the matrix was singular.
enum Evidence {
    ZeroOnDiagonal(Option<Tensor>),
    Lu(Box<Lu>),
    R(Tensor),
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut context = Context::new(&self.options, common, console)?;
        context.check_outputs(&[FILE], &[&self.a, &self.b])?;
        let a = context.open_matrix(self.a.as_deref())?;
        let b = match a {
            Input::File(_) => context.open_matrix(self.b.as_deref())?,
            Input::Random { shape, seed } => Input::Random {
                shape: self.oriented(Shape(self.oriented(shape).0, 1)),
                seed: seed.wrapping_add(1),
            },
        };
        let (shape, is_vector) = (a.shape(), b.rank() < 2);
        let method = self.method(&context, &a, &b)?;
        let (a, b) = (self.load_a(&mut context, a, method)?, context.load(b)?);
        let title = format!("{} of {}, {shape}", self.title(method), a.name);
        let turned = |values: Array2<f64>, turn| if turn { values.reversed_axes() } else { values };
        let system = System {
            a: turned(a.values, self.right),
            b: turned(b.values, self.right && !is_vector),
        };

        let mut job = context.job()?;
        let (x, evidence) = match method {
            Method::Triangular(triangle) => self.triangular(&mut job, &system, triangle)?,
            Method::Lu => by_lu(&mut job, &system)?,
            Method::LeastSquares => by_qr(&mut job, &system)?,
        };
        let finished = job.run(&[&[&x], &evidence.tensors()[..]].concat())?;

        let mut summary = Summary::new(context, &finished, title);
        summary.key("method", method.name());
        summary.key("shape", vec![shape.0, shape.1]);
        if let Some(problem) = evidence.singularity(&finished, &system.a)? {
            return Err(summary.fail(problem));
        }
        self.check(&mut summary, &system, &finished.matrix(&x)?, method)?;
        let x = match (is_vector, self.right) {
            (true, _) => x.flatten(),
            (false, true) => x.transpose()?,
            (false, false) => x,
        };
        summary.finish(&[(FILE, &x)])
    }

    /// The shape as it is in `A X = B`, or back.
    fn oriented(&self, Shape(rows, columns): Shape) -> Shape {
        match self.right {
            true => Shape(columns, rows),
            false => Shape(rows, columns),
        }
    }

    fn title(&self, method: Method) -> String {
        let equation = if self.right { "X A = B" } else { "A X = B" };
        match method {
            Method::Triangular(Triangle::Lower) => format!("{equation} by the lower triangle"),
            Method::Triangular(Triangle::Upper) => format!("{equation} by the upper triangle"),
            Method::Lu => format!("{equation} by LU"),
            Method::LeastSquares => format!("{equation} in least squares, by QR"),
        }
    }

    /// Chooses the method, and checks that the shapes suit it and fit.
    fn method(&self, context: &Context, a: &Input, b: &Input) -> Result<Method, Failure> {
        let (shape, b_shape) = (a.shape(), b.shape());
        let Shape(equations, unknowns) = self.oriented(shape);
        let Shape(given, sides) = if b.rank() < 2 {
            b_shape
        } else {
            self.oriented(b_shape)
        };
        let refuse = |problem| Err(Failure::Usage(format!("A is {shape}, {problem}")));
        let method = match (self.lower, self.upper) {
            (false, false) if equations == unknowns => Method::Lu,
            (false, false) if equations > unknowns => Method::LeastSquares,
            (false, false) => {
                return refuse(
                    "so there are more unknowns than equations, and no one solution".into(),
                );
            }
            _ if equations != unknowns => return refuse("and a triangle must be square".into()),
            (true, _) => Method::Triangular(Triangle::Lower),
            (false, true) => Method::Triangular(Triangle::Upper),
        };
        if given != equations {
            let axis = if self.right { "columns" } else { "rows" };
            return refuse(format!(
                "so B needs {equations} {axis}, and it is {b_shape}"
            ));
        }
        let dtype = self.options.dtype;
        let factors = match method {
            Method::Triangular(_) => 0,
            Method::Lu => shape.entries().saturating_mul(2),
            Method::LeastSquares => shape.entries(),
        };
        let needs = [
            (shape.entries(), dtype),
            (b_shape.entries(), dtype),
            (Shape(unknowns, sides).entries(), dtype),
            (factors, Dtype::Float),
        ];
        let task = format!("a {shape} system with a {b_shape} B");
        context.chip.check_room(&task, &needs).map(|()| method)
    }

    /// A, with zeros and ones in place of the entries that a triangle flag leaves out.
    fn load_a(&self, context: &mut Context, a: Input, method: Method) -> Result<Matrix, Failure> {
        let Method::Triangular(triangle) = method else {
            return context.load(a);
        };
        let is_random = matches!(a, Input::Random { .. });
        let mut a = a.into_matrix()?;
        if is_random {
            // A uniform triangle's condition number grows exponentially with its order.
            a.values /= a.values.nrows() as f64;
            (a.values.diag_mut()).mapv_inplace(|value| value + value.signum());
        }
        a.overwrite(|(row, column)| match row == column {
            true => self.unit_diagonal.then_some(1.0),
            false => ((row > column) != (triangle == Triangle::Lower)).then_some(0.0),
        });
        a.require_finite()?;
        context.round(&mut a).map(|()| a)
    }

    fn triangular(
        &self,
        job: &mut Job,
        system: &System,
        triangle: Triangle,
    ) -> Result<(Tensor, Evidence), Error> {
        let (side, a, b) = match self.right {
            true => (Side::Right, system.a.t(), system.b.t()),
            false => (Side::Left, system.a.view(), system.b.view()),
        };
        let diagonal = if self.unit_diagonal {
            Diagonal::Unit
        } else {
            Diagonal::Stored
        };
        let options = TriangularSolveOptions::new(side, triangle, diagonal);
        let (graph, scalar) = (&mut job.graph, self.options.dtype.scalar());
        let lhs = ops::triangular_solve_lhs(graph, "A", scalar, a.shape(), b.shape(), &options)?;
        let rhs = ops::triangular_solve_rhs(graph, "B", scalar, a.shape(), b.shape(), &options)?;
        job.feed(&lhs, a)?;
        job.feed(&rhs, b)?;
        let find_zero =
            |graph: &mut _, body: &mut _| ops::first_zero_on_diagonal(graph, body, &lhs);
        let zero = (!self.unit_diagonal).then(|| job.phase("find zero", find_zero));
        let x = substitute(job, &lhs, &rhs, &options)?;
        let x = if self.right { x.transpose()? } else { x };
        Ok((x, Evidence::ZeroOnDiagonal(zero.transpose()?)))
    }

    /// Reports how well X solves the system.
    fn check(
        &self,
        summary: &mut Summary,
        System { a, b }: &System,
        x: &Array2<f64>,
        method: Method,
    ) -> Result<(), Failure> {
        let in_half = self.options.dtype == Dtype::Half && matches!(method, Method::Triangular(_));
        // Half arithmetic saturates, and leaves no infinity behind.
        if in_half && x.iter().any(|value| value.abs() >= Dtype::Half.largest()) {
            return Err(summary.fail(Dtype::Half.overflow("the solution")));
        }
        let (error, scale) = (a.dot(x) - b, norm(a) * norm(x) + norm(b));
        let difference = if self.right { "X A - B" } else { "A X - B" };
        let (formula, residual) = match (method, self.right) {
            (Method::LeastSquares, right) => (
                match right {
                    true => format!("‖({difference}) Aᵀ‖ / (‖A‖² ‖X‖ + ‖A‖ ‖B‖)"),
                    false => format!("‖Aᵀ({difference})‖ / (‖A‖² ‖X‖ + ‖A‖ ‖B‖)"),
                },
                relative(&a.t().dot(&error), norm(a) * scale),
            ),
            _ => (
                format!("‖{difference}‖ / (‖A‖ ‖X‖ + ‖B‖)"),
                relative(&error, scale),
            ),
        };
        let cure = if in_half {
            "use --dtype float"
        } else {
            "scale A and B towards 1"
        };
        summary.residual(&formula, residual, cure)?;
        summary.figure(
            "misfit",
            &format!("‖{difference}‖ / ‖B‖"),
            relative(&error, norm(b)),
        );
        Ok(())
    }
}

impl Method {
    fn name(self) -> &'static str {
        match self {
            Self::Triangular(_) => "triangular",
            Self::Lu => "lu",
            Self::LeastSquares => "least-squares",
        }
    }
}

fn substitute(
    job: &mut Job,
    a: &Tensor,
    b: &Tensor,
    options: &TriangularSolveOptions,
) -> Result<Tensor, Error> {
    let cache = &mut PlanningCache::default();
    ops::triangular_solve(&mut job.graph, &mut job.program, a, b, options, cache)
}

fn on_left(triangle: Triangle, diagonal: Diagonal) -> TriangularSolveOptions {
    TriangularSolveOptions::new(Side::Left, triangle, diagonal)
}

/// `L U X = B[perm]`.
fn by_lu(job: &mut Job, System { a, b }: &System) -> Result<(Tensor, Evidence), Error> {
    let (scalar, order) = (job.scalar(), a.nrows());
    let matrix = ops::lu_input(&mut job.graph, "A", scalar, [order, order])?;
    job.feed(&matrix, a.view())?;
    let b = job.input("B", b.view())?;
    let lu = ops::lu(&mut job.graph, &mut job.program, &matrix, Pivoting::Partial)?;
    let b = job.phase("permute", |graph, body| {
        let b = match scalar {
            Scalar::F32 => b,
            _ => ops::cast(graph, body, &b, Scalar::F32)?,
        };
        ops::permute_rows(graph, body, &b, &lu.permutation)
    })?;
    let y = substitute(job, &lu.l, &b, &on_left(Triangle::Lower, Diagonal::Unit))?;
    let x = substitute(job, &lu.u, &y, &on_left(Triangle::Upper, Diagonal::Stored))?;
    Ok((x, Evidence::Lu(Box::new(lu))))
}

/// The first rows of `R X = Qᵀ B`.
fn by_qr(job: &mut Job, system: &System) -> Result<(Tensor, Evidence), Error> {
    let (a, b) = (
        job.input("A", system.a.view())?,
        job.input("B", system.b.view())?,
    );
    let qr = ops::qr_apply(
        &mut job.graph,
        &mut job.program,
        &a,
        &b,
        &QrOptions::default(),
    )?;
    let top = 0..system.a.ncols();
    let (r, qtb) = (qr.r.slice(0, top.clone())?, qr.qtb.slice(0, top)?);
    let x = substitute(job, &r, &qtb, &on_left(Triangle::Upper, Diagonal::Stored))?;
    Ok((x, Evidence::R(r)))
}

impl Evidence {
    fn tensors(&self) -> Vec<&Tensor> {
        match self {
            Self::ZeroOnDiagonal(zero) => zero.iter().collect(),
            Self::Lu(lu) => Factors::tensors(lu).into(),
            Self::R(r) => vec![r],
        }
    }

    /// The message for a matrix that does not determine X.
    fn singularity(&self, finished: &Finished, a: &Array2<f64>) -> Result<Option<String>, Error> {
        let singular = |symptom| format!("the matrix is singular: {symptom}");
        Ok(match self {
            Self::ZeroOnDiagonal(None) => None,
            Self::ZeroOnDiagonal(Some(zero)) => (finished.position(zero)?)
                .map(|row| singular(format!("its diagonal has a zero in row {}", row + 1))),
            Self::Lu(lu) => Factors::read(finished, lu, a)?.singularity().map(singular),
            Self::R(r) => rank_deficiency(&finished.matrix(r)?, a.nrows()).map(|symptom| {
                format!("the matrix is rank-deficient, so its R is singular: {symptom}")
            }),
        })
    }
}

fn rank_deficiency(r: &Array2<f64>, equations: usize) -> Option<String> {
    if let Some(index) = r.diag().iter().position(|&value| value == 0.0) {
        return Some(format!(
            "the coefficients of unknown {} add nothing to those before",
            index + 1
        ));
    }
    let condition = norm(r).is_finite().then(|| triangle_condition(r))?;
    (condition > qr_condition_limit(equations)).then(|| beyond_float(condition))
}
