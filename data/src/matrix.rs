//! A dense matrix that knows where its entries came from, and its rounding to a type of the chip.

use std::fmt;
use std::str::FromStr;

use ipu_isa::abi::{Scalar, nearest_half};
use ndarray::Array2;

use crate::random::unit_interval;
use crate::{Error, Number};

/// A row and a column, from 0.
pub(super) type Place = (usize, usize);

/// Rows and columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape(pub usize, pub usize);

impl Shape {
    /// The number of entries.
    pub fn entries(self) -> u128 {
        self.0 as u128 * self.1 as u128
    }

    /// The shape of the transpose if `transpose` is set, and otherwise the same.
    #[must_use]
    pub fn transposed_if(self, transpose: bool) -> Self {
        if transpose {
            Self(self.1, self.0)
        } else {
            self
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.0, self.1)
    }
}

impl FromStr for Shape {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (rows, columns) = text.split_once(['x', 'X', '×']).unwrap_or_default();
        match (rows.parse(), columns.parse()) {
            (Ok(rows @ 1..), Ok(columns @ 1..)) => Ok(Self(rows, columns)),
            _ => Err("expected rows and columns from 1 up, such as 64x32"),
        }
    }
}

/// The type that data has on the chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    /// 32 bits.
    Float,
    /// 16 bits.
    Half,
}

impl Dtype {
    /// The library's name for it.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Float => Scalar::F32,
            Self::Half => Scalar::F16,
        }
    }

    /// The nearest value of this type, or `None` if a finite number overflows it. The chip reads
    /// a denormal float as zero.
    pub fn round(self, number: f64) -> Option<f64> {
        let rounded = match self {
            Self::Float if (number as f32).is_subnormal() => 0.0,
            Self::Float => (number as f32).into(),
            Self::Half => nearest_half(number).to_f64(),
        };
        (rounded.is_finite() || !number.is_finite()).then_some(rounded)
    }

    /// Says that `what` overflows this type.
    pub fn overflow(self, what: impl fmt::Display) -> String {
        match self {
            Self::Float => format!("{what} overflows float, which ends at 3.4e38"),
            Self::Half => format!("{what} overflows half, which ends at 65504; use --dtype float"),
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scalar().fmt(f)
    }
}

/// The numbers of an input.
#[derive(Debug)]
pub struct Matrix {
    /// The file's name, or what stands in for one.
    pub name: String,
    /// A missing cell is NaN.
    pub values: Array2<f64>,
    /// Row by row, what integers over 2⁵³ have beyond `values`. It may be empty if none has any.
    pub(super) excess: Vec<i16>,
    /// The line of each entry of a text file.
    pub(super) lines: Option<Array2<u32>>,
    /// For the listed entries of a binary file, where each lies in the sparse matrix.
    pub(super) places: Vec<Place>,
    pub(super) missing: Vec<Place>,
}

impl Matrix {
    pub(super) fn new(values: Array2<f64>) -> Self {
        Self {
            name: String::new(),
            values,
            excess: Vec::new(),
            lines: None,
            places: Vec::new(),
            missing: Vec::new(),
        }
    }

    pub(super) fn exact(numbers: &Array2<Number>) -> Self {
        let mut matrix = Self::new(numbers.mapv(Number::nearest));
        matrix.excess = numbers.iter().map(|number| number.excess()).collect();
        matrix
    }

    /// Uniform numbers between -1 and 1.
    pub fn random(Shape(rows, columns): Shape, seed: u64) -> Self {
        let mut numbers = unit_interval(seed).map(|unit| 2.0 * unit - 1.0);
        let next = || numbers.next().unwrap_or_default();
        let values = Array2::from_shape_simple_fn((rows, columns), next);
        Self::new(values).named(format!("random data (seed {seed})"))
    }

    pub(super) fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// The exact entries, row by row.
    pub fn numbers(&self) -> impl Iterator<Item = Number> + Clone {
        let excess = self.excess.iter().copied().chain(std::iter::repeat(0));
        (self.values.iter().zip(excess)).map(|(&value, excess)| Number::with_excess(value, excess))
    }

    /// Takes out the exact entries, and leaves doubles that round as they do.
    pub fn take_numbers(&mut self) -> Vec<Number> {
        let numbers = Vec::from_iter(self.numbers());
        for (value, number) in self.values.iter_mut().zip(&numbers) {
            *value = number.to_f64();
        }
        self.excess.clear();
        numbers
    }

    /// Replaces the entries that an operation does not use, whatever they are.
    pub fn overwrite(&mut self, replacement: impl Fn(Place) -> Option<f64>) {
        for (place, value) in self.values.indexed_iter_mut() {
            *value = replacement(place).unwrap_or(*value);
        }
        self.missing.retain(|&place| replacement(place).is_none());
    }

    /// Refuses missing cells, NaNs and infinities.
    pub fn require_finite(&self) -> Result<(), Error> {
        if let Some(&first) = self.missing.first() {
            let problem = match self.missing.len() {
                1 => "1 cell is missing; fill it in".to_owned(),
                count => format!("{count} cells are missing, and this is the first; fill them in"),
            };
            return Err(self.refusal(first, problem));
        }
        let mut entries = self.values.indexed_iter();
        let Some((place, value)) = entries.find(|(_, value)| !value.is_finite()) else {
            return Ok(());
        };
        let what = if value.is_nan() { "NaN" } else { "infinite" };
        let problem = format!("the entry is {what}, and the operation uses it");
        Err(self.refusal(place, problem))
    }

    /// Where the first entry is that is missing or NaN.
    pub fn first_gap(&self) -> Option<String> {
        let gap = (self.values.indexed_iter()).find(|(_, value)| value.is_nan());
        gap.map(|(place, _)| self.locate(place))
    }

    /// Rounds to `dtype`, and returns a warning if that makes zeros of some entries.
    pub fn round(&mut self, dtype: Dtype) -> Result<Option<String>, Error> {
        let (mut vanished, mut first) = (0_usize, None);
        let mut entries = self.values.indexed_iter_mut();
        let rounded = entries.try_for_each(|(place, value)| {
            let rounded = dtype.round(*value).ok_or((place, *value))?;
            if rounded == 0.0 && *value != 0.0 {
                vanished += 1;
                first.get_or_insert(place);
            }
            *value = rounded;
            Ok(())
        });
        if let Err((place, value)) = rounded {
            let problem = match value.abs() {
                f64::MAX => dtype.overflow("the entry"),
                _ => dtype.overflow(format_args!("{value:e}")),
            };
            return Err(self.refusal(place, problem));
        }
        Ok(first.map(|first| {
            let (name, first) = (&self.name, self.locate(first));
            format!(
                "{name}: entries too small for {dtype} became zero: {vanished} in all, the first at {first}"
            )
        }))
    }

    fn locate(&self, place: Place) -> String {
        let (row, column) = self.places.get(place.0).copied().unwrap_or(place);
        match self.lines.as_ref().filter(|lines| lines[place] > 0) {
            Some(lines) if lines.ncols() == 1 => format!("line {}", lines[place]),
            Some(lines) => format!(
                "line {} (row {}, column {})",
                lines[place],
                row + 1,
                column + 1
            ),
            None => format!("row {}, column {}", row + 1, column + 1),
        }
    }

    fn refusal(&self, place: Place, problem: String) -> Error {
        Error::Unusable(format!("{}, {}: {problem}", self.name, self.locate(place)))
    }
}
