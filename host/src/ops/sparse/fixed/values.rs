//! Banded values: from matrices on the host, and back.

use super::StaticMatMul;
use super::options::refusal;
use crate::Result;
use crate::ops::sparse::{Coo, Csc, Csr, SparseMatrix};

impl StaticMatMul {
    /// For each banded value, its place among those of the matrix in COO.
    fn origins(&self) -> impl Iterator<Item = usize> {
        let cells = self.bands.iter().flat_map(|band| &band.cells);
        let entries = cells.flat_map(|cell| &self.pattern.entries[cell.entries()]);
        entries
            .flat_map(|entry| (self.pattern.steps.iter()).map(|step| entry.origin as usize + step))
    }

    /// The values of a matrix in the order that the tiles take them, to write to the tensor from
    /// [`add_values`](Self::add_values). It may be in any format, but must have the planned pattern.
    pub fn banded_values<T: Copy>(&self, matrix: &impl SparseMatrix<T>) -> Result<Vec<T>> {
        let matrix = matrix.as_coo();
        self.check_pattern(&matrix)?;
        Ok(self.origins().map(|at| matrix.values()[at]).collect())
    }

    fn check_pattern<T: Copy>(&self, matrix: &Coo<T>) -> Result<()> {
        let (found, planned) = (describe(matrix), describe(&self.given));
        if found != planned {
            let problem =
                format!("the matrix is {found}, and the plan is for one that is {planned}");
            return Err(refusal(problem));
        }
        let pairs = matrix.entries().zip(self.given.entries());
        for (entry, ((row, column, _), (planned_row, planned_column, _))) in pairs.enumerate() {
            if (row, column) != (planned_row, planned_column) {
                return Err(refusal(format!(
                    "entry {entry} in row-major order is at ({row}, {column}), and the plan has it \
                     at ({planned_row}, {planned_column}); a new pattern needs a new plan"
                )));
            }
        }
        Ok(())
    }

    /// The matrix that has these banded values.
    pub fn to_coo<T: Copy>(&self, banded: &[T]) -> Result<Coo<T>> {
        let (found, planned) = (banded.len(), self.given.values().len());
        if found != planned {
            let problem = format!("there are {found} banded values, and the pattern has {planned}");
            return Err(refusal(problem));
        }
        let mut values = banded.to_vec();
        (self.origins().zip(banded)).for_each(|(at, &value)| values[at] = value);
        let mut taken = 0;
        Ok(self.given.map(|()| {
            taken += 1;
            values[taken - 1]
        }))
    }

    /// Like [`to_coo`](Self::to_coo), by rows.
    pub fn to_csr<T: Copy>(&self, banded: &[T]) -> Result<Csr<T>> {
        Ok(self.to_coo(banded)?.to_csr())
    }

    /// Like [`to_coo`](Self::to_coo), by columns.
    pub fn to_csc<T: Copy>(&self, banded: &[T]) -> Result<Csc<T>> {
        Ok(self.to_coo(banded)?.to_csc())
    }
}

fn describe<T: Copy>(matrix: &Coo<T>) -> String {
    let ([rows, columns], block, entries) =
        (matrix.shape(), matrix.block(), matrix.entries().len());
    format!("{rows}x{columns} with {entries} entries of {block}x{block}")
}
