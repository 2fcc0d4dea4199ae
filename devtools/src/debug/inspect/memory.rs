//! Lists memory, as gdb's `x` does.

use std::str::FromStr;

use ipu_isa::Address;
use ipu_isa::abi::Scalar;

use super::View;
use super::error::{ExprError, Result, unsuitable};
use super::expr::Expr;
use super::format::Format;
use super::item::{Home, Item, Stored, Type};
use super::token::syntax;

const MAX_VALUES: u32 = 1 << 16;
/// The values of an array that are listed if no count is given.
const ARRAY_VALUES: u32 = 256;

/// How memory is listed. It parses from what follows the `/` of `x/8fw` or `x/3i`, or from nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Examine {
    /// How many values.
    pub count: Option<u32>,
    /// How they are written.
    pub format: Format,
    /// Their size in bytes. Without it, they have the type of the field that they lie in.
    pub size: Option<u32>,
    /// Whether they are instructions.
    pub is_code: bool,
}

impl FromStr for Examine {
    type Err = ExprError;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let letters = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let count = match &text[..text.len() - letters.len()] {
            "" => None,
            digits => match digits.parse() {
                Ok(count @ 1..=MAX_VALUES) => Some(count),
                _ => return syntax(format!("the count must be from 1 to {MAX_VALUES}")),
            },
        };
        let mut examine = Self {
            count,
            ..Self::default()
        };
        for letter in letters.chars() {
            match (letter, "bhwg".find(letter), letter.to_string().parse()) {
                ('i', ..) => examine.is_code = true,
                (_, Some(power), _) => examine.size = Some(1 << power),
                (_, _, Ok(format)) if format != Format::Natural => examine.format = format,
                _ => {
                    return syntax(format!(
                        "`{}` is neither a format (x, d, u, o, t, f, a, c, i) nor a size (b, h, w, g)",
                        letter.escape_debug()
                    ));
                }
            }
        }
        Ok(examine)
    }
}

/// A piece of memory, listed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryListing {
    /// In order of address.
    pub rows: Vec<MemoryRow>,
    /// Where the next piece starts.
    pub next: Address,
}

/// Values that lie side by side.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryRow {
    /// Where the first is.
    pub address: Address,
    /// What lies there: `y[4]`.
    pub label: Option<String>,
    /// The text of each, and whether it has changed.
    pub values: Vec<(String, bool)>,
}

impl Examine {
    /// The type and format of the values, where the memory is declared to be of type `declared`.
    fn reading(self, declared: Option<Scalar>) -> Result<(Scalar, Format)> {
        let suits = |scalar: &Scalar| {
            self.size.is_none_or(|size| size == scalar.size())
                && match self.format {
                    Format::Float => scalar.is_float(),
                    Format::Half | Format::Address | Format::Char => false,
                    _ => true,
                }
        };
        if let Some(scalar) = declared.filter(suits) {
            return Ok((scalar, self.format));
        }
        let scalar = match (self.size, self.format) {
            (Some(1), _) | (None, Format::Char) => Scalar::U8,
            (Some(2), _) | (None, Format::Half) => Scalar::U16,
            (Some(4) | None, _) => Scalar::U32,
            (Some(8), _) => Scalar::U64,
            (Some(size), _) => {
                return unsuitable(format!("a value has 1, 2, 4 or 8 bytes, not {size}"));
            }
        };
        Ok((
            scalar,
            if self.format == Format::Natural {
                Format::Hex
            } else {
                self.format
            },
        ))
    }
}

impl View<'_> {
    /// Lists the memory from an address on. The list ends early where the memory does.
    pub fn memory(self, address: Address, examine: Examine) -> Result<MemoryListing> {
        self.list(address, self.scalar_at(address), examine)
    }

    /// Lists the memory that an expression stands for, by the type that it points to. Without a
    /// count, an array is listed up to its 256th value.
    pub fn examine(self, expr: &Expr, mut examine: Examine) -> Result<MemoryListing> {
        let item = match self.item(&expr.root)? {
            Item::Object(object) => self.as_stored(&object)?.into(),
            item => item,
        };
        let (address, element) = self.target_of(&item)?;
        let declared = element
            .map(|element| element.scalar)
            .or_else(|| self.scalar_at(address));
        if let Item::Stored(Stored {
            home: Home::Memory,
            ty: ty @ Type::Array(..),
            ..
        }) = item
        {
            let count = ty.size().div_ceil(examine.reading(declared)?.0.size());
            examine.count.get_or_insert(count.min(ARRAY_VALUES));
        }
        self.list(address, declared, examine)
    }

    fn list(
        self,
        address: Address,
        declared: Option<Scalar>,
        examine: Examine,
    ) -> Result<MemoryListing> {
        let count = examine.count.unwrap_or(1).min(MAX_VALUES);
        if examine.is_code {
            return self.list_code(address, count);
        }
        let (scalar, format) = examine.reading(declared)?;
        let size = scalar.size();
        self.tile.read(address, size as usize)?;
        let count = count.min((self.tile.target().memory().end.0 - address.0) / size);
        let per_row = (16 / size).min(8);
        let value = |index| {
            let stored = Stored::at(address + index * size, Type::Scalar(scalar));
            let value = stored.value(self.tile)?;
            let (bits, size) = (value.bits(), size as usize);
            let text = match (format, self.pointer_note(&stored.into(), format)) {
                (Format::Hex, _) => format!("{bits:#0width$x}", width = 2 + 2 * size),
                (Format::Binary, _) => format!("{bits:0width$b}", width = 8 * size),
                (_, Some(note)) => format!("{bits:#x} <{note}>"),
                _ => self.single(stored.ty, value, format),
            };
            Ok((
                text,
                self.previous
                    .is_some_and(|tile| stored.value(tile) != Ok(value)),
            ))
        };
        let row = |first: u32| {
            Ok(MemoryRow {
                address: address + first * size,
                label: self.describe_address(address + first * size),
                values: (first..count.min(first + per_row))
                    .map(value)
                    .collect::<Result<_>>()?,
            })
        };
        Ok(MemoryListing {
            rows: (0..count)
                .step_by(per_row as usize)
                .map(row)
                .collect::<Result<_>>()?,
            next: address + count * size,
        })
    }

    fn list_code(self, address: Address, count: u32) -> Result<MemoryListing> {
        self.tile.read(address, 4)?;
        let mut listing = MemoryListing {
            rows: Vec::new(),
            next: address,
        };
        let code = self.disassemble(address, 0, count as usize).into_iter();
        for row in code.take_while(|row| !row.words.is_empty()) {
            let size = 4 * row.words.len();
            let differs = |tile: &ipu_emulator::Tile| {
                tile.read(row.address, size) != self.tile.read(row.address, size)
            };
            listing.next = row.address + size as u32;
            listing.rows.push(MemoryRow {
                address: row.address,
                values: vec![(row.text, self.previous.is_some_and(differs))],
                label: row.symbol,
            });
        }
        Ok(listing)
    }
}
