//! NumPy `.npy` arrays of any real type, byte order and axis order.

use ipu_isa::abi::Scalar;
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag};
use nom::character::complete::{char, multispace0, one_of, usize};
use nom::combinator::{opt, value};
use nom::multi::many0;
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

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
    let (header, body) = Header::read(file)?;
    let Header {
        big_endian,
        size,
        fortran_order,
        shape,
        ..
    } = header;
    let stored = stored_type(header.kind, size)?;
    let count: usize = shape.iter().product();
    if body.len() != count * size {
        return Err(NpyError::Length {
            expected: count * size,
            found: body.len(),
        });
    }
    let value = |index| {
        let at = if fortran_order {
            column_major(index, &shape)
        } else {
            index
        };
        let mut bits = little_endian(&body[at * size..][..size]);
        if big_endian {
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

/// What the Python dictionary at the start of a file says. It is read here because `npyz` parses
/// it with crates that need a C compiler to build.
struct Header {
    big_endian: bool,
    kind: char,
    size: usize,
    fortran_order: bool,
    shape: Vec<usize>,
}

/// The value of one key.
fn entry<'a, T>(
    text: &'a str,
    key: &str,
    parser: impl Parser<&'a str, Output = T, Error = nom::error::Error<&'a str>>,
) -> Option<T> {
    let colon = (one_of("'\""), multispace0, char(':'), multispace0);
    let parsed: IResult<_, _> = (colon, parser).parse(text.split_once(key)?.1);
    parsed.ok().map(|(_, (_, value))| value)
}

impl Header {
    /// The header of a file, and the data after it.
    fn read(file: &[u8]) -> Result<(Self, &[u8]), NpyError> {
        let rest = file.strip_prefix(MAGIC).ok_or(NpyError::NotNpy)?;
        let start = if rest.first() == Some(&1) { 4 } else { 6 };
        let length = little_endian(rest.get(2..start).ok_or(NpyError::Header)?);
        let parts = rest[start..].split_at_checked(length as usize);
        let (text, body) = parts
            .filter(|_| length <= MAX_HEADER)
            .ok_or(NpyError::Header)?;
        let text = String::from_utf8_lossy(text);
        if text.contains('[') {
            return Err(NpyError::Type);
        }
        let quoted = delimited(one_of("'\""), is_not("'\""), one_of("'\""));
        let truth = alt((value(true, tag("True")), value(false, tag("False"))));
        // Python 2 wrote long integers with an `L`.
        let extent = terminated(
            usize,
            (opt(char('L')), multispace0, opt(char(',')), multispace0),
        );
        let tuple = delimited((char('('), multispace0), many0(extent), char(')'));
        let descr = entry(&text, "descr", quoted).ok_or(NpyError::Header)?;
        let fortran_order = entry(&text, "fortran_order", truth).ok_or(NpyError::Header)?;
        let shape = entry(&text, "shape", tuple).ok_or(NpyError::Header)?;
        let parsed: IResult<_, _> = (one_of("<>|="), one_of("biuf"), usize).parse(descr);
        let Ok(("", (order, kind, size))) = parsed else {
            return Err(NpyError::Type);
        };
        let bound = shape.iter().fold(1u64, |count, &extent| {
            count.saturating_mul(extent.max(1) as u64)
        });
        if bound > MAX_VALUES {
            let extents: Vec<_> = shape.iter().map(usize::to_string).collect();
            return Err(NpyError::TooLarge(extents.join(", ")));
        }
        Ok((
            Self {
                big_endian: order == '>',
                kind,
                size,
                fortran_order,
                shape,
            },
            body,
        ))
    }
}

/// The tile type with the same bits, or `None` for `float64`.
fn stored_type(kind: char, size: usize) -> Result<Option<Scalar>, NpyError> {
    Ok(Some(match (kind, size) {
        ('b', 1) => Scalar::Bool,
        ('i', 1) => Scalar::I8,
        ('i', 2) => Scalar::I16,
        ('i', 4) => Scalar::I32,
        ('i', 8) => Scalar::I64,
        ('u', 1) => Scalar::U8,
        ('u', 2) => Scalar::U16,
        ('u', 4) => Scalar::U32,
        ('u', 8) => Scalar::U64,
        ('f', 2) => Scalar::F16,
        ('f', 4) => Scalar::F32,
        ('f', 8) => return Ok(None),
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
