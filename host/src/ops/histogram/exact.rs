//! Histograms of the host's doubles and 64-bit integers, in a form that loses none of their bits.

use std::{fmt, iter};

use super::{HistogramOptions, Number, SUM, check_order, histogram, search};
use crate::ops::{add_in_place, mul, scalar};
use crate::{Element, Error, Graph, Program, Result, Tensor, f16};

const NAME: &str = "histogram_numbers";
/// A chip holds fewer values than 2 to this power, so a word has room for them and as many zeros.
const LOW_BITS: u32 = 31;

/// How numbers are held on the tiles. Each form holds all that the ones before it do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum NumberForm {
    /// As halves.
    Half,
    /// As floats, none of them denormal.
    #[default]
    Float,
    /// In two words, which hold a double.
    Double,
    /// In three words, which hold a double or a 64-bit integer.
    Wide,
}

impl NumberForm {
    /// The first form from this one on that holds `number`.
    fn widen(self, number: Number) -> Self {
        let is = |double: f64| number.is_nan() || Number::from(double) == number;
        match self {
            Self::Half if is(f16::from_f32(number.ceil_to_float()).into()) => Self::Half,
            Self::Half | Self::Float if is(number.ceil_to_float().into()) => Self::Float,
            _ if is(number.ceil_to_double()) => self.max(Self::Double),
            _ => Self::Wide,
        }
    }
}

impl fmt::Display for NumberForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
            Self::Wide => "wide",
        })
    }
}

/// How to count numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct NumberHistogramOptions {
    /// Whether to count absolute values. The levels stay as they are.
    pub absolute: bool,
    /// Zeros to count besides the values, as of a sparse matrix. They take no memory.
    pub zeros: u128,
    /// The narrowest form to use. A wider one is taken if the numbers need it.
    pub narrowest: NumberForm,
}

/// The result of [`histogram_numbers`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NumberHistogram {
    /// The counts in u32 words, for [`Self::counts`].
    pub words: Tensor,
    /// The form that was chosen.
    pub form: NumberForm,
    bins: usize,
}

impl NumberHistogram {
    /// The L + 1 counts, from what the device holds in [`Self::words`].
    pub fn counts(&self, words: &[u32]) -> Vec<u64> {
        let high = |bin| words.get(self.bins + bin).map_or(0, |&it| u64::from(it));
        let count = |(bin, &low): (usize, &u32)| u64::from(low) + (high(bin) << LOW_BITS);
        words
            .iter()
            .take(self.bins)
            .enumerate()
            .map(count)
            .collect()
    }
}

/// Like [`histogram`], for numbers of the host, which become constants of the graph. Nothing is
/// rounded: the counts are those of exact comparisons, which the tiles make.
///
/// ```
/// use ipu_host::ops::{self, Number};
/// use ipu_host::{Device, DeviceOptions, Graph, Program, Target};
///
/// let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
/// let values = [u64::MAX - 2, u64::MAX - 1, u64::MAX].map(Number::from);
/// let (levels, options) = ([0.5.into(), u64::MAX.into()], Default::default());
/// let result = ops::histogram_numbers(&mut graph, &mut program, values, &levels, &options)?;
/// graph.expose(&result.words)?;
///
/// let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
/// device.run(0)?;
/// assert_eq!(result.counts(&device.read(&result.words)?), [0, 2, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn histogram_numbers(
    graph: &mut Graph,
    program: &mut Program,
    values: impl IntoIterator<Item = Number, IntoIter: Clone>,
    levels: &[Number],
    options: &NumberHistogramOptions,
) -> Result<NumberHistogram> {
    check_order(NAME, levels, |level| level.is_nan())?;
    let Ok(high) = u32::try_from(options.zeros >> LOW_BITS) else {
        let zeros = options.zeros;
        let problem = format!("there are {zeros} zeros, and a count must be below 2^63");
        return Err(Error::argument(NAME, problem));
    };
    let low = (options.zeros % (1 << LOW_BITS)) as u32;

    let (values, bins) = (values.into_iter(), levels.len() + 1);
    let (form, mut words) = count(graph, program, values, levels, options)?;
    if options.zeros > 0 {
        let (_, of_zero) = count(graph, program, iter::once(Number::ZERO), levels, options)?;
        let mut sum = Program::new();
        let mut times = |factor: u32| {
            let factor = scalar(graph, factor)?;
            mul(graph, &mut sum, &of_zero, &factor)
        };
        let (low, high) = (times(low)?, times(high)?);
        add_in_place(graph, &mut sum, &words, &low)?;
        program.phase(SUM, sum);
        words = Tensor::concat(&[words, high], 0)?;
    }
    Ok(NumberHistogram { words, form, bins })
}

/// How many numbers a rounding has moved to another bin. Each of `values` is a number as it was, as
/// it is now, and how often it occurs. This is a check by the host, which makes no histogram.
pub fn changed_bins(
    values: impl IntoIterator<Item = (Number, Number, u128)>,
    levels_before: &[Number],
    levels_after: &[Number],
    absolute: bool,
) -> u128 {
    let bin = |value: Number, levels: &[Number]| {
        let value = if absolute { value.abs() } else { value };
        levels.partition_point(|&level| level <= value)
    };
    (values.into_iter())
        .filter(|&(before, after, _)| bin(before, levels_before) != bin(after, levels_after))
        .map(|(_, _, times)| times)
        .sum()
}

/// Chooses the form, and counts in it. Each level rises to the next number of that form, which no
/// value can tell from it.
fn count(
    graph: &mut Graph,
    program: &mut Program,
    values: impl Iterator<Item = Number> + Clone,
    levels: &[Number],
    options: &NumberHistogramOptions,
) -> Result<(NumberForm, Tensor)> {
    let (levels, absolute) = (levels.iter().copied(), options.absolute);
    let form = match values.clone().fold(options.narrowest, NumberForm::widen) {
        NumberForm::Half => (levels.clone())
            .fold(NumberForm::Half, NumberForm::widen)
            .min(NumberForm::Float),
        _ if values.clone().next().is_none() => NumberForm::Float,
        form => form,
    };
    let counts = match form {
        NumberForm::Half => native(graph, program, values, levels, absolute, f16::from_f32),
        NumberForm::Float => native(graph, program, values, levels, absolute, |float| float),
        NumberForm::Double => {
            let levels = levels.map(|level| level.ceil_to_double().into());
            search::histogram(graph, program, values, levels, 2, absolute)
        }
        NumberForm::Wide => search::histogram(graph, program, values, levels, 3, absolute),
    };
    Ok((form, counts?))
}

/// Counts in a type of the chip.
fn native<T: Element>(
    graph: &mut Graph,
    program: &mut Program,
    values: impl Iterator<Item = Number>,
    levels: impl Iterator<Item = Number>,
    absolute: bool,
    narrow: impl Fn(f32) -> T,
) -> Result<Tensor> {
    let element = |number: Number| narrow(number.ceil_to_float());
    let mut constant = |name, elements: Vec<T>| {
        let constant = graph.add_constant(name, &[elements.len()], &elements)?;
        graph.map_linearly(&constant).map(|()| constant)
    };
    let data = constant("data", values.map(element).collect())?;
    let levels = constant("levels", levels.map(element).collect())?;
    let options = HistogramOptions {
        absolute,
        ..HistogramOptions::default()
    };
    histogram(graph, program, &data, &levels, &options)
}
