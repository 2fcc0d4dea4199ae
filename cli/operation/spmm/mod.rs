//! `ipu spmm`: its operands, and the check of its result.

mod product;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ipu_data::{Dtype, Entries, Shape};
use ipu_host::Error;
use ipu_host::ops::accuracy::{check_product, norm, relative};
use ipu_host::ops::sparse::Coo;
use ndarray::Array2;

use super::report::Summary;
use super::{Context, Input, Options};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;
use crate::values::grouped;
use product::{Method, Operands};

const FILE: &str = "C.npy";

const EXAMPLES: &str = "\
Examples:
  ipu spmm A.mtx B.npy                               C = A B, with the pattern as run-time data
  ipu spmm layer.smtx B.npy --static --dtype half    With the pattern compiled in
  ipu spmm --random 256x256 --density 0.05           Random data";

/// Multiply a sparse matrix by a dense one; write C.npy
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The sparse matrix: Matrix Market, .npz or .smtx, or the non-zeros of .npy or delimited text
    #[arg(required_unless_present = "random", conflicts_with = "random")]
    a: Option<PathBuf>,
    /// The dense matrix
    #[arg(required_unless_present = "random")]
    b: Option<PathBuf>,
    /// Compile the pattern into the graph
    #[arg(long = "static")]
    fixed: bool,
    /// Store all of A and use a dense product, for comparison
    #[arg(long, conflicts_with = "fixed")]
    dense: bool,
    /// Multiply by the transpose of A
    #[arg(long)]
    transpose: bool,
    /// Store A in square blocks of this side, which run on the AMP units
    #[arg(long, value_name = "N", default_value = "1",
        value_parser = PossibleValuesParser::new(["1", "4", "8", "16"]).try_map(|side| side.parse::<usize>()))]
    block: usize,
    /// The part of A's blocks that --random stores
    #[arg(long, value_name = "0..1", default_value = "0.01", requires = "random", value_parser = proportion)]
    density: f64,
    /// The columns of the B that --random makes
    #[arg(long, value_name = "N", default_value = "64", requires = "random")]
    columns: NonZeroUsize,
    #[command(flatten)]
    options: Options,
}

