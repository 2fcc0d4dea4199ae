//! The histogram of an array or of a file's column, exact or after rounding.

use super::{Dtype, Error, Input, Job, Outcome, Result};
use crate::ops::{self, Number, NumberForm, NumberHistogramOptions};
use ipu_data::Matrix;
use serde::{Serialize, Serializer};

/// What to count. By default it is every value, exactly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistogramOptions {
    /// The column of a table, by its name or its number from 1.
    pub column: Option<String>,
    /// Whether to count absolute values.
    pub absolute: bool,
    /// Whether to round the values and the levels to [`Job::dtype`] first.
    pub round: bool,
}

/// How many values lie between the levels.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Histogram {
    /// One more than there are levels. A level belongs to the bin above it.
    pub counts: Vec<u64>,
    /// The levels as they were given.
    #[serde(serialize_with = "levels")]
    pub levels: Vec<Number>,
    /// The sum of the counts.
    pub values: u64,
    /// The cells that are missing or NaN, and so in no bin.
    pub missing: usize,
    /// How many values [rounding](HistogramOptions::round) moved to another bin.
    pub changed_bins: u64,
}

/// A long integer keeps all its digits.
fn levels<S: Serializer>(levels: &[Number], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(levels.iter().map(|level| {
        let integer = level.long_integer().and_then(serde_json::Number::from_i128);
        integer.or_else(|| serde_json::Number::from_f64(level.to_f64()))
    }))
}

impl Job<'_> {
    /// Counts the values between ascending levels. The zeros of a sparse matrix count too.
    pub fn histogram(
        mut self,
        data: impl Into<Input>,
        levels: &[Number],
        options: &HistogramOptions,
    ) -> Result<Outcome<Histogram>> {
        let used_levels = self.levels(levels, options.round)?;
        let (mut data, zeros) = self.load_values(data.into(), options)?;
        let mut changed_bins = 0;
        if options.round {
            let given = data.take_numbers();
            self.round(&mut data)?;
            let values = given.into_iter().zip(data.numbers());
            let values = values.map(|(given, rounded)| (given, rounded, 1));
            let values = values.chain([(Number::ZERO, Number::ZERO, zeros)]);
            changed_bins = ops::changed_bins(values, levels, &used_levels, options.absolute);
        }
        let values = data.numbers().filter(|value| !value.is_nan());
        let (name, missing) = (&data.name, data.values.len() - values.clone().count());
        if missing == data.values.len() && zeros == 0 {
            return Err(Error::Refused(format!(
                "{name}: all {missing} cells are missing or NaN"
            )));
        }
        if let Some(first) = data.first_gap() {
            self.warn(format!(
                "{name}: missing or NaN cells are in no bin: {missing} in all, the first at {first}"
            ));
        }

        let counting = NumberHistogramOptions {
            absolute: options.absolute,
            zeros,
            narrowest: match self.dtype {
                Dtype::Float => NumberForm::Float,
                Dtype::Half => NumberForm::Half,
            },
        };
        let mut draft = self.draft()?;
        draft.flops.0 = super::flops::histogram(data.values.len(), used_levels.len());
        let (graph, program) = (&mut draft.graph, &mut draft.program);
        let counted = ops::histogram_numbers(graph, program, values, &used_levels, &counting)?;
        let (run, words) = self.run(draft, &[&counted.words], |device| {
            device.read(&counted.words)
        })?;
        let counts = counted.counts(&words);
        let histogram = Histogram {
            values: counts.iter().sum(),
            counts,
            levels: levels.to_vec(),
            missing,
            changed_bins: changed_bins as u64,
        };
        self.finish(run, counted.form, histogram)
    }

    /// The values that the input stores, and the number of zeros that it leaves out.
    fn load_values(
        &mut self,
        mut input: Input,
        options: &HistogramOptions,
    ) -> Result<(Matrix, u128)> {
        self.accept(&input)?;
        let stored = match &mut input {
            Input::Source(source) => {
                source.choose_column(options.column.as_deref())?;
                (self.left_out).push((source.name().to_owned(), source.left_out()));
                source.stored()
            }
            Input::Random { .. } if options.column.is_some() => {
                return Err(Error::Refused("random data has no named columns".into()));
            }
            Input::Random { shape, .. } => shape.entries(),
        };
        let shape = input.shape();
        self.check_room(
            &format!("a histogram of {shape} values"),
            &[(stored, self.dtype)],
        )?;
        let data = match input {
            Input::Source(source) => source.into_entries()?.matrix,
            random if options.round => random.into_matrix()?,
            // Random data has the type of the chip, as in the other operations.
            random => {
                let mut data = random.into_matrix()?;
                self.round(&mut data)?;
                data
            }
        };
        Ok((data, shape.entries() - stored))
    }

    /// The levels to count by: those given, perhaps rounded.
    fn levels(&mut self, given: &[Number], round: bool) -> Result<Vec<Number>> {
        if let Some([before, after]) = given.windows(2).find(|pair| pair[0] > pair[1]) {
            return Err(Error::Refused(format!(
                "the levels must be sorted in ascending order, and {after} comes after {before}"
            )));
        }
        if !round {
            return Ok(given.to_vec());
        }
        let dtype = self.dtype;
        let rounded = given.iter().map(|level| {
            let level = level.to_f64();
            let overflow = || Error::Refused(dtype.overflow(format_args!("the level {level:e}")));
            dtype.round(level).map(Number::from).ok_or_else(overflow)
        });
        let rounded: Vec<_> = rounded.collect::<Result<_>>()?;
        let mut pairs = given.windows(2).zip(rounded.windows(2));
        if let Some((pair, _)) =
            pairs.find(|(given, kept)| given[0] < given[1] && kept[0] == kept[1])
        {
            self.warn(format!(
                "the levels {} and {} are the same as {dtype}, so the bin between them is empty",
                pair[0], pair[1]
            ));
        }
        Ok(rounded)
    }
}
