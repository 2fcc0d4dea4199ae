//! `ipu solve`.

use std::path::PathBuf;

use ipu_data::Shape;
use ipu_host::ops::Triangle;
use ipu_host::ops::arrays::{Solution, SolveOptions};
use ipu_host::ops::system::Method;

use super::report::figure;
use super::{Context, Options};
use crate::Common;
use crate::console::Console;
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

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut context = Context::new(&self.options, common, console);
        context.check_outputs(&[FILE], &[&self.a, &self.b])?;
        let a = context.open(self.a.as_deref())?;
        let one_side = match self.right {
            true => Shape(1, a.shape().1),
            false => Shape(a.shape().0, 1),
        };
        let b = context.open_b(self.b.as_deref(), one_side)?;
        let mut options = SolveOptions::default();
        options.triangle =
            (self.lower.then_some(Triangle::Lower)).or(self.upper.then_some(Triangle::Upper));
        (options.unit_diagonal, options.right) = (self.unit_diagonal, self.right);
        let (name, shape) = (a.name(), a.shape());
        let ended = context.job()?.solve(a, b, options);
        let solution = context.accept(ended)?;

        let title = format!("{} of {name}, {shape}", self.title(solution.method));
        let output = (FILE, solution.scalar, solution.x.view());
        context.finish(&solution, &title, &self.figures(&solution), &[output])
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

    fn figures(
        &self,
        Solution {
            method, accuracy, ..
        }: &Solution,
    ) -> [String; 3] {
        let difference = if self.right { "X A - B" } else { "A X - B" };
        let formula = match (method, self.right) {
            (Method::LeastSquares, true) => format!("‖({difference}) Aᵀ‖ / (‖A‖² ‖X‖ + ‖A‖ ‖B‖)"),
            (Method::LeastSquares, false) => format!("‖Aᵀ({difference})‖ / (‖A‖² ‖X‖ + ‖A‖ ‖B‖)"),
            _ => format!("‖{difference}‖ / (‖A‖ ‖X‖ + ‖B‖)"),
        };
        let error = accuracy.forward_error;
        [
            figure("forward_error", "‖X - true X‖ / ‖true X‖, estimated", error),
            figure("residual", &formula, accuracy.residual),
            figure("misfit", &format!("‖{difference}‖ / ‖B‖"), accuracy.misfit),
        ]
    }
}
