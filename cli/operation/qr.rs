//! `ipu qr`.

use std::path::PathBuf;

use ipu_host::Scalar;

use super::report::figure;
use super::{Context, Options};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const FILES: [&str; 2] = ["Q.npy", "R.npy"];

const EXAMPLES: &str = "\
Examples:
  ipu qr A.mtx --out factors               Factor a file
  ipu qr --random 60x20 --tiles 16 --json  Random data, with the report as JSON
  ipu qr --random 900x8 --reduced          Only the first 8 columns of Q";

/// Factor a matrix as A = Q R; write Q.npy and R.npy
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The matrix: Matrix Market, .npy or delimited text
    #[arg(required_unless_present = "random", conflicts_with = "random")]
    a: Option<PathBuf>,
    /// For a tall m x n matrix, write an m x n Q and an n x n R
    #[arg(long)]
    reduced: bool,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut context = Context::new(&self.options, common, console);
        context.check_outputs(&FILES, &[&self.a])?;
        let a = context.open(self.a.as_deref())?;
        let title = format!("QR of {}, {}", a.name(), a.shape());
        let job = context.job()?;
        let ended = if self.reduced {
            job.qr_reduced(a)
        } else {
            job.qr(a)
        };
        let qr = context.accept(ended)?;

        let lines = [
            figure("residual", "‖A - Q R‖ / ‖A‖", qr.residual),
            figure("orthogonality", "‖QᵀQ - I‖", qr.orthogonality),
        ];
        let outputs = [
            (FILES[0], Scalar::F32, qr.q.view().into_dyn()),
            (FILES[1], Scalar::F32, qr.r.view().into_dyn()),
        ];
        context.finish(&qr, &title, &lines, &outputs)
    }
}