fn proportion(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok();
    (number.filter(|number| (0.0..=1.0).contains(number))).ok_or("expected a number from 0 to 1")
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut context = Context::new(&self.options, common, console)?;
        context.check_outputs(&[FILE], &[&self.a, &self.b])?;
        let a = context.open_matrix(self.a.as_deref())?;
        let shape = a.shape();
        let b = match a {
            Input::File(_) => context.open_matrix(self.b.as_deref())?,
            Input::Random { seed, .. } => Input::Random {
                shape: Shape(self.oriented(shape).1, self.columns.get()),
                seed: seed.wrapping_add(1),
            },
        };
        self.check_shapes(&context, &a, b.shape())?;
        let is_vector = b.rank() < 2;
        let (name, [given_a, a]) = self.load_a(&mut context, a)?;
        let (b, given_b) = context.load(b)?;
        let b = b.values;
        let operands = Operands {
            a: &a.with_block(self.block).map_err(Error::from)?,
            shape,
            transpose: self.transpose,
            b: &b,
        };

        let mut job = context.job()?;
        let product = self.method().build(&mut job, &operands)?;
        let finished = job.run(&[&product.c])?;

        let equation = if self.transpose { "Aᵀ B" } else { "A B" };
        let title = format!("C = {equation} for {name}, {shape}");
        let mut summary = Summary::new(context, &finished, title);
        summary.key("method", self.method().name());
        summary.key("shape", vec![shape.0, shape.1]);
        self.describe(&mut summary, &a, operands.a);
        product.describe(&mut summary);
        let (exact, sizes) = self.reference(&given_a, &given_b);
        // The chip saturates a half, so an overflow need not show in the result.
        let dtype = self.options.dtype;
        if let Some(vast) = exact.iter().find(|&&value| dtype.round(value).is_none()) {
            return Err(summary.fail(dtype.overflow(format_args!("the result {vast:.2e}"))));
        }
        let found = finished.matrix(&product.c)?;
        check_product(&found, &exact, &sizes, dtype.scalar()).map_err(|flaw| {
            let wider = if dtype == Dtype::Half {
                ", or use --dtype float"
            } else {
                ""
            };
            summary.fail(format!("{flaw}; scale the matrices towards 1{wider}"))
        })?;
        let (rounded, sizes) = self.reference(&a, &b);
        let residual = relative(&(found - rounded), norm(&sizes));
        summary.figure(
            "residual",
            &format!("‖C - {equation}‖ / ‖|A| |B|‖"),
            residual,
        );
        let c = match is_vector {
            true => product.c.flatten(),
            false => product.c,
        };
        summary.finish(&[(FILE, &c)])
    }

    fn method(&self) -> Method {
        match (self.fixed, self.dense) {
            (true, _) => Method::Static,
            (_, true) => Method::Dense,
            _ => Method::Dynamic,
        }
    }

    /// The shape of the left operand.
    fn oriented(&self, shape: Shape) -> Shape {
        match self.transpose {
            true => Shape(shape.1, shape.0),
            false => shape,
        }
    }

    /// Refuses operands that do not match or cannot fit, before they are loaded.
    fn check_shapes(&self, context: &Context, a: &Input, b: Shape) -> Result<(), Failure> {
        let (shape, left) = (a.shape(), self.oriented(a.shape()));
        if left.1 != b.0 {
            let cure = match (left.0 == b.0, self.transpose) {
                (true, false) => "; did you mean --transpose?",
                (true, true) => "; did you mean to leave out --transpose?",
                (false, _) => "",
            };
            return Err(Failure::Usage(format!(
                "A is {shape}, so B must have {} rows, and it is {b}{cure}",
                left.1
            )));
        }
        let stored = match a {
            _ if self.dense => shape.entries(),
            Input::Random { .. } => (shape.entries() as f64 * self.density) as u128,
            Input::File(_) => 0,
        };
        let needs = [stored, b.entries(), Shape(left.0, b.1).entries()];
        let task = format!("the product of a {left} and a {b} matrix");
        (context.chip).check_room(&task, &needs.map(|entries| (entries, self.options.dtype)))
    }

    /// The name of A and its entries, all finite: as they were given, and rounded.
    fn load_a(&self, context: &mut Context, a: Input) -> Result<(String, [Coo<f64>; 2]), Failure> {
        let Shape(rows, columns) = a.shape();
        let mut entries = match a {
            Input::File(source) => source.into_entries()?,
            Input::Random { shape, seed } => Entries::random(shape, self.block, self.density, seed),
        };
        entries.matrix.require_finite()?;
        let matrix = |entries: &Entries| {
            Coo::from_triplets([rows, columns], entries.triplets()).map_err(Error::from)
        };
        let given = matrix(&entries)?;
        context.round(&mut entries.matrix)?;
        let rounded = matrix(&entries)?;
        Ok((entries.matrix.name, [given, rounded]))
    }

    fn describe(&self, summary: &mut Summary, given: &Coo<f64>, stored: &Coo<f64>) {
        let ([rows, columns], entries) = (given.shape(), given.values().len());
        let density = 100.0 * entries as f64 / (rows as f64 * columns as f64);
        let mut line = format!("{} ({density:.2}%)", grouped(entries as u128));
        if let side @ 2.. = self.block {
            let blocks = grouped(stored.entries().len() as u128);
            let fill = 100.0 * entries as f64 / stored.values().len().max(1) as f64;
            line += &format!(", in {blocks} blocks of {side}x{side} that are {fill:.0}% full");
        }
        summary.fact("non-zeros", line);
        summary.key("non_zeros", entries);
        summary.key("block", self.block);
    }

    /// The product in f64, and what it would be if nothing cancelled.
    fn reference(&self, a: &Coo<f64>, b: &Array2<f64>) -> (Array2<f64>, Array2<f64>) {
        let [rows, columns] = a.shape();
        let mut exact = Array2::zeros((self.oriented(Shape(rows, columns)).0, b.ncols()));
        let (mut sizes, b_sizes) = (exact.clone(), b.abs());
        for (row, column, value) in a.elements() {
            let Shape(row, column) = self.oriented(Shape(row, column));
            exact.row_mut(row).scaled_add(value, &b.row(column));
            (sizes.row_mut(row)).scaled_add(value.abs(), &b_sizes.row(column));
        }
        (exact, sizes)
    }
}
