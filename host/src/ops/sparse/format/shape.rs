//! The size of a sparse matrix and of its blocks, and the indices that they allow.

use crate::ops::sparse::SparseError;

/// More rows or columns than this leave no room on a chip for one dense vector and its partials.
const MAX_DIMENSION: usize = 1 << 27;
const MAX_BLOCK: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub rows: usize,
    pub columns: usize,
    pub block: usize,
}

impl Shape {
    pub fn new([rows, columns]: [usize; 2], block: usize) -> Result<Self, SparseError> {
        if rows.max(columns) > MAX_DIMENSION {
            return Err(SparseError::TooLarge {
                rows,
                columns,
                limit: MAX_DIMENSION,
            });
        }
        if !(1..=MAX_BLOCK).contains(&block) {
            return Err(SparseError::BlockSize {
                block,
                limit: MAX_BLOCK,
            });
        }
        if rows % block != 0 || columns % block != 0 {
            return Err(SparseError::PartialBlocks {
                rows,
                columns,
                block,
            });
        }
        Ok(Self {
            rows,
            columns,
            block,
        })
    }

    /// The least shape that holds this one in whole blocks of another size.
    pub fn covered_by(self, block: usize) -> Result<Self, SparseError> {
        Self::new([0, 0], block)?;
        Self::new(
            [self.rows, self.columns].map(|size| size.next_multiple_of(block)),
            block,
        )
    }

    pub fn transpose(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            ..self
        }
    }

    /// The values in a block.
    pub fn area(self) -> usize {
        self.block * self.block
    }

    /// Checks that a block can start at this row and column.
    pub fn check_entry(self, entry: usize, row: usize, column: usize) -> Result<(), SparseError> {
        let block = self.block;
        for (axis, index, size) in [("row", row, self.rows), ("column", column, self.columns)] {
            if index >= size {
                return Err(SparseError::OutOfRange {
                    entry,
                    axis,
                    index,
                    size,
                });
            }
            if index % block != 0 {
                return Err(SparseError::Misaligned {
                    entry,
                    axis,
                    index,
                    block,
                });
            }
        }
        Ok(())
    }
}

pub(super) fn check_length(
    what: &'static str,
    found: usize,
    expected: usize,
) -> Result<(), SparseError> {
    if found == expected {
        Ok(())
    } else {
        Err(SparseError::Length {
            what,
            found,
            expected,
        })
    }
}
