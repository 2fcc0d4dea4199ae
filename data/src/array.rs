//! Arrays of a tile type, as the bytes that a tile would hold.

use ipu_isa::abi::Scalar;

use crate::{Literal, LiteralError, Value, npy};

/// Values of one type, little-endian and in row-major order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    scalar: Scalar,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

/// An element that a type cannot hold.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("at index {0}, {1}")]
pub struct ElementError(usize, LiteralError);

impl Array {
    /// `None` unless the bytes fill the shape.
    pub fn new(scalar: Scalar, shape: Vec<usize>, bytes: Vec<u8>) -> Option<Self> {
        let size =
            (shape.iter()).try_fold(scalar.size() as usize, |size, &it| size.checked_mul(it))?;
        (size == bytes.len()).then_some(Self {
            scalar,
            shape,
            bytes,
        })
    }

    /// The type of its values.
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Its values.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> {
        Value::decode(self.scalar, &self.bytes)
    }

    /// The same numbers in a type, by the rules of [`Literal::to_value`]. Values that have that type
    /// already keep their bits.
    pub fn convert(self, scalar: Scalar) -> Result<Self, ElementError> {
        if scalar == self.scalar {
            return Ok(self);
        }
        let size = scalar.size() as usize;
        let mut bytes = Vec::with_capacity(self.values().len() * size + size_of::<u64>());
        for (index, value) in self.values().enumerate() {
            let value = Literal::from(value).to_value(scalar);
            bytes.extend(
                value
                    .map_err(|it| ElementError(index, it))?
                    .bits()
                    .to_le_bytes(),
            );
            bytes.truncate((index + 1) * size);
        }
        Ok(Self {
            scalar,
            bytes,
            ..self
        })
    }

    /// The same in a type that NumPy has. It lacks FP8, and a float holds each of those values.
    pub fn for_numpy(self) -> Self {
        match self.scalar {
            Scalar::F8(_) => self.convert(Scalar::F32).expect("floats hold FP8"),
            _ => self,
        }
    }

    /// As a `.npy` file.
    pub fn into_npy(self) -> Vec<u8> {
        let Self {
            scalar,
            shape,
            bytes,
        } = self.for_numpy();
        npy::write(scalar, &shape, &bytes).expect("NumPy has the type")
    }
}
