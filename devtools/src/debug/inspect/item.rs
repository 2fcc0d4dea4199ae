//! What an expression evaluates to: a number, or typed bytes and where they are kept.

use std::borrow::Cow;
use std::ops::Range;

use ipu_emulator::{Context, Tile};
use ipu_isa::abi::{Element, Scalar};
use ipu_isa::{Address, Csr, RegisterFile, RegisterGroup};

use super::cpp::Object;
use super::error::{ExprError, Result, unsuitable};
use crate::data::{Literal, Value};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Item<'a> {
    Number(Literal),
    Stored(Stored),
    /// A value of compiled C++.
    Object(Object),
    /// A field with rows.
    Rows(Element, &'a [Range<Address>]),
    List(Vec<Item<'a>>),
}

/// Bytes with a type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stored {
    pub(super) home: Home,
    /// In bytes from the start of the home. In memory, this is the address.
    pub(super) offset: u32,
    pub(super) ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Home {
    Memory,
    Registers(Context, RegisterGroup),
    Csr(Context, Csr),
    Accumulators(Context),
    Weights,
    /// The bits of a result, which are nowhere on the tile.
    Result(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    Scalar(Scalar),
    Array(Element, u32),
    Pointer(Option<Element>),
    /// Registers, which have no type. `$m` counts as `int`, and `$a` as `float`.
    Words(RegisterFile, u32),
    /// These bits of a word.
    Bits {
        shift: u32,
        width: u32,
    },
}

impl From<Element> for Type {
    fn from(element: Element) -> Self {
        match element.lanes {
            1 => Self::Scalar(element.scalar),
            lanes => Self::Array(element.scalar.into(), lanes),
        }
    }
}

impl Type {
    pub(super) fn size(self) -> u32 {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, count) => element.size().saturating_mul(count),
            Self::Words(_, count) => 4 * count,
            Self::Pointer(_) | Self::Bits { .. } => 4,
        }
    }

    /// The type of each number in it.
    pub(super) fn scalar(self) -> Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Array(element, _) => element.scalar,
            Self::Words(RegisterFile::Main, _) => Scalar::I32,
            Self::Words(RegisterFile::Aux, _) => Scalar::F32,
            Self::Pointer(_) | Self::Bits { .. } => Scalar::U32,
        }
    }

    /// The type and the number of its elements, if it has elements.
    pub(super) fn elements(self) -> Option<(Self, u32)> {
        match self {
            Self::Array(element, count) => Some((element.into(), count)),
            Self::Words(file, count @ 2..) => Some((Self::Words(file, 1), count)),
            _ => None,
        }
    }

    pub(super) fn name(self) -> String {
        let spell = |element: Element| match element.lanes {
            1 => element.scalar.to_string(),
            lanes => format!("{}{lanes}", element.scalar),
        };
        match self {
            Self::Array(element, count) => format!("{}[{count}]", spell(element)),
            Self::Words(_, count @ 2..) => format!("{}[{count}]", self.scalar()),
            Self::Pointer(Some(element)) => format!("{}*", spell(element)),
            Self::Pointer(None) => "void*".to_owned(),
            _ => self.scalar().to_string(),
        }
    }
}

