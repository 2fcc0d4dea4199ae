//! The operands of a job: accepting them by their shapes, and then loading their entries.

use super::{Error, Job, Result};
use crate::ops::Number;
use crate::ops::sparse::Coo;
use ipu_data::{Matrix, Shape, Source, Values, Width};
use ndarray::{Array2, ArrayBase, Data, Dimension};

/// An operand. Each of these converts into one: a reference to an `ndarray` array of doubles, to
/// a [`Coo`] or to a slice of [`Number`]s, and an opened [`Source`].
pub enum Input {
    /// A file or an array.
    Source(Box<Source>),
    /// Uniform numbers between -1 and 1, which are drawn only if they can fit the tiles.
    Random {
        /// The rows and columns.
        shape: Shape,
        /// The same seed gives the same numbers.
        seed: u64,
    },
}

impl From<Source> for Input {
    fn from(source: Source) -> Self {
        Self::Source(source.into())
    }
}

impl<S: Data<Elem = f64>, D: Dimension> From<&ArrayBase<S, D>> for Input {
    fn from(array: &ArrayBase<S, D>) -> Self {
        Source::from_array("the array", array.view()).into()
    }
}

impl From<&Coo<f64>> for Input {
    fn from(matrix: &Coo<f64>) -> Self {
        let [rows, columns] = matrix.shape();
        let source = Source::from_triplets("the matrix", Shape(rows, columns), matrix.elements());
        source.expect("the entries of a Coo lie inside it").into()
    }
}

impl From<&[Number]> for Input {
    fn from(numbers: &[Number]) -> Self {
        Source::from_numbers("the numbers", numbers).into()
    }
}

impl Input {
    /// What messages call it.
    pub fn name(&self) -> String {
        match self {
            Self::Source(source) => source.name().to_owned(),
            Self::Random { seed, .. } => Matrix::random(Shape(0, 0), *seed).name,
        }
    }

    /// The rows and columns. A vector is a column.
    pub fn shape(&self) -> Shape {
        match self {
            Self::Source(source) => source.shape(),
            Self::Random { shape, .. } => *shape,
        }
    }

    pub(super) fn is_vector(&self) -> bool {
        matches!(self, Self::Source(source) if source.rank() < 2)
    }

    pub(super) fn into_matrix(self) -> Result<Matrix> {
        match self {
            Self::Source(source) => Ok(source.into_matrix()?),
            Self::Random { shape, seed } => Ok(Matrix::random(shape, seed)),
        }
    }

    /// The stored values, with no copy of them.
    pub(super) fn into_values(self) -> Result<Values> {
        match self {
            Self::Source(source) => Ok(source.into_values()?),
            Self::Random { shape, seed } => Ok(Values::random(shape, seed)),
        }
    }

    fn refusal(&self, reason: String) -> Error {
        let path = self.name().into();
        ipu_data::Error::Read { path, reason }.into()
    }
}

impl Job<'_> {
    /// Refuses an input without entries, and warns of what is odd in a file.
    pub(super) fn accept(&mut self, input: &Input) -> Result<()> {
        if let Input::Source(source) = input
            && let Some(note) = source.note()
        {
            self.warn(format!("{}: {note}", source.name()));
        }
        match input.shape() {
            shape if shape.entries() == 0 => {
                Err(input.refusal(format!("it is {shape}, so it is empty")))
            }
            _ => Ok(()),
        }
    }

    /// The same for a matrix or a vector that is used whole. It is B if there is an `a`, whose
    /// rows must go with its own.
    pub(super) fn accept_matrix(&mut self, input: &Input, a: Option<&Input>) -> Result<()> {
        self.accept(input)?;
        let Input::Source(source) = input else {
            return Ok(());
        };
        let name = source.name();
        source.require_certain(a.map_or(Width::Several, |_| Width::Any))?;
        self.left_out.push((name.to_owned(), source.left_out()));
        if let Some(Input::Source(a)) = a
            && let Some(problem) = a.row_order().conflict(&source.row_order())
        {
            return Err(Error::Refused(format!("{} and {name} {problem}", a.name())));
        }
        if let Some(doubt) = source.width_doubt() {
            let columns = source.shape().1;
            self.warn(format!(
                "{name} is read as {columns} columns, but on {doubt}"
            ));
        }
        match source.rank() {
            rank @ 3.. => Err(input.refusal(format!("it has {rank} axes, and a matrix has 2"))),
            _ => Ok(()),
        }
    }

    /// Rounds to the type on the chip.
    pub(super) fn round(&mut self, matrix: &mut Matrix) -> Result<()> {
        if let Some(warning) = matrix.round(self.dtype)? {
            self.warn(warning);
        }
        Ok(())
    }

    /// The entries of an input, all finite: as they were given, and rounded.
    pub(super) fn load(&mut self, input: Input) -> Result<[Array2<f64>; 2]> {
        let mut matrix = input.into_matrix()?;
        matrix.require_finite()?;
        let given = matrix.values.clone();
        self.round(&mut matrix)?;
        Ok([given, matrix.values])
    }
}
