//! Histograms of the host's doubles and 64-bit integers, in a form that loses none of their bits.

use std::convert::Infallible;
use std::{fmt, iter};

use super::{HistogramOptions, Number, SUM, check_order, histogram, search};
use crate::ops::{add_in_place, mul, scalar};
use crate::{Error, Graph, Program, Result, Scalar, Tensor, f16};
use ipu_data::Array;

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
    /// The bytes of a value.
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Half => 2,
            Self::Float => 4,
            Self::Double => 8,
            Self::Wide => 12,
        }
    }

    /// The first form from this one on that holds the values. It is half only if the levels are
    /// halves too. `accept` sees each form on the way, and can end the search early.
    pub(crate) fn holding<E>(
        self,
        mut values: impl Iterator<Item = Number>,
        levels: &[Number],
        accept: impl Fn(Self) -> Result<(), E>,
    ) -> Result<Self, E> {
        let of_levels = levels.iter().copied().fold(self, Self::widen);
        let first = self.max(of_levels.min(Self::Float));
        accept(first)?;
        values.try_fold(first, |form, value| match form.widen(value) {
            same if same == form => Ok(same),
            wider => accept(wider).map(|()| wider),
        })
    }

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
    let values = values.into_iter();
    let Ok(form) = (options.narrowest).holding(values.clone(), levels, |_| Ok::<_, Infallible>(()));
    histogram_in_form(graph, program, values, levels, options, form)
}

/// The same, once [`NumberForm::holding`] has chosen the form.
pub(crate) fn histogram_in_form(
    graph: &mut Graph,
    program: &mut Program,
    values: impl Iterator<Item = Number>,
    levels: &[Number],
    options: &NumberHistogramOptions,
    form: NumberForm,
) -> Result<NumberHistogram> {
    check_order(NAME, levels, |level| level.is_nan())?;
    let Ok(high) = u32::try_from(options.zeros >> LOW_BITS) else {
        let zeros = options.zeros;
        let problem = format!("there are {zeros} zeros, and a count must be below 2^63");
        return Err(Error::argument(NAME, problem));
    };
    let low = (options.zeros % (1 << LOW_BITS)) as u32;

    let (mut values, bins, absolute) = (values.peekable(), levels.len() + 1, options.absolute);
    // A zero needs no more than a float, and neither do no values at all.
    let narrow = form.min(NumberForm::Float);
    let form = values.peek().map_or(narrow, |_| form);
    let mut words = count(graph, program, values, levels, form, absolute)?;
    if options.zeros > 0 {
        let zero = iter::once(Number::ZERO);
        let of_zero = count(graph, program, zero, levels, narrow, absolute)?;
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

/// Counts in a form that holds the values. Each level rises to the next number of that form, which no
/// value can tell from it.
fn count(
    graph: &mut Graph,
    program: &mut Program,
    values: impl Iterator<Item = Number>,
    levels: &[Number],
    form: NumberForm,
    absolute: bool,
) -> Result<Tensor> {
    let levels = levels.iter().copied();
    let (data, levels) = match form {
        NumberForm::Half | NumberForm::Float => (
            native(graph, "data", values, form)?,
            native(graph, "levels", levels, form)?,
        ),
        NumberForm::Double => {
            let levels = levels.map(|level| level.ceil_to_double().into());
            return search::histogram(graph, program, values, levels, 2, absolute);
        }
        NumberForm::Wide => return search::histogram(graph, program, values, levels, 3, absolute),
    };
    let options = HistogramOptions {
        absolute,
        ..HistogramOptions::default()
    };
    histogram(graph, program, &data, &levels, &options)
}

/// A mapped constant of halves or floats.
fn native(
    graph: &mut Graph,
    name: &str,
    numbers: impl Iterator<Item = Number>,
    form: NumberForm,
) -> Result<Tensor> {
    let floats = numbers.map(Number::ceil_to_float);
    let vector = if form == NumberForm::Half {
        let halves = floats.map(|float| f16::from_f32(float).to_le_bytes());
        constant(graph, name, Scalar::F16, halves)?
    } else {
        constant(graph, name, Scalar::F32, floats.map(f32::to_le_bytes))?
    };
    graph.map_linearly(&vector).map(|()| vector)
}

/// A constant vector, whose bytes go to the graph with no copy between.
pub(super) fn constant<const SIZE: usize>(
    graph: &mut Graph,
    name: &str,
    scalar: Scalar,
    elements: impl Iterator<Item = [u8; SIZE]>,
) -> Result<Tensor> {
    let mut stored = Vec::new();
    elements.for_each(|element| stored.push(element));
    stored.shrink_to_fit();
    let array = Array::new(scalar, vec![stored.len()], stored.into_flattened());
    graph.add_constant_array(name, array.expect("the elements have the type's size"))
}
