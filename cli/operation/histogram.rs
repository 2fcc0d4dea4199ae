//! `ipu histogram`.

use std::path::PathBuf;

use ipu_host::ops::{self, HistogramOptions};
use ndarray::{Axis, aview1};

use super::report::Summary;
use super::{Context, Input, Options};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;
use crate::values::grouped;

const BAR_CELLS: u64 = 40;
/// The end of a bar, by eighths of a cell.
const BAR_ENDS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

const EXAMPLES: &str = "\
Examples:
  ipu histogram data.csv --column age --levels=18,40,65  A column of a table, in four bins
  ipu histogram --random 1000x10 --levels=-0.5,0,0.5     Random data";

/// Count the values between levels; print a bar chart
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The values: delimited text, .npy or Matrix Market
    #[arg(required_unless_present = "random", conflicts_with = "random")]
    data: Option<PathBuf>,
    /// The edges between the bins, ascending; an edge belongs to the bin above it
    #[arg(long, required = true, value_name = "L,...", value_delimiter = ',', allow_hyphen_values = true, value_parser = level)]
    levels: Vec<f64>,
    /// The column of a table, by its name or its number from 1
    #[arg(long, value_name = "NAME", conflicts_with = "random")]
    column: Option<String>,
    /// Count absolute values
    #[arg(long)]
    absolute: bool,
    #[command(flatten)]
    options: Options,
}

fn level(text: &str) -> Result<f64, &'static str> {
    match text.trim().parse::<f64>() {
        Ok(level) if !level.is_nan() => Ok(level),
        _ => Err("expected numbers with commas between them, such as -5,0,2.5"),
    }
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut context = Context::new(&self.options, common, console)?;
        let levels = self.rounded_levels(&mut context)?;
        let mut input = context.open(self.data.as_deref())?;
        if let Input::File(source) = &mut input {
            source.choose_column(self.column.as_deref())?;
        }
        let (shape, dtype) = (input.shape(), self.options.dtype);
        let task = format!("a histogram of {shape} values");
        (context.chip).check_room(&task, &[(shape.entries(), dtype)])?;
        let mut data = input.into_matrix()?;
        context.round(&mut data)?;
        let values = Vec::from_iter(data.values.iter().copied().filter(|value| !value.is_nan()));
        let (name, missing) = (&data.name, data.values.len() - values.len());
        if values.is_empty() {
            return Err(Failure::Usage(format!(
                "{name}: all {missing} cells are missing or NaN"
            )));
        }
        if let Some(first) = data.first_gap() {
            context.warn(format!(
                "{name}: missing or NaN cells are in no bin: {missing} in all, the first at {first}"
            ));
        }

        let mut job = context.job()?;
        let tensor = job.input("data", aview1(&values).insert_axis(Axis(0)))?;
        let edges = job.input("levels", aview1(&levels).insert_axis(Axis(0)))?;
        let mut options = HistogramOptions::default();
        options.absolute = self.absolute;
        let counts = ops::histogram(
            &mut job.graph,
            &mut job.program,
            &tensor,
            &edges.flatten(),
            &options,
        )?;
        let finished = job.run(&[&counts])?;

        let counts = finished.read::<u32>(&counts)?;
        let column = (self.column.as_ref()).map_or(String::new(), |column| format!("{column} in "));
        let mut summary = Summary::new(context, &finished, format!("Histogram of {column}{name}"));
        summary.key("counts", counts.clone());
        summary.key("levels", self.levels.clone());
        summary.key("values", values.len());
        summary.key("missing", missing);
        (self.chart(&counts).into_iter()).for_each(|line| summary.line(line));
        let [counted, missing] = [values.len(), missing].map(|count| grouped(count as u128));
        summary.line(format!("  {counted} counted, {missing} missing"));
        summary.finish(&[])
    }

    /// The levels in the type of the data, in which the chip compares.
    fn rounded_levels(&self, context: &mut Context) -> Result<Vec<f64>, Failure> {
        let dtype = self.options.dtype;
        if let Some([before, after]) = self.levels.windows(2).find(|pair| pair[0] > pair[1]) {
            return Err(Failure::Usage(format!(
                "the levels must be sorted in ascending order, and {after} comes after {before}"
            )));
        }
        let overflow = |level| Failure::Usage(dtype.overflow(format_args!("the level {level:e}")));
        let round = |&level: &f64| dtype.round(level).ok_or_else(|| overflow(level));
        let rounded: Vec<_> = self.levels.iter().map(round).collect::<Result<_, _>>()?;
        let mut pairs = self.levels.windows(2).zip(rounded.windows(2));
        if let Some((pair, _)) =
            pairs.find(|(given, kept)| given[0] < given[1] && kept[0] == kept[1])
        {
            context.warn(format!(
                "the levels {} and {} are the same as {dtype}, so the bin between them is empty",
                pair[0], pair[1]
            ));
        }
        Ok(rounded)
    }

    fn chart(&self, counts: &[u32]) -> Vec<String> {
        let edges = Vec::from_iter(self.levels.iter().map(|level| {
            let text = format!("{level:?}");
            text.strip_suffix(".0").unwrap_or(&text).to_owned()
        }));
        let width = edges.iter().map(String::len).max().unwrap_or(0);
        let x = if self.absolute { "|x|" } else { "x" };
        let most = u64::from(counts.iter().copied().max().unwrap_or(0)).max(1);
        let digits = grouped(most.into()).len();
        let line = |(bin, &count): (usize, &u32)| {
            let (low, high) = (bin.checked_sub(1).map(|bin| &edges[bin]), edges.get(bin));
            let low = low.map_or(String::new(), |low| format!("{low} ≤"));
            let high = high.map_or(String::new(), |high| format!("< {high}"));
            let eighths = (u64::from(count) * BAR_CELLS * 8).div_ceil(most) as usize;
            let bar = "█".repeat(eighths / 8) + BAR_ENDS[eighths % 8];
            let (count, side) = (grouped(count.into()), width + 2);
            let line = format!("  {low:>side$} {x} {high:side$}  {count:>digits$}  {bar}");
            line.trim_end().to_owned()
        };
        counts.iter().enumerate().map(line).collect()
    }
}
