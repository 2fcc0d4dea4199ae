//! The histogram of an array or of a file's column, exact or after rounding.

use super::outcome::chip;
use super::{Dtype, Error, Input, Job, Outcome, Result};
use crate::Target;
use crate::numbers::grouped;
use crate::ops::histogram::{Room, histogram_in_form};
use crate::ops::{self, Number, NumberForm, NumberHistogramOptions};
use ipu_data::Values;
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
        let mut data = data.into();
        let stored = self.accept_values(&mut data, options)?;
        let counting = NumberHistogramOptions {
            absolute: options.absolute,
            zeros: data.shape().entries() - stored,
            narrowest: match self.dtype {
                Dtype::Float => NumberForm::Float,
                Dtype::Half => NumberForm::Half,
            },
        };
        // Random data has the type of the chip, as in the other operations.
        let rounds = options.round || matches!(data, Input::Random { .. });
        // The first values may show that the file cannot fit, before the others are read.
        let sample = match &data {
            Input::Source(source) if !rounds => source.sample(),
            _ => Vec::new(),
        };
        let (target, tiles) = (self.target, self.tiles);
        let fits = |form| check_size(target, tiles, stored, levels.len(), form);
        let mut form = (counting.narrowest).holding(sample.into_iter(), &used_levels, fits)?;

        let data = data.into_values()?;
        let given = data.numbers().filter(|value| !value.is_nan());
        if !rounds {
            form = form.holding(given.clone(), &used_levels, fits)?;
        } else if let Some(warning) = data.check_rounding(self.dtype)? {
            self.warn(warning);
        }
        let dtype = self.dtype;
        let used = move |given: Number| match rounds {
            true => dtype.round(given.to_f64()).map_or(given, Number::from),
            false => given,
        };
        let values = given.clone().map(used);
        let missing = self.count_missing(&data, counting.zeros)?;
        let changed_bins = options.round.then(|| {
            let pairs = given.map(|given| (given, used(given), 1));
            let pairs = pairs.chain([(Number::ZERO, Number::ZERO, counting.zeros)]);
            ops::changed_bins(pairs, levels, &used_levels, options.absolute) as u64
        });

        let mut draft = self.draft()?;
        draft.flops.0 = super::flops::histogram(stored as usize, used_levels.len());
        let (graph, program) = (&mut draft.graph, &mut draft.program);
        let counted = histogram_in_form(graph, program, values, &used_levels, &counting, form)?;
        drop(data);
        let (run, words) = self.run(draft, &[&counted.words], |device| {
            device.read(&counted.words)
        })?;
        let counts = counted.counts(&words);
        let histogram = Histogram {
            values: counts.iter().sum(),
            counts,
            levels: levels.to_vec(),
            missing,
            changed_bins: changed_bins.unwrap_or(0),
        };
        self.finish(run, counted.form, histogram)
    }

    /// Chooses the column, and says how many values the input stores. The others are zeros.
    fn accept_values(&mut self, input: &mut Input, options: &HistogramOptions) -> Result<u128> {
        self.accept(input)?;
        match input {
            Input::Source(source) => {
                source.choose_column(options.column.as_deref())?;
                (self.left_out).push((source.name().to_owned(), source.left_out()));
                Ok(source.stored())
            }
            Input::Random { .. } if options.column.is_some() => {
                Err(Error::Refused("random data has no named columns".into()))
            }
            Input::Random { shape, .. } => Ok(shape.entries()),
        }
    }

    /// The cells that are missing or NaN, with a warning. It refuses data that has nothing else.
    fn count_missing(&mut self, data: &Values, zeros: u128) -> Result<usize> {
        let Some((missing, first)) = data.gaps() else {
            return Ok(0);
        };
        let name = data.name();
        if zeros == 0 && data.numbers().all(Number::is_nan) {
            return Err(Error::Refused(format!(
                "{name}: all {missing} cells are missing or NaN"
            )));
        }
        self.warn(format!(
            "{name}: missing or NaN cells are in no bin: {missing} in all, the first at {first}"
        ));
        Ok(missing)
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

/// Refuses values and levels that do not fit the tiles in this form, and says what would.
fn check_size(
    target: Target,
    tiles: u32,
    values: u128,
    levels: usize,
    form: NumberForm,
) -> Result<()> {
    let room = |tiles, form: NumberForm| Room {
        target,
        tiles,
        size: form.size(),
    };
    let needed = usize::try_from(values.max(1)).unwrap_or(usize::MAX);
    let fits = |tiles, form| needed <= room(tiles, form).most_values(levels);
    if fits(tiles, form) {
        return Ok(());
    }
    let here = room(tiles, form);
    let at_most = |most: usize, what| format!("at most {} {what}", grouped(most as u128));
    let limit = match (here.most_values(levels), here.most_levels(needed)) {
        (0, 0) => at_most(here.most_values(1), "values, and then one level"),
        (values, 0) => at_most(values, "values"),
        (0, levels) => at_most(levels, "levels"),
        (values, levels) => at_most(values, "values, or for ") + &at_most(levels, "levels"),
    };
    let more = (tiles..=target.tiles()).find(|&more| fits(more, form));
    let narrower = [NumberForm::Float, NumberForm::Half]
        .into_iter()
        .find(|&it| fits(tiles, it));
    let cure = match (more, narrower) {
        (Some(more), Some(to)) => format!("; raise --tiles to {more}, or round with --dtype {to}"),
        (Some(more), None) => format!("; raise --tiles to {more}"),
        (None, Some(to)) => format!("; round with --dtype {to}"),
        (None, None) => String::new(),
    };
    let (values, chip) = (grouped(values), chip(target, tiles));
    let bins = grouped(levels as u128 + 1);
    Err(Error::Refused(format!(
        "a histogram of {values} values in {bins} bins does not fit as {form}: there is room on {chip} for {limit}{cure}"
    )))
}
