//! `ipu spmm`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ipu_data::Shape;
use ipu_host::numbers::grouped;
use ipu_host::ops::arrays::{Layout, Product, SpmmMethod, SpmmOptions};
use ipu_host::ops::sparse::{Statistics, Xyz};

use super::report::{fact, figure};
use super::{Context, Options};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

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
        let mut context = Context::new(&self.options, common, console);
        context.check_outputs(&[FILE], &[&self.a, &self.b])?;
        let a = context.open(self.a.as_deref())?;
        let inner = a.shape().transposed_if(self.transpose).1;
        let b = context.open_b(self.b.as_deref(), Shape(inner, self.columns.get()))?;
        let mut options = SpmmOptions::default();
        options.method = match (self.fixed, self.dense) {
            (true, _) => SpmmMethod::Static,
            (_, true) => SpmmMethod::Dense,
            _ => SpmmMethod::Dynamic,
        };
        options.transpose = self.transpose;
        (options.block, options.density) = (self.block, self.density);
        let equation = if self.transpose { "Aᵀ B" } else { "A B" };
        let title = format!("C = {equation} for {}, {}", a.name(), a.shape());
        let ended = context.job()?.spmm(a, b, options);
        let product = context.accept(ended)?;

        let mut lines = vec![fact("non-zeros", non_zeros(&product))];
        match &product.layout {
            Layout::Buckets(plan, statistics) => {
                lines.push(fact("plan", format!("dynamic: {plan}")));
                lines.extend(buckets(statistics));
            }
            Layout::Bands(plan) => lines.push(fact("plan", format!("static: {plan}"))),
            Layout::Dense => lines.push(fact("plan", "dense: all of A is stored".into())),
        }
        let formula = format!("‖C - {equation}‖ / ‖|A| |B|‖");
        lines.push(figure("residual", &formula, product.residual));
        let output = (FILE, self.options.dtype.scalar(), product.c.view());
        context.finish(&product, &title, &lines, &[output])
    }
}

fn non_zeros(product: &Product) -> String {
    let ([rows, columns], entries) = (product.shape, product.non_zeros);
    let density = 100.0 * entries as f64 / (rows as f64 * columns as f64);
    let mut line = format!("{} ({density:.2}%)", grouped(entries as u128));
    if let side @ 2.. = product.block {
        let blocks = grouped(product.blocks as u128);
        let fill = 100.0 * entries as f64 / (product.blocks * side * side).max(1) as f64;
        line += &format!(", in {blocks} blocks of {side}x{side} that are {fill:.0}% full");
    }
    line
}

fn buckets(statistics: &Statistics) -> [String; 2] {
    let [mean, most] = [statistics.mean_fill(), statistics.max_fill()].map(|part| 100.0 * part);
    let (spills, Xyz { x, y, z }) = (statistics.spills, statistics.distances.triplet);
    let moved = match [spills.x, spills.y, spills.z].map(|count| grouped(count as u128)) {
        _ if spills.x + spills.y + spills.z == 0 => "none".to_owned(),
        [x, y, z] => format!("{x} values along X, {y} along Y, {z} along Z"),
    };
    [
        fact(
            "bucket fill",
            format!("{mean:.0}% on average, {most:.0}% in the fullest"),
        ),
        fact("spills", format!("{moved}; distances ({x}, {y}, {z})")),
    ]
}
