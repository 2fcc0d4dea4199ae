//! Typed values as they lie in tile memory.

use ipu_data::Array;
pub(crate) use ipu_data::{Literal, Value, npy, random};
use ipu_isa::abi::Scalar;

/// How the values of a field are grouped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// One value.
    Single,
    /// A list of values.
    Flat,
    /// Rows, each with this many values.
    Rows(Vec<usize>),
}

/// The contents of a field. The lanes of a short vector such as `float2` count as values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    scalar: Scalar,
    grouping: Grouping,
    bytes: Vec<u8>,
}

impl Data {
    /// `bytes` holds the values of all rows, side by side.
    pub(crate) fn new(scalar: Scalar, grouping: Grouping, bytes: Vec<u8>) -> Self {
        Self {
            scalar,
            grouping,
            bytes,
        }
    }

    pub(crate) fn collect(
        scalar: Scalar,
        grouping: Grouping,
        values: impl IntoIterator<Item = Value>,
    ) -> Self {
        let size = scalar.size() as usize;
        let bytes = values
            .into_iter()
            .flat_map(|value| value.bits().to_le_bytes().into_iter().take(size));
        Self::new(scalar, grouping, bytes.collect())
    }

    /// Other contents of the same type and grouping.
    pub(crate) fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        Self::new(self.scalar, self.grouping.clone(), bytes)
    }

    /// The same, from as many of `values` as it has room for.
    pub(crate) fn with_values(&self, values: impl Iterator<Item = Value>) -> Self {
        let values = values.take(self.values().len());
        Self::collect(self.scalar, self.grouping.clone(), values)
    }

    /// The type of the values.
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// How they are grouped.
    pub fn grouping(&self) -> &Grouping {
        &self.grouping
    }

    /// All values, little-endian and side by side.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// All values, row after row.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> {
        Value::decode(self.scalar, &self.bytes)
    }

    /// The values of each row. Data that has no rows counts as one.
    pub fn rows(&self) -> impl Iterator<Item = Vec<Value>> {
        self.row_bytes()
            .into_iter()
            .map(|row| Value::decode(self.scalar, row).collect())
    }

    pub(crate) fn row_bytes(&self) -> Vec<&[u8]> {
        let Grouping::Rows(lengths) = &self.grouping else {
            return vec![&self.bytes];
        };
        let mut rest = &self.bytes[..];
        let rows = lengths.iter().map(|length| {
            let (row, after) = rest.split_at(length * self.scalar.size() as usize);
            rest = after;
            row
        });
        rows.collect()
    }

    /// The lengths of its rows, if they differ.
    pub fn uneven_rows(&self) -> Option<&[usize]> {
        match &self.grouping {
            Grouping::Rows(rows) if rows.windows(2).any(|pair| pair[0] != pair[1]) => Some(rows),
            _ => None,
        }
    }

    /// As an array. Rows of one length make a matrix, and uneven ones follow one another.
    pub fn into_array(self) -> Array {
        let shape = match &self.grouping {
            Grouping::Single => vec![],
            Grouping::Rows(rows) if self.uneven_rows().is_none() => {
                vec![rows.len(), rows.first().copied().unwrap_or(0)]
            }
            _ => vec![self.values().len()],
        };
        Array::new(self.scalar, shape, self.bytes).expect("the grouping covers the values")
    }

    /// The subscript of the value at `index` of [`Self::values`]: nothing, `[3]` or `[1][0]`.
    pub fn subscript(&self, mut index: usize) -> String {
        match &self.grouping {
            Grouping::Single => String::new(),
            Grouping::Flat => format!("[{index}]"),
            Grouping::Rows(lengths) => {
                let mut row = 0;
                while let Some(length) = lengths.get(row).filter(|&&length| length <= index) {
                    index -= length;
                    row += 1;
                }
                format!("[{row}][{index}]")
            }
        }
    }
}

/// A field or operand after the run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// Its name.
    pub name: String,
    /// Its contents.
    pub data: Data,
}

impl Output {
    /// The same under a name that tells it from those of other tiles.
    pub(crate) fn of_tile(mut self, tile: Option<u32>) -> Self {
        self.name.extend(tile.map(|id| format!(".tile{id}")));
        self
    }
}
