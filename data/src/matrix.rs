//! A dense matrix that knows where its entries came from, and its rounding to a type of the chip.

use std::borrow::BorrowMut;
use std::fmt;
use std::str::FromStr;

use ipu_isa::abi::{Scalar, nearest_half};
use ndarray::Array2;

use crate::npy::NpyError;
use crate::random::unit_interval;
use crate::{DataError, Error, Number};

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

    /// The row and the column at a row-major index.
    pub(super) fn place(self, index: usize) -> Place {
        (index / self.1, index % self.1)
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
    /// Row by row, what integers over 2⁵³ have beyond `values`. It may end after the last of those.
    pub(super) excess: Vec<i16>,
    /// The line of each entry of a text file, or in one column that of each row.
    pub(super) lines: Option<Array2<u32>>,
    /// For the listed entries of a binary file, where each lies in the sparse matrix.
    pub(super) places: Vec<Place>,
    /// The row-major indices of a table's missing cells.
    pub(super) missing: Vec<u32>,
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

    /// A matrix of numbers that fill the shape, row by row. `None` is a missing cell.
    pub(super) fn collect(
        shape: Shape,
        numbers: impl Iterator<Item = Result<Option<Number>, DataError>>,
    ) -> Result<Self, DataError> {
        let (mut values, mut excess, mut missing) = (Vec::new(), Vec::new(), Vec::new());
        values.try_reserve_exact(shape.entries() as usize)?;
        for (index, number) in numbers.enumerate() {
            let number = number?;
            if number.is_none() {
                missing.try_reserve(1)?;
                missing.push(index as u32);
            }
            values.push(number.map_or(f64::NAN, Number::nearest));
            if let Some(more) = number.map(Number::excess).filter(|&more| more != 0) {
                excess.try_reserve_exact(values.capacity() - excess.len())?;
                excess.resize(index, 0);
                excess.push(more);
            }
        }
        let values = Array2::from_shape_vec((shape.0, shape.1), values);
        Ok(Self {
            excess,
            missing,
            ..Self::new(values.map_err(|_| NpyError::Header)?)
        })
    }

    pub(super) fn exact(numbers: &Array2<Number>) -> Self {
        let mut matrix = Self::new(numbers.mapv(Number::nearest));
        matrix.excess = numbers.iter().map(|number| number.excess()).collect();
        matrix
    }

    /// Uniform numbers between -1 and 1.
    pub fn random(Shape(rows, columns): Shape, seed: u64) -> Self {
        let mut numbers = random_numbers(seed);
        let next = || numbers.next().unwrap_or_default();
        let values = Array2::from_shape_simple_fn((rows, columns), next);
        Self::new(values).named(random_name(seed))
    }

    pub(super) fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// The exact entries, row by row.
    pub fn numbers(&self) -> impl Iterator<Item = Number> + Clone {
        let excess = self.excess.iter().copied().chain(std::iter::repeat(0));
        (self.values.iter().zip(excess)).map(|(&value, excess)| Number::with_excess(value, excess))
    }

    /// Replaces the entries that an operation does not use, whatever they are.
    pub fn overwrite(&mut self, replacement: impl Fn(Place) -> Option<f64>) {
        for (place, value) in self.values.indexed_iter_mut() {
            *value = replacement(place).unwrap_or(*value);
        }
        let shape = self.shape();
        (self.missing).retain(|&index| replacement(shape.place(index as usize)).is_none());
    }

    /// Refuses missing cells, NaNs and infinities.
    pub fn require_finite(&self) -> Result<(), Error> {
        let refuse = |index, problem| Err(refusal(&self.name, self.locate(index), problem));
        if let Some(&first) = self.missing.first() {
            let problem = match self.missing.len() {
                1 => "1 cell is missing; fill it in".to_owned(),
                count => format!("{count} cells are missing, and this is the first; fill them in"),
            };
            return refuse(first as usize, problem);
        }
        let mut entries = self.values.iter().enumerate();
        let Some((index, value)) = entries.find(|(_, value)| !value.is_finite()) else {
            return Ok(());
        };
        let what = if value.is_nan() { "NaN" } else { "infinite" };
        let problem = format!("the entry is {what}, and the operation uses it");
        refuse(index, problem)
    }

    /// Rounds to `dtype`, and returns a warning if that makes zeros of some entries.
    pub fn round(&mut self, dtype: Dtype) -> Result<Option<String>, Error> {
        let rounded = round_all(dtype, self.values.iter_mut());
        rounded.report(&self.name, |index| self.locate(index))
    }

    fn shape(&self) -> Shape {
        Shape(self.values.nrows(), self.values.ncols())
    }

    /// Where the entry with this row-major index came from.
    pub(super) fn locate(&self, index: usize) -> String {
        let place @ (row, _) = self.shape().place(index);
        let described = describe(self.places.get(row).copied().unwrap_or(place));
        let line = |lines: &Array2<u32>| lines.get(place).or(lines.get((row, 0))).copied();
        match self.lines.as_ref().and_then(line) {
            None | Some(0) => described,
            Some(line) if self.values.ncols() == 1 => format!("line {line}"),
            Some(line) => format!("line {line} ({described})"),
        }
    }
}

pub(super) fn describe((row, column): Place) -> String {
    format!("row {}, column {}", row + 1, column + 1)
}

fn refusal(name: &str, place: String, problem: String) -> Error {
    Error::Unusable(format!("{name}, {place}: {problem}"))
}

/// Endless uniform numbers between -1 and 1.
pub(super) fn random_numbers(seed: u64) -> impl Iterator<Item = f64> + Clone {
    unit_interval(seed).map(|unit| 2.0 * unit - 1.0)
}

pub(super) fn random_name(seed: u64) -> String {
    format!("random data (seed {seed})")
}

/// What a rounding lost. Values are named by their indices.
pub(super) struct Rounded {
    dtype: Dtype,
    /// The value that ended it.
    overflow: Option<(usize, f64)>,
    /// The first that became zero, and how many did.
    vanished: Option<(usize, usize)>,
}

/// Rounds values in place, or else only to see what that loses.
pub(super) fn round_all(
    dtype: Dtype,
    values: impl Iterator<Item = impl BorrowMut<f64>>,
) -> Rounded {
    let mut vanished = None;
    let overflow = values.enumerate().find_map(|(index, mut value)| {
        let value: &mut f64 = value.borrow_mut();
        let Some(rounded) = dtype.round(*value) else {
            return Some((index, *value));
        };
        if rounded == 0.0 && *value != 0.0 {
            vanished.get_or_insert((index, 0)).1 += 1;
        }
        *value = rounded;
        None
    });
    Rounded {
        dtype,
        overflow,
        vanished,
    }
}

impl Rounded {
    /// An error for an overflow, or a warning of the values that became zero.
    pub(super) fn report(
        self,
        name: &str,
        locate: impl Fn(usize) -> String,
    ) -> Result<Option<String>, Error> {
        let dtype = self.dtype;
        if let Some((index, value)) = self.overflow {
            let problem = match value.abs() {
                f64::MAX => dtype.overflow("the entry"),
                _ => dtype.overflow(format_args!("{value:e}")),
            };
            return Err(refusal(name, locate(index), problem));
        }
        Ok(self.vanished.map(|(first, count)| {
            let first = locate(first);
            format!(
                "{name}: entries too small for {dtype} became zero: {count} in all, the first at {first}"
            )
        }))
    }
}
