//! `ipu qr`.

use std::path::PathBuf;

use ipu_data::Shape;
use ipu_host::Scalar;
use ipu_host::ops::accuracy::{check_factors, check_rounding, orthogonality, tolerance};
use ipu_host::ops::{self, QrOptions};

use super::report::Summary;
use super::{Context, Options};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const FILES: [&str; 2] = ["Q.npy", "R.npy"];

const EXAMPLES: &str = "\
Examples:
  ipu qr A.mtx --out factors               Factor a file
  ipu qr --random 60x20 --tiles 16 --json  Random data, with the report as JSON";

/// Factor a matrix as A = Q R; write Q.npy and R.npy
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The matrix: Matrix Market, .npy or delimited text
    #[arg(required_unless_present = "random", conflicts_with = "random")]
    a: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut context = Context::new(&self.options, common, console)?;
        context.check_outputs(&FILES, &[&self.a])?;
        let (a, given) = context.load_to_factor("QR", self.a.as_deref())?;
        let shape @ Shape(m, n) = Shape(given.nrows(), given.ncols());

        let mut job = context.job()?;
        let tensor = job.input("A", a.values.view())?;
        let factors = ops::qr(
            &mut job.graph,
            &mut job.program,
            &tensor,
            &QrOptions::default(),
        )?;
        let finished = job.run(&[&factors.q, &factors.r])?;

        let (q, r) = (finished.matrix(&factors.q)?, finished.matrix(&factors.r)?);
        let mut summary = Summary::new(context, &finished, format!("QR of {}, {shape}", a.name));
        summary.key("shape", vec![m, n]);
        let cure = "scale the matrix's columns towards 1";
        let residual = check_rounding("column", &given, &a.values, self.options.dtype.scalar())
            .and_then(|()| check_factors(&q, &r, &a.values, tolerance(Scalar::F32)))
            .map_err(|flaw| summary.fail(format!("{flaw}; {cure}")))?;
        summary.figure("residual", "‖A - Q R‖ / ‖A‖", residual);
        summary.figure("orthogonality", "‖QᵀQ - I‖", orthogonality(&q));
        summary.finish(&[(FILES[0], &factors.q), (FILES[1], &factors.r)])
    }
}
