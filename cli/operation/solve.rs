//! `ipu solve`.

use std::path::PathBuf;

use ipu_data::{Dtype, Matrix, Shape};
use ipu_host::ops::Triangle;
use ipu_host::ops::system::{Accuracy, Method, Solver, System};
use ndarray::Array2;

use super::report::Summary;
use super::{Context, Input, Options};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;
use crate::values::grouped;

const FILE: &str = "X.npy";

/// An error above this is more than rounding, even in half.
const SUSPECT_ERROR: f64 = 1e-3;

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
        self.check_shapes(&context, &a, &b)?;
        let (mut a, mut b) = (self.load_a(a)?, b.into_matrix()?);
        require_doubles(&mut context, &mut a)?;
        require_doubles(&mut context, &mut b)?;
        let turned = |values: Array2<f64>, turn| if turn { values.reversed_axes() } else { values };
        let b = turned(b.values, self.right && !is_vector);
        let system = System::new(turned(a.values, self.right), b, self.triangle())?;

        let mut solver = Solver::new(&system, self.options.dtype.scalar())?;
        let (finished, x, verdict) = loop {
            let mut job = context.job()?;
            let solve = solver.build(&mut job.graph, &mut job.program)?;
            for (tensor, words) in solve.inputs {
                job.upload(&tensor, words)?;
            }
            let finished = job.run(&[&solve.x])?;
            let verdict = solver.judge(&finished.matrix(&solve.x)?);
            let retry = verdict
                .err()
                .and_then(|cause| Some((cause, solver.avoiding(&cause)?)));
            let Some((cause, (other, change))) = retry else {
                break (finished, solve.x, verdict);
            };
            let cycles = grouped(finished.report.total.cycles().0.into());
            context.warn(format!(
                "{cause}; solving again {change}, after {cycles} cycles that the report leaves out"
            ));
            solver = other;
        };

        let title = format!("{} of {}, {shape}", self.title(solver.method()), a.name);
        let mut summary = Summary::new(context, &finished, title);
        summary.key("method", solver.method().name());
        summary.key("shape", vec![shape.0, shape.1]);
        summary.key(
            "forward_error",
            verdict.ok().map(|found| found.forward_error),
        );
        let accuracy = verdict.map_err(|cause| summary.fail(cause.to_string()))?;
        self.describe(&mut summary, &accuracy, solver.method());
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
            _ if self.lower => format!("{equation} by the lower triangle"),
            _ if self.upper => format!("{equation} by the upper triangle"),
            Method::Lu => format!("{equation} by LU"),
            _ => format!("{equation} in least squares, by QR"),
        }
    }

    /// The triangle as it is in `A X = B`.
    fn triangle(&self) -> Option<Triangle> {
        let given = if self.lower {
            Triangle::Lower
        } else {
            Triangle::Upper
        };
        (self.lower || self.upper).then(|| {
            if self.right {
                given.transposed()
            } else {
                given
            }
        })
    }

    /// Refuses shapes that suit no method or cannot fit, before the entries are loaded.
    fn check_shapes(&self, context: &Context, a: &Input, b: &Input) -> Result<(), Failure> {
        let (shape, b_shape) = (a.shape(), b.shape());
        let Shape(equations, unknowns) = self.oriented(shape);
        let Shape(given, sides) = if b.rank() < 2 {
            b_shape
        } else {
            self.oriented(b_shape)
        };
        let refuse = |problem| Err(Failure::Usage(format!("A is {shape}, {problem}")));
        let method = match Method::choose(equations, unknowns, self.triangle()) {
            Ok(method) => method,
            Err(problem) => return refuse(format!("and {problem}")),
        };
        if given != equations {
            let axis = if self.right { "columns" } else { "rows" };
            return refuse(format!(
                "so B needs {equations} {axis}, and it is {b_shape}"
            ));
        }
        let copies = match method {
            Method::Triangular(_) => 2,
            _ => 4,
        };
        let needs = [(shape, copies), (b_shape, 4), (Shape(unknowns, sides), 2)];
        let needs =
            needs.map(|(shape, copies)| (shape.entries().saturating_mul(copies), Dtype::Float));
        let task = format!("a {shape} system with a {b_shape} B");
        context.chip.check_room(&task, &needs)
    }

    /// A, with zeros and ones in place of the entries that a triangle flag leaves out.
    fn load_a(&self, a: Input) -> Result<Matrix, Failure> {
        let is_random = matches!(a, Input::Random { .. });
        let mut a = a.into_matrix()?;
        if self.triangle().is_none() {
            return Ok(a);
        }
        if is_random {
            // A uniform triangle's condition number grows exponentially with its order.
            a.values /= a.values.nrows() as f64;
            (a.values.diag_mut()).mapv_inplace(|value| value + value.signum());
        }
        a.overwrite(|(row, column)| match row == column {
            true => self.unit_diagonal.then_some(1.0),
            false => ((row > column) != self.lower).then_some(0.0),
        });
        Ok(a)
    }

    fn describe(&self, summary: &mut Summary, accuracy: &Accuracy, method: Method) {
        let difference = if self.right { "X A - B" } else { "A X - B" };
        let formula = match (method, self.right) {
            (Method::LeastSquares, true) => format!("‖({difference}) Aᵀ‖ / (‖A‖² ‖X‖ + ‖A‖ ‖B‖)"),
            (Method::LeastSquares, false) => format!("‖Aᵀ({difference})‖ / (‖A‖² ‖X‖ + ‖A‖ ‖B‖)"),
            _ => format!("‖{difference}‖ / (‖A‖ ‖X‖ + ‖B‖)"),
        };
        let error = accuracy.forward_error;
        summary.figure("forward_error", "‖X - true X‖ / ‖true X‖, estimated", error);
        summary.figure("residual", &formula, accuracy.residual);
        summary.figure("misfit", &format!("‖{difference}‖ / ‖B‖"), accuracy.misfit);
        if error > SUSPECT_ERROR {
            (summary.context).warn(format!(
                "X has few right digits: its relative error is about {error:.0e}"
            ));
        }
    }
}

/// Refuses entries that are not finite doubles. The tiles scale all others before they round them.
fn require_doubles(context: &mut Context, matrix: &mut Matrix) -> Result<(), Failure> {
    matrix.require_finite()?;
    // The readers give the largest double for a number that overflows it, and rounding refuses that.
    match matrix.values.iter().any(|value| value.abs() == f64::MAX) {
        true => context.round(matrix),
        false => Ok(()),
    }
}
