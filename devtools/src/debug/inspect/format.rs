//! Values as text.

use std::str::FromStr;

use ipu_isa::abi::Scalar;
use ipu_isa::{Address, RegisterFile};

use super::View;
use super::error::{ExprError, Result};
use super::item::{Item, Type, value_of};
use super::token::syntax;
use crate::data::Value;

/// The numbers that one line shows, before it ends in `...`.
pub(super) const SHOWN: usize = 64;

/// How the bits of a value are written. It parses from the letter after the `/` of `print/x`, or
/// from nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// As the type suggests.
    #[default]
    Natural,
    /// `x`
    Hex,
    /// `d`
    Signed,
    /// `u`
    Unsigned,
    /// `o`
    Octal,
    /// `t`
    Binary,
    /// `f`: as a float or, if there are 16 bits, a half.
    Float,
    /// `h`: as halves.
    Half,
    /// `a`: with the field or symbol that it points into.
    Address,
    /// `c`
    Char,
}

impl FromStr for Format {
    type Err = ExprError;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.trim() {
            "" => Self::Natural,
            "x" | "z" => Self::Hex,
            "d" => Self::Signed,
            "u" => Self::Unsigned,
            "o" => Self::Octal,
            "t" => Self::Binary,
            "f" => Self::Float,
            "h" => Self::Half,
            "a" => Self::Address,
            "c" => Self::Char,
            other => {
                let other = other.escape_debug();
                return syntax(format!(
                    "`{other}` is not a format; the formats are x, d, u, o, t, f, h, a and c"
                ));
            }
        })
    }
}

pub(super) fn braced(parts: impl IntoIterator<Item = String>) -> String {
    format!("{{{}}}", parts.into_iter().collect::<Vec<_>>().join(", "))
}

/// The bits of a value as one or more of another type. If there are too few, it stays as it is.
fn reread(value: Value, scalar: Scalar) -> String {
    let bytes = &value.bits().to_le_bytes()[..value.scalar().size() as usize];
    let lanes = bytes.chunks_exact(scalar.size() as usize);
    match lanes.len() {
        0 => value.to_string(),
        1 => value_of(scalar, bytes).to_string(),
        _ => braced(lanes.map(|lane| value_of(scalar, lane).to_string())),
    }
}

impl View<'_> {
    /// An item on one line, with at most [`SHOWN`] numbers.
    pub(super) fn text(self, item: &Item, format: Format) -> Result<String> {
        self.write(item, format, &mut { SHOWN })
    }

    pub(super) fn write(self, item: &Item, format: Format, budget: &mut usize) -> Result<String> {
        if let Item::Object(object) = item {
            *budget = budget.saturating_sub(1);
            return self.object_text(object, format);
        }
        let item = match (item.ty(), format) {
            // The halves of a group are one list, as an instruction sees them.
            (Some(Type::Words(..)), Format::Half) => &self.member(item, "h")?,
            _ => item,
        };
        let Some(count) = item.len() else {
            *budget = budget.saturating_sub(1);
            let piece = item.pieces()[0];
            return Ok(self.single(piece.ty, piece.value(self.tile)?, format));
        };
        *budget = budget.saturating_sub(usize::from(count == 0));
        let mut parts = Vec::new();
        for element in (0..count).filter_map(|index| item.get(index as i128)) {
            if *budget == 0 {
                parts.push("...".to_owned());
                break;
            }
            let element = element?;
            let text = self.write(&element, format, budget)?;
            parts.push(match self.pointer_note(&element, format) {
                Some(note) => format!("{text} <{note}>"),
                None => text,
            });
        }
        Ok(braced(parts))
    }

    /// One number of a type.
    pub(super) fn single(self, ty: Type, value: Value, format: Format) -> String {
        let (bits, size) = (value.bits(), value.scalar().size() as usize);
        let unused = 64 - 8 * size;
        let signed = (bits << unused).cast_signed() >> unused;
        let is_address = match ty {
            Type::Words(RegisterFile::Main, _) => {
                let memory = self.tile.target().memory();
                (memory.start..=memory.end).contains(&Address(bits as u32))
            }
            _ => matches!(ty, Type::Pointer(_)),
        };
        match format {
            Format::Natural if is_address => Address(bits as u32).to_string(),
            Format::Natural => value.to_string(),
            Format::Hex | Format::Address => format!("{bits:#x}"),
            Format::Signed => signed.to_string(),
            Format::Unsigned => bits.to_string(),
            Format::Octal if bits == 0 => "0".to_owned(),
            Format::Octal => format!("0{bits:o}"),
            Format::Binary => format!("{bits:b}"),
            Format::Float if size == 2 => reread(value, Scalar::F16),
            Format::Float if value.scalar() == Scalar::F64 => value.to_string(),
            Format::Float => reread(value, Scalar::F32),
            Format::Half => reread(value, Scalar::F16),
            Format::Char => format!("{} '{}'", bits as i8, (bits as u8).escape_ascii()),
        }
    }

    /// The address in an item, if its type or the format says that it may hold one.
    pub(super) fn pointer_in(self, item: &Item, format: Format) -> Option<Address> {
        if let Item::Object(object) = item {
            return self.address_in(object, format);
        }
        let is_typed = matches!(
            item.ty(),
            Some(Type::Pointer(_) | Type::Words(RegisterFile::Main, 1))
        );
        let is_pointer = item.len().is_none() && (is_typed || format == Format::Address);
        let value = is_pointer.then(|| item.pieces()[0].value(self.tile).ok())??;
        let (address, memory) = (
            Address(value.bits().try_into().ok()?),
            self.tile.target().memory(),
        );
        (memory.start..=memory.end)
            .contains(&address)
            .then_some(address)
    }

    /// What an item points to: `&y[3]`, `axpy+8`.
    pub(super) fn pointer_note(self, item: &Item, format: Format) -> Option<String> {
        match item {
            Item::Object(object) => self.note_of(object, format),
            _ => self.describe_pointer(self.pointer_in(item, format)?),
        }
    }
}