/// The value of these bytes, least significant first.
pub(super) fn value_of(scalar: Scalar, bytes: &[u8]) -> Value {
    let bits = (bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Value::from_bits(scalar, bits)
}

pub(super) fn to_address(number: i128) -> Result<Address> {
    u32::try_from(number)
        .map(Address)
        .map_err(|_| ExprError::NotAnAddress(number))
}

impl Stored {
    pub(super) fn new(home: Home, ty: Type) -> Self {
        Self {
            home,
            offset: 0,
            ty,
        }
    }

    pub(super) fn at(address: Address, ty: Type) -> Self {
        Self {
            home: Home::Memory,
            offset: address.0,
            ty,
        }
    }

    pub(super) fn array(element: Element, range: &Range<Address>) -> Self {
        let count = range.end.0.saturating_sub(range.start.0) / element.size();
        Self::at(range.start, Type::Array(element, count))
    }

    pub(super) fn pointer(address: Address, to: Option<Element>) -> Self {
        Self::new(Home::Result(address.0.into()), Type::Pointer(to))
    }

    pub(super) fn of_value(value: Value) -> Self {
        Self::new(Home::Result(value.bits()), Type::Scalar(value.scalar()))
    }

    /// A number in the narrowest of the usual types that holds it.
    pub(super) fn of_number(number: Literal) -> Self {
        let integer = match number {
            Literal::Integer(integer) => integer,
            Literal::Bits(bits) => bits.into(),
            Literal::Float(float) => {
                let bits = (float as f32).to_bits().into();
                return Self::of_value(Value::from_bits(Scalar::F32, bits));
            }
        };
        let scalar = match integer {
            _ if i32::try_from(integer).is_ok() => Scalar::I32,
            _ if u32::try_from(integer).is_ok() => Scalar::U32,
            ..0 => Scalar::I64,
            0.. => Scalar::U64,
        };
        Self::of_value(Value::from_bits(scalar, integer as u64))
    }

    pub(super) fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub(super) fn address(self) -> Option<Address> {
        (self.home == Home::Memory).then_some(Address(self.offset))
    }

    /// One element of type `ty`. In memory it may lie past either end, as it may for the code.
    pub(super) fn element(self, ty: Type, index: i128) -> Result<Self> {
        let count = self.ty.size() / ty.size();
        if self.home != Home::Memory && !(0..count.into()).contains(&index) {
            let count = count as usize;
            return Err(ExprError::Index { index, count });
        }
        let offset = to_address(i128::from(self.offset) + index * i128::from(ty.size()))?.0;
        Ok(Self { offset, ty, ..self })
    }

    pub(super) fn bytes(self, tile: &Tile) -> Result<Cow<'_, [u8]>> {
        let (start, size) = (self.offset as usize, self.ty.size() as usize);
        let all: Vec<u8> = match self.home {
            Home::Memory if size == 0 => Vec::new(),
            Home::Memory => return Ok(tile.read(Address(self.offset), size)?.into()),
            Home::Registers(context, group) => (group.registers())
                .flat_map(|register| tile.register(context, register).to_le_bytes())
                .collect(),
            Home::Csr(context, csr) => tile.csr(context, csr).unwrap_or(0).to_le_bytes().into(),
            Home::Accumulators(worker) => {
                let count = 2 * tile.target().amp_units() as usize;
                let words = tile.accumulators(worker).into_iter().take(count);
                words.flat_map(u32::to_le_bytes).collect()
            }
            Home::Weights => tile
                .weights()
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect(),
            Home::Result(bits) => bits.to_le_bytes().into(),
        };
        match all.get(start..start.saturating_add(size)) {
            Some(bytes) => Ok(bytes.to_vec().into()),
            None if size == 0 => Ok(Cow::default()),
            None => unsuitable("that reaches past the last register"),
        }
    }

    /// Its value, if it is one number.
    pub(super) fn value(self, tile: &Tile) -> Result<Value> {
        if self.ty.elements().is_some() {
            let name = self.ty.name();
            return unsuitable(format!(
                "a `{name}` is not one number; choose an element with `[0]`"
            ));
        }
        let value = match (self.home, self.ty) {
            // The commonest operand of a condition is read without an allocation.
            (Home::Registers(context, group), Type::Words(..)) if self.offset == 0 => {
                Value::from_bits(
                    self.ty.scalar(),
                    tile.register(context, group.first()).into(),
                )
            }
            _ => value_of(self.ty.scalar(), &self.bytes(tile)?),
        };
        Ok(match self.ty {
            Type::Bits { shift, width } => {
                Value::from_bits(Scalar::U32, value.bits() >> shift & ((1 << width) - 1))
            }
            _ => value,
        })
    }
}

impl Item<'_> {
    pub(super) fn integer(integer: impl Into<i128>) -> Self {
        Self::Number(Literal::Integer(integer.into()))
    }

    /// Its type, if it is stored.
    pub(super) fn ty(&self) -> Option<Type> {
        match self {
            Self::Stored(stored) => Some(stored.ty),
            _ => None,
        }
    }

    /// Where it starts and what it holds, if it is an array in memory.
    pub(super) fn array(&self) -> Option<(Address, Element)> {
        match (self, self.ty()?) {
            (Self::Stored(stored), Type::Array(element, _)) => Some((stored.address()?, element)),
            _ => None,
        }
    }

    /// The pieces of the tile that hold it. An [`Object`] keeps track of its own.
    pub(super) fn pieces(&self) -> Vec<Stored> {
        match self {
            Self::Number(number) => vec![Stored::of_number(*number)],
            Self::Stored(stored) => vec![*stored],
            Self::Object(_) => Vec::new(),
            Self::Rows(element, rows) => rows
                .iter()
                .map(|row| Stored::array(*element, row))
                .collect(),
            Self::List(items) => items.iter().flat_map(Self::pieces).collect(),
        }
    }

    /// How many elements or rows it has, if it is a collection.
    pub(super) fn len(&self) -> Option<usize> {
        match self {
            Self::Number(_) | Self::Object(_) => None,
            Self::Stored(stored) => Some(stored.ty.elements()?.1 as usize),
            Self::Rows(_, rows) => Some(rows.len()),
            Self::List(items) => Some(items.len()),
        }
    }

    /// An element or a row, if it is a collection.
    pub(super) fn get(&self, index: i128) -> Option<Result<Self>> {
        let count = self.len()?;
        let within = usize::try_from(index).ok().filter(|&index| index < count);
        let within = within.ok_or(ExprError::Index { index, count });
        Some(match self {
            Self::Number(_) | Self::Object(_) => return None,
            Self::Stored(stored) => stored
                .element(stored.ty.elements()?.0, index)
                .map(Self::Stored),
            Self::Rows(element, rows) => {
                within.map(|row| Stored::array(*element, &rows[row]).into())
            }
            Self::List(items) => within.map(|index| items[index].clone()),
        })
    }
}

impl From<Stored> for Item<'_> {
    fn from(stored: Stored) -> Self {
        Self::Stored(stored)
    }
}
