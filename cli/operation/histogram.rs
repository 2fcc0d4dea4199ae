//! `ipu histogram`.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};
use ipu_data::{Dtype, Matrix, listed_number};
use ipu_host::ops::{self, Number, NumberForm, NumberHistogramOptions};
use serde_json::{Value, json};

use super::report::Summary;
use super::{Context, Input, Options};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;
use crate::values::grouped;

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
        let mut context = Context::new(&self.options, common, console)?;
        let levels = self.levels(&mut context)?;
        let (mut data, zeros) = self.load(&mut context)?;
        let changed = (self.rounds.0)
            .then(|| self.round(&mut context, &mut data, zeros, &levels))
            .transpose()?;
        let values = data.numbers().filter(|value| !value.is_nan());
        let (name, missing) = (&data.name, data.values.len() - values.clone().count());
        if missing == data.values.len() && zeros == 0 {
            return Err(Failure::Usage(format!(
                "{name}: all {missing} cells are missing or NaN"
            )));
        }
        if let Some(first) = data.first_gap() {
            context.warn(format!(
                "{name}: missing or NaN cells are in no bin: {missing} in all, the first at {first}"
            ));
        }

        let mut options = NumberHistogramOptions::default();
        (options.absolute, options.zeros) = (self.absolute, zeros);
        if self.options.dtype == Dtype::Half {
            options.narrowest = NumberForm::Half;
        }
        let mut job = context.job()?;
        let (graph, program) = (&mut job.graph, &mut job.program);
        let result = ops::histogram_numbers(graph, program, values, &levels, &options)?;
        let finished = job.run(&[&result.words])?;
        let counts = result.counts(&finished.read(&result.words)?);

        let counted: u64 = counts.iter().sum();
        let column = (self.column.as_ref()).map_or(String::new(), |column| format!("{column} in "));
        let mut summary = Summary::new(context, &finished, format!("Histogram of {column}{name}"));
        summary.dtype = result.form.to_string();
        summary.key("counts", counts.clone());
        summary.key(
            "levels",
            Value::from_iter(self.levels.iter().map(level_json)),
        );
        summary.key("values", counted);
        summary.key("missing", missing);
        summary.key("changed_bins", changed.unwrap_or(0) as u64);
        (self.chart(&counts).into_iter()).for_each(|line| summary.line(line));
        let [counted, missing] = [counted.into(), missing as u128].map(grouped);
        summary.line(format!("  {counted} counted, {missing} missing"));
        if let Some(changed) = changed.map(grouped) {
            let dtype = self.options.dtype;
            summary.line(format!(
                "  {changed} changed bins in the rounding to {dtype}"
            ));
        }
        summary.finish(&[])
    }

    /// The values that the input stores, and the number of zeros that it leaves out.
    fn load(&self, context: &mut Context) -> Result<(Matrix, u128), Failure> {
        let mut input = context.open(self.data.as_deref())?;
        let stored = match &mut input {
            Input::File(source) => {
                source.choose_column(self.column.as_deref())?;
                context.reading.record(source);
                source.stored()
            }
            Input::Random { shape, .. } => shape.entries(),
        };
        let shape = input.shape();
        let task = format!("a histogram of {shape} values");
        (context.chip).check_room(&task, &[(stored, self.options.dtype)])?;
        let data = match input {
            Input::File(source) => source.into_entries()?.matrix,
            // Random data has the type of the chip, as in the other commands.
            Input::Random { shape, seed } => {
                let mut data = Matrix::random(shape, seed);
                if !self.rounds.0 {
                    context.round(&mut data)?;
                }
                data
            }
        };
        Ok((data, shape.entries() - stored))
    }

    /// Rounds the data to `--dtype`, and returns how many values change bins by that.
    fn round(
        &self,
        context: &mut Context,
        data: &mut Matrix,
        zeros: u128,
        levels: &[Number],
    ) -> Result<u128, Failure> {
        let given = data.take_numbers();
        context.round(data)?;
        let values = given.into_iter().zip(data.numbers());
        let values = values.map(|(given, rounded)| (given, rounded, 1));
        let values = values.chain([(Number::ZERO, Number::ZERO, zeros)]);
        Ok(ops::changed_bins(
            values,
            &self.levels,
            levels,
            self.absolute,
        ))
    }

    /// The levels to count by: those given, rounded if `--dtype` asks for it.
    fn levels(&self, context: &mut Context) -> Result<Vec<Number>, Failure> {
        let dtype = self.options.dtype;
        if let Some([before, after]) = self.levels.windows(2).find(|pair| pair[0] > pair[1]) {
            return Err(Failure::Usage(format!(
                "the levels must be sorted in ascending order, and {after} comes after {before}"
            )));
        }
        if !self.rounds.0 {
            return Ok(self.levels.clone());
        }
        let overflow = |level| Failure::Usage(dtype.overflow(format_args!("the level {level:e}")));
        let round = |level| {
            dtype
                .round(level)
                .map(Number::from)
                .ok_or_else(|| overflow(level))
        };
        let rounded = self.levels.iter().map(|level| round(level.to_f64()));
        let rounded: Vec<_> = rounded.collect::<Result<_, _>>()?;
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

/// A long integer keeps all its digits.
fn level_json(level: &Number) -> Value {
    let integer = level.long_integer().and_then(serde_json::Number::from_i128);
    integer.map_or_else(|| json!(level.to_f64()), Value::Number)
}
