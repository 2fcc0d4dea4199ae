//! `ipu lu`.

use std::path::PathBuf;

use ipu_host::Scalar;
use ipu_host::ops::Pivoting;
use ndarray::Array1;

use super::report::figure;
use super::{Context, Options};
use crate::Common;
use crate::console::Console;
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
        let mut context = Context::new(&self.options, common, console);
        context.check_outputs(&FILES, &[&self.a])?;
        let a = context.open(self.a.as_deref())?;
        let (pivoting, method) = match self.no_pivot {
            true => (Pivoting::None, "LU without pivoting"),
            false => (Pivoting::Partial, "LU"),
        };
        let title = format!("{method} of {}, {}", a.name(), a.shape());
        let ended = context.job()?.lu(a, pivoting);
        let lu = context.accept(ended)?;

        let lines = [figure("residual", "‖A[perm] - L U‖ / ‖A‖", lu.residual)];
        let perm = Array1::from_iter(lu.perm.iter().map(|&row| row as f64));
        let outputs = [
            (FILES[0], Scalar::F32, lu.l.view().into_dyn()),
            (FILES[1], Scalar::F32, lu.u.view().into_dyn()),
            (FILES[2], Scalar::U32, perm.view().into_dyn()),
        ];
        context.finish(&lu, &title, &lines, &outputs)
    }
}
