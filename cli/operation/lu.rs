//! `ipu lu`.

use std::cmp::Ordering;
use std::path::PathBuf;

use ipu_data::Shape;
use ipu_host::Scalar;
use ipu_host::ops::accuracy::{Flaw, check_factors, check_rounding, lu_singularity, tolerance};
use ipu_host::ops::{self, Pivoting};
use ndarray::Axis;

use super::report::Summary;
use super::{Context, Options};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const FILES: [&str; 3] = ["L.npy", "U.npy", "perm.npy"];

/// Growth is expected without pivoting, so only factors with no right digit fail.
const UNPIVOTED_LIMIT: f64 = 0.1;
const PIVOT: &str = "leave out --no-pivot";

const EXAMPLES: &str = "\
Examples:
  ipu lu A.mtx --out factors       Factor a file, with partial pivoting
  ipu lu --random 64x64 --tiles 4  Random data, on four tiles";

/// Factor a matrix as A[perm] = L U; write L.npy, U.npy and perm.npy
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The matrix: Matrix Market, .npy or delimited text
    #[arg(required_unless_present = "random", conflicts_with = "random")]
    a: Option<PathBuf>,
    /// Keep the rows in order; a zero pivot is then an error
    #[arg(long)]
    no_pivot: bool,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut context = Context::new(&self.options, common, console)?;
        context.check_outputs(&FILES, &[&self.a])?;
        let (a, given) = context.load_to_factor("LU", self.a.as_deref())?;
        let (shape @ Shape(m, n), scalar) = (
            Shape(given.nrows(), given.ncols()),
            self.options.dtype.scalar(),
        );

        let (pivoting, title, limit) = match self.no_pivot {
            true => (Pivoting::None, "LU without pivoting", UNPIVOTED_LIMIT),
            false => (Pivoting::Partial, "LU", tolerance(Scalar::F32)),
        };
        let mut job = context.job()?;
        let tensor = ops::lu_input(&mut job.graph, "A", scalar, [m, n])?;
        job.feed(&tensor, a.values.view())?;
        let lu = ops::lu(&mut job.graph, &mut job.program, &tensor, pivoting)?;
        let finished = job.run(&[&lu.l, &lu.u, &lu.permutation, &lu.first_zero_pivot])?;

        let (l, u) = (finished.matrix(&lu.l)?, finished.matrix(&lu.u)?);
        let rows = finished.read::<u32>(&lu.permutation)?;
        let rows = Vec::from_iter(rows.into_iter().map(|row| row as usize));
        let permuted = a.values.select(Axis(0), &rows);
        let zero_pivot = finished.position(&lu.first_zero_pivot)?;
        let mut summary = Summary::new(
            context,
            &finished,
            format!("{title} of {}, {shape}", a.name),
        );
        summary.key("shape", vec![m, n]);
        summary.key("zero_pivot", zero_pivot);
        check_rounding("column", &given, &a.values, scalar)
            .and_then(|()| {
                check_rounding(
                    "row",
                    &given.reversed_axes(),
                    &a.values.reversed_axes(),
                    scalar,
                )
            })
            .map_err(|flaw| summary.fail(self.explain(flaw)))?;
        if let (true, Some(column)) = (self.no_pivot, zero_pivot) {
            let column = column + 1;
            return Err(summary.fail(format!("zero pivot in column {column}; {PIVOT}")));
        }
        let (residual, condition) = rayon::join(
            || check_factors(&l, &u, &permuted, limit),
            || lu_singularity(&permuted, &l, &u),
        );
        let residual = residual.map_err(|flaw| summary.fail(self.explain(flaw)))?;
        summary.residual("‖A[perm] - L U‖ / ‖A‖", residual, PIVOT)?;
        let symptom = match zero_pivot {
            Some(column) => Some(format!("it has a zero pivot in column {}", column + 1)),
            None => condition.map(|condition| {
                format!(
                    "its condition number, about {condition:.0e}, is beyond the precision of float"
                )
            }),
        };
        if let (false, Some(symptom)) = (self.no_pivot, symptom) {
            let verdict = match m.cmp(&n) {
                Ordering::Less => "U is singular in its leading columns",
                Ordering::Equal => "the matrix is singular",
                Ordering::Greater => "the matrix is rank-deficient",
            };
            (summary.context).warn(format!("{verdict}: {symptom}; the factors still hold"));
        }
        summary.finish(&[
            (FILES[0], &lu.l),
            (FILES[1], &lu.u),
            (FILES[2], &lu.permutation),
        ])
    }

    fn explain(&self, flaw: Flaw) -> String {
        let cure = match flaw {
            Flaw::Growth { .. } | Flaw::Overflow if self.no_pivot => PIVOT,
            Flaw::Growth { .. } => "use `ipu qr`, which has no growth",
            Flaw::Overflow => {
                "scale the matrix towards 1 or, if it is there and its entries grew, use `ipu qr`"
            }
            _ => "scale the matrix's rows and columns towards 1",
        };
        format!("{flaw}; {cure}")
    }
}
