//! Stored values that are read one by one, from wherever they lie.

use either::Either;

use crate::matrix::{describe, random_name, random_numbers, round_all};
use crate::npy::Header;
use crate::{Dtype, Error, Matrix, Number, Shape};

/// The values that an input stores, row by row. Those of a `.npy` file stay in its bytes, and random
/// ones are drawn again each time, so neither is ever held as doubles.
pub struct Values {
    name: String,
    store: Store,
}

enum Store {
    Matrix(Matrix),
    /// A file whose length has been checked.
    Npy(Shape, Header, Vec<u8>),
    Random(Shape, u64),
}

impl Values {
    pub(super) fn of_matrix(matrix: Matrix) -> Self {
        let (name, store) = (matrix.name.clone(), Store::Matrix(matrix));
        Self { name, store }
    }

    pub(super) fn of_npy(
        name: String,
        shape: Shape,
        header: Header,
        file: Vec<u8>,
    ) -> Result<Self, Error> {
        (header.check_length(&file)).map_err(|error| Error::read(&name, error))?;
        let store = Store::Npy(shape, header, file);
        Ok(Self { name, store })
    }

    /// The entries of [`Matrix::random`].
    pub fn random(shape: Shape, seed: u64) -> Self {
        let (name, store) = (random_name(seed), Store::Random(shape, seed));
        Self { name, store }
    }

    /// The file's name, or what stands in for one.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The exact values. A missing cell is NaN.
    pub fn numbers(&self) -> impl Iterator<Item = Number> + Clone {
        match &self.store {
            Store::Matrix(matrix) => Either::Left(matrix.numbers()),
            Store::Npy(_, header, file) => Either::Right(Either::Left(
                (header.exact_numbers(file)).expect("the length was checked"),
            )),
            &Store::Random(shape, seed) => {
                let len = usize::try_from(shape.entries()).unwrap_or(usize::MAX);
                let numbers = random_numbers(seed).take(len).map(Number::from);
                Either::Right(Either::Right(numbers))
            }
        }
    }

    /// How many values are missing or NaN, and where the first is, if there are any.
    pub fn gaps(&self) -> Option<(usize, String)> {
        let mut numbers = self.numbers();
        let first = numbers.position(Number::is_nan)?;
        let later = numbers.filter(|number| number.is_nan()).count();
        Some((1 + later, self.locate(first)))
    }

    /// The error or the warning of [`Matrix::round`]. The values stay as they are.
    pub fn check_rounding(&self, dtype: Dtype) -> Result<Option<String>, Error> {
        let rounded = round_all(dtype, self.numbers().map(Number::to_f64));
        rounded.report(&self.name, |index| self.locate(index))
    }

    fn locate(&self, index: usize) -> String {
        match &self.store {
            Store::Matrix(matrix) => matrix.locate(index),
            Store::Npy(shape, ..) | Store::Random(shape, _) => describe(shape.place(index)),
        }
    }
}
