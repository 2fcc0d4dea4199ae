//! NumPy `.npy` arrays of any real type, byte order and axis order.

use ipu_isa::abi::Scalar;
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag};
use nom::character::complete::{char, multispace0, one_of, usize};
use nom::combinator::{opt, value};
use nom::multi::many0;
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use super::{Array, ElementError, Number, Value};
use crate::value::little_endian;

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit on the header of a file that it does not trust.
const MAX_HEADER: u64 = 10_000;
/// The start of a file that holds any such header.
pub(crate) const HEADER_BYTES: u64 = MAX_HEADER + 12;
/// More values than a tile has bytes.
const MAX_VALUES: u64 = 1 << 20;

/// Why a file gives no values.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum NpyError {
    #[error("it is not a .npy file; write it with `numpy.save`")]
    NotNpy,
    #[error("its header is damaged")]
    Header,
    #[error("it does not hold plain real numbers; convert it with `astype`")]
    Type,
    #[error("it does not hold plain real numbers but complex ones, and the chip has no such type")]
    Complex,
    #[error("its header announces {expected} bytes of data, and it has {found}")]
    Length { expected: u128, found: usize },
}

/// Why a file gives no values for a field.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum FieldError {
    #[error(transparent)]
    File(#[from] NpyError),
    #[error("its shape is ({0}), which is more than a tile holds")]
    TooLarge(String),
    #[error(transparent)]
    Value(#[from] ElementError),
}

/// Refuses a shape that no field can have.
pub fn check_size(shape: &[usize]) -> Result<(), FieldError> {
    match (shape.iter()).fold(1u64, |count, &extent| {
        count.saturating_mul(extent.max(1) as u64)
    }) {
        ..=MAX_VALUES => Ok(()),
        _ => Err(FieldError::TooLarge(extents(shape))),
    }
}

/// Reads a file and converts its numbers to `scalar`. Values of that very type keep their bits.
pub fn read(file: &[u8], scalar: Scalar) -> Result<Array, FieldError> {
    let header = Header::read(file)?;
    check_size(&header.shape)?;
    let bytes = header
        .bits(file)?
        .flat_map(|it| it.to_le_bytes().into_iter().take(header.size));
    let array = Array::new(header.stored, header.shape.clone(), bytes.collect());
    Ok(array.ok_or(NpyError::Header)?.convert(scalar)?)
}

/// A file with the little-endian, row-major `data` of an array, or `None` for an FP8 type, which
/// NumPy lacks.
pub fn write(scalar: Scalar, shape: &[usize], data: &[u8]) -> Option<Vec<u8>> {
    let name = type_name(scalar)?;
    let (extents, comma) = (extents(shape), if shape.len() == 1 { "," } else { "" });
    let text =
        format!("{{'descr': '{name}', 'fortran_order': False, 'shape': ({extents}{comma}), }}");
    // The data starts at a multiple of 64 bytes.
    let prefix = MAGIC.len() + 4;
    let length = (prefix + text.len() + 1).next_multiple_of(64) - prefix;
    let text = format!("{text:0$}\n", length - 1);
    let length = (length as u16).to_le_bytes();
    Some([MAGIC, &[1, 0], &length, text.as_bytes(), data].concat())
}

/// The same for the floats, halves or 32-bit unsigned integers that these doubles hold.
pub fn write_numbers(scalar: Scalar, array: ndarray::ArrayViewD<f64>) -> Option<Vec<u8>> {
    fn bytes<const N: usize>(numbers: &[f64], encode: impl Fn(f64) -> [u8; N]) -> Vec<u8> {
        Vec::from_iter(numbers.iter().copied().map(encode)).into_flattened()
    }
    let rows = array.as_standard_layout();
    let numbers = rows.as_slice()?;
    let data = match scalar {
        Scalar::F32 => bytes(numbers, |it| (it as f32).to_le_bytes()),
        Scalar::F16 => bytes(numbers, |it| half::f16::from_f64(it).to_le_bytes()),
        Scalar::U32 => bytes(numbers, |it| (it as u32).to_le_bytes()),
        _ => return None,
    };
    write(scalar, array.shape(), &data)
}

fn extents(shape: &[usize]) -> String {
    let extents: Vec<_> = shape.iter().map(usize::to_string).collect();
    extents.join(", ")
}

/// What the Python dictionary at the start of a file says. It is read here because `npyz` parses
/// it with crates that need a C compiler to build.
#[derive(Clone, Debug)]
pub struct Header {
    big_endian: bool,
    stored: Scalar,
    size: usize,
    fortran_order: bool,
    shape: Vec<usize>,
    /// Where the data starts.
    offset: usize,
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
    /// The header of a file.
    pub fn read(file: &[u8]) -> Result<Self, NpyError> {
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
        let parsed: IResult<_, _> = (one_of("<>|="), one_of("biufc"), usize).parse(descr);
        let Ok(("", (order, kind, size))) = parsed else {
            return Err(NpyError::Type);
        };
        Ok(Self {
            big_endian: order == '>',
            stored: stored_type(kind, size)?,
            size,
            fortran_order,
            shape,
            offset: file.len() - body.len(),
        })
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The numbers of the file that has this header, in row-major order.
    pub fn numbers(&self, file: &[u8]) -> Result<impl Iterator<Item = f64>, NpyError> {
        Ok(self.exact_numbers(file)?.map(Number::nearest))
    }

    /// The same, with every digit of 64-bit integers.
    pub(crate) fn exact_numbers(
        &self,
        file: &[u8],
    ) -> Result<impl Iterator<Item = Number> + Clone, NpyError> {
        Ok(self.bits(file)?.map(|bits| self.number(bits)))
    }

    /// Those that are whole in the start of the file, in the order of their storage.
    pub(crate) fn first_numbers(&self, start: &[u8]) -> impl Iterator<Item = Number> {
        let elements = start[self.offset..].chunks_exact(self.size);
        elements.map(|bytes| self.number(self.element(bytes)))
    }

    fn number(&self, bits: u64) -> Number {
        match self.stored {
            Scalar::I64 => bits.cast_signed().into(),
            Scalar::U64 => bits.into(),
            stored => Value::from_bits(stored, bits).to_f64().into(),
        }
    }

    fn element(&self, bytes: &[u8]) -> u64 {
        match self.big_endian {
            true => little_endian(bytes).swap_bytes() >> (64 - 8 * self.size),
            false => little_endian(bytes),
        }
    }

    /// Refuses a file whose data does not just fill the shape.
    pub(crate) fn check_length(&self, file: &[u8]) -> Result<(), NpyError> {
        let extents = self.shape.iter().map(|&extent| extent as u128);
        let expected = extents.fold(self.size as u128, u128::saturating_mul);
        match file.len().saturating_sub(self.offset) {
            found if found as u128 == expected => Ok(()),
            found => Err(NpyError::Length { expected, found }),
        }
    }

    fn bits(&self, file: &[u8]) -> Result<impl Iterator<Item = u64> + Clone, NpyError> {
        self.check_length(file)?;
        let (body, size) = (file.get(self.offset..).unwrap_or_default(), self.size);
        Ok((0..body.len() / size).map(move |index| {
            let at = if self.fortran_order {
                column_major(index, &self.shape)
            } else {
                index
            };
            self.element(&body[at * size..][..size])
        }))
    }
}

/// The tile type that has the bits of NumPy's type of this kind and size.
pub fn stored_type(kind: char, size: usize) -> Result<Scalar, NpyError> {
    Ok(match (kind, size) {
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
        ('f', 8) => Scalar::F64,
        ('c', _) => return Err(NpyError::Complex),
        _ => return Err(NpyError::Type),
    })
}

/// NumPy's name for a type, such as `<f4`. It has none for FP8.
pub fn type_name(scalar: Scalar) -> Option<String> {
    let size = scalar.size() as usize;
    let names_it = |&kind: &char| stored_type(kind, size).is_ok_and(|it| it == scalar);
    Some(format!("<{}{size}", "biuf".chars().find(names_it)?))
}

/// Where column-major order keeps the value that row-major order has at `index`.
fn column_major(mut index: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |at, &extent| {
        let coordinate = index % extent;
        index /= extent;
        at * extent + coordinate
    })
}
