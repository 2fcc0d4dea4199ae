//! `ipu lu`.

use std::cmp::Ordering;
use std::path::PathBuf;

use ipu_host::ops::{self, Lu, Pivoting};
use ipu_host::{Error, Tensor};
use ndarray::{Array2, Axis};

use super::check::{LU_CONDITION_LIMIT, beyond_float, lu_condition, norm, product_residual};
use super::job::Finished;
use super::report::Summary;
use super::{Context, Options};
use crate::Common;
use crate::console::Console;
use crate::data::Shape;
use crate::failure::Failure;

const FILES: [&str; 3] = ["L.npy", "U.npy", "perm.npy"];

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
        let (a, shape @ Shape(m, n)) = context.load_to_factor("LU", self.a.as_deref())?;

        let (pivoting, title, cure) = match self.no_pivot {
            true => (
                Pivoting::None,
                "LU without pivoting",
                "leave out --no-pivot",
            ),
            false => (Pivoting::Partial, "LU", "scale the matrix towards 1"),
        };
        let mut job = context.job()?;
        let tensor = ops::lu_input(&mut job.graph, "A", self.options.dtype.scalar(), [m, n])?;
        job.feed(&tensor, a.values.view())?;
        let lu = ops::lu(&mut job.graph, &mut job.program, &tensor, pivoting)?;
        let finished = job.run(&Factors::tensors(&lu))?;

        let factors = Factors::read(&finished, &lu, &a.values)?;
        let mut summary = Summary::new(
            context,
            &finished,
            format!("{title} of {}, {shape}", a.name),
        );
        summary.key("shape", vec![m, n]);
        summary.key("zero_pivot", factors.zero_pivot);
        if let (true, Some(column)) = (self.no_pivot, factors.zero_pivot) {
            let column = column + 1;
            return Err(summary.fail(format!("zero pivot in column {column}; {cure}")));
        }
        let (residual, symptom) = rayon::join(|| factors.residual(), || factors.singularity());
        summary.residual("‖A[perm] - L U‖ / ‖A‖", residual, cure)?;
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
}

/// The factors as the host reads them, and the rows that they should multiply to.
pub(super) struct Factors {
    l: Array2<f64>,
    u: Array2<f64>,
    permuted: Array2<f64>,
    zero_pivot: Option<usize>,
}

impl Factors {
    /// What [`Self::read`] needs to see.
    pub(super) fn tensors(lu: &Lu) -> [&Tensor; 4] {
        [&lu.l, &lu.u, &lu.permutation, &lu.first_zero_pivot]
    }

    pub(super) fn read(finished: &Finished, lu: &Lu, a: &Array2<f64>) -> Result<Self, Error> {
        let rows = finished.read::<u32>(&lu.permutation)?;
        let rows = Vec::from_iter(rows.into_iter().map(|row| row as usize));
        Ok(Self {
            l: finished.matrix(&lu.l)?,
            u: finished.matrix(&lu.u)?,
            permuted: a.select(Axis(0), &rows),
            zero_pivot: finished.position(&lu.first_zero_pivot)?,
        })
    }

    fn residual(&self) -> f64 {
        product_residual(&self.l, &self.u, &self.permuted)
    }

    /// What shows that U is singular, exactly or to the precision of float.
    pub(super) fn singularity(&self) -> Option<String> {
        if let Some(column) = self.zero_pivot {
            return Some(format!("it has a zero pivot in column {}", column + 1));
        }
        let is_measurable = self.u.is_square() && norm(&self.u).is_finite();
        let condition = is_measurable.then(|| lu_condition(&self.permuted, &self.l, &self.u))?;
        (condition > LU_CONDITION_LIMIT).then(|| beyond_float(condition))
    }
}
