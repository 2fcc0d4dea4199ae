//! `ipu histogram`.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};
use ipu_data::{Number, listed_number};
use ipu_host::numbers::grouped;
use ipu_host::ops::arrays::HistogramOptions;

use super::{Context, Options};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const BAR_CELLS: u128 = 40;
/// The end of a bar, by eighths of a cell.
const BAR_ENDS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

const DTYPE_HELP: &str = "Round the values and levels to this type first [default: count exactly]";
const EXAMPLES: &str = "\
Examples:
  ipu histogram data.csv --column age --levels=18,40,65  A column of a table, in four bins
  ipu histogram --random 1000x10 --levels=-0.5,0,0.5     Random data";

/// Count the values between levels; print a bar chart
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("dtype", |dtype| dtype.help(DTYPE_HELP).hide_default_value(true)))]
pub struct Arguments {
    /// The values: delimited text, .npy or Matrix Market
    #[arg(required_unless_present = "random", conflicts_with = "random")]
    data: Option<PathBuf>,
    /// The edges between the bins, ascending; an edge belongs to the bin above it
    #[arg(long, required = true, value_name = "L,...", value_delimiter = ',', allow_hyphen_values = true, value_parser = listed_number)]
    levels: Vec<Number>,
    /// The column of a table, by its name or its number from 1
    #[arg(long, value_name = "NAME", conflicts_with = "random")]
    column: Option<String>,
    /// Count absolute values
    #[arg(long)]
    absolute: bool,
    // It must be read before `options` takes the value away.
    #[command(flatten)]
    rounds: Rounds,
    #[command(flatten)]
    options: Options,
}

/// Whether `--dtype` was given. Its default, which the other commands need, does not apply here.
#[derive(Debug)]
struct Rounds(bool);

impl clap::FromArgMatches for Rounds {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(
            matches.value_source("dtype") == Some(ValueSource::CommandLine),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|rounds| *self = rounds)
    }
}

impl clap::Args for Rounds {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut context = Context::new(&self.options, common, console);
        let data = context.open(self.data.as_deref())?;
        let column = (self.column.as_ref()).map_or(String::new(), |column| format!("{column} in "));
        let title = format!("Histogram of {column}{}", data.name());
        let mut options = HistogramOptions::default();
        options.column.clone_from(&self.column);
        (options.absolute, options.round) = (self.absolute, self.rounds.0);
        let ended = context.job()?.histogram(data, &self.levels, &options);
        let histogram = context.accept(ended)?;

        let mut lines = self.chart(&histogram.counts);
        let [counted, missing] = [histogram.values.into(), histogram.missing as u128].map(grouped);
        lines.push(format!("  {counted} counted, {missing} missing"));
        if options.round {
            let (changed, dtype) = (grouped(histogram.changed_bins.into()), self.options.dtype);
            lines.push(format!(
                "  {changed} changed bins in the rounding to {dtype}"
            ));
        }
        context.finish(&histogram, &title, &lines, &[])
    }

    fn chart(&self, counts: &[u64]) -> Vec<String> {
        let edges = Vec::from_iter(self.levels.iter().map(Number::to_string));
        let width = edges.iter().map(String::len).max().unwrap_or(0);
        let x = if self.absolute { "|x|" } else { "x" };
        let most = u128::from(counts.iter().copied().max().unwrap_or(0)).max(1);
        let digits = grouped(most).len();
        let line = |(bin, &count): (usize, &u64)| {
            let (low, high) = (bin.checked_sub(1).map(|bin| &edges[bin]), edges.get(bin));
            let low = low.map_or(String::new(), |low| format!("{low} ≤"));
            let high = high.map_or(String::new(), |high| format!("< {high}"));
            let eighths = (u128::from(count) * BAR_CELLS * 8).div_ceil(most) as usize;
            let bar = "█".repeat(eighths / 8) + BAR_ENDS[eighths % 8];
            let (count, side) = (grouped(count.into()), width + 2);
            let line = format!("  {low:>side$} {x} {high:side$}  {count:>digits$}  {bar}");
            line.trim_end().to_owned()
        };
        counts.iter().enumerate().map(line).collect()
    }
}
