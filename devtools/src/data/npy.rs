//! NumPy `.npy` arrays of any real type, byte order and axis order.

use ipu_isa::abi::Scalar;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::{Number, NumberError, Value, little_endian};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit on the header of a file that it does not trust.
const MAX_HEADER: u64 = 10_000;
/// More values than a tile has bytes.
const MAX_VALUES: u64 = 1 << 20;

/// Why a file gives no values.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NpyError {
    #[error("it is not a .npy file; write it with `numpy.save`")]
    NotNpy,
    #[error("its header is damaged")]
    Header,
    #[error("it does not hold plain real numbers; convert it with `astype`")]
    Type,
    #[error("its shape is ({0}), which is more than a tile holds")]
    TooLarge(String),
    #[error("its header announces {expected} bytes of data, and it has {found}")]
    Length { expected: usize, found: usize },
    #[error("at index {0}, {1}")]
    Number(usize, NumberError),
}

/// An array's shape, and its values in row-major order.
pub(crate) struct Array {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Vec<Value>,
}

/// Reads a file and converts its numbers to `scalar`. Values of that very type keep their bits.
pub(crate) fn read(file: &[u8], scalar: Scalar) -> Result<Array, NpyError> {
    let shape = screen(file)?;
    let mut body = file;
    let header = NpyHeader::from_reader(&mut body).map_err(|_| NpyError::Header)?;
    let DType::Plain(dtype) = header.dtype() else {
        return Err(NpyError::Type);
    };
    let size = dtype.size_field() as usize;
    let stored = stored_type(dtype.type_char(), size)?;
    let count: usize = shape.iter().product();
    if body.len() != count * size {
        return Err(NpyError::Length {
            expected: count * size,
            found: body.len(),
        });
    }
    let value = |index| {
        let at = match header.order() {
            Order::C => index,
            Order::Fortran => column_major(index, &shape),
        };
        let mut bits = little_endian(&body[at * size..][..size]);
        if dtype.endianness() == Endianness::Big {
            bits = bits.swap_bytes() >> (64 - 8 * size);
        }
        let number = match stored {
            None => Number::Float(f64::from_bits(bits)),
            Some(stored) if stored == scalar => Number::Bits(bits),
            Some(stored) => Value::from_bits(stored, bits).into(),
        };
        number
            .to_value(scalar)
            .map_err(|error| NpyError::Number(index, error))
    };
    let values = (0..count).map(value).collect::<Result<_, _>>()?;
    Ok(Array { shape, values })
}

/// Returns the shape, and refuses the headers on which `npyz` would overflow or take exponential
/// time: huge ones, nested ones, and those with huge shapes.
fn screen(file: &[u8]) -> Result<Vec<usize>, NpyError> {
    let rest = file.strip_prefix(MAGIC).ok_or(NpyError::NotNpy)?;
    let start = if rest.first() == Some(&1) { 4 } else { 6 };
    let length = little_endian(rest.get(2..start).ok_or(NpyError::Header)?);
    let text = rest[start..]
        .get(..length as usize)
        .filter(|_| length <= MAX_HEADER);
    let text = String::from_utf8_lossy(text.ok_or(NpyError::Header)?);
    if text.contains('[') || text.contains("'|O'") {
        return Err(NpyError::Type);
    }
    let tuple = text
        .split_once('(')
        .and_then(|(_, after)| after.split_once(')'));
    let (tuple, _) = tuple
        .filter(|_| text.matches(['(', '{']).count() == 2)
        .ok_or(NpyError::Header)?;
    let extents = tuple
        .split_terminator(',')
        .map(str::trim)
        .filter(|extent| !extent.is_empty());
    let shape = extents
        .map(str::parse)
        .collect::<Result<Vec<usize>, _>>()
        .map_err(|_| NpyError::Header)?;
    let bound = shape.iter().fold(1u64, |count, &extent| {
        count.saturating_mul(extent.max(1) as u64)
    });
    if bound > MAX_VALUES {
        return Err(NpyError::TooLarge(tuple.to_owned()));
    }
    Ok(shape)
}

/// The tile type with the same bits, or `None` for `float64`.
fn stored_type(kind: TypeChar, size: usize) -> Result<Option<Scalar>, NpyError> {
    Ok(Some(match (kind, size) {
        (TypeChar::Bool, 1) => Scalar::Bool,
        (TypeChar::Int, 1) => Scalar::I8,
        (TypeChar::Int, 2) => Scalar::I16,
        (TypeChar::Int, 4) => Scalar::I32,
        (TypeChar::Int, 8) => Scalar::I64,
        (TypeChar::Uint, 1) => Scalar::U8,
        (TypeChar::Uint, 2) => Scalar::U16,
        (TypeChar::Uint, 4) => Scalar::U32,
        (TypeChar::Uint, 8) => Scalar::U64,
        (TypeChar::Float, 2) => Scalar::F16,
        (TypeChar::Float, 4) => Scalar::F32,
        (TypeChar::Float, 8) => return Ok(None),
        _ => return Err(NpyError::Type),
    }))
}

/// Where column-major order keeps the value that row-major order has at `index`.
fn column_major(mut index: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |at, &extent| {
        let coordinate = index % extent;
        index /= extent;
        at * extent + coordinate
    })
}
