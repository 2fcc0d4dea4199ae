//! A C++ value: its type, and where each of its bytes is.

use std::ops::Range;
use std::sync::Arc;

use ipu_asm::Image;
use ipu_emulator::Context;
use ipu_isa::{Address, Register};

use super::ty::{DataMember, Kind, Ty};
use crate::data::{Literal, Value};
use crate::debug::inspect::error::{ExprError, Result, unsuitable};
use crate::debug::inspect::item::{Home, Stored, Type, to_address};
use crate::debug::inspect::{FrameScope, View};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::debug::inspect) struct Object {
    pub(in crate::debug::inspect) ty: Ty,
    pub(super) storage: Storage,
    /// For a bit-field, its bits, counted from its first byte.
    pub(super) bits: Option<Range<u32>>,
    pub(super) via: Via,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Memory(Address),
    /// This many bytes into a variable.
    Variable(Arc<Located>, i64),
    /// The bits of a result, which are nowhere on the tile.
    Result(u64),
}

/// What the source names in place of the value itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Via {
    Nothing,
    /// A reference, of this type.
    Reference(Ty),
    /// One of Poplar's fields.
    Field,
}

/// A variable in one frame, or a global one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Located {
    pub(super) name: String,
    pub(super) ty: Ty,
    /// Its frame, unless it is global or static.
    pub(super) owner: Option<FrameScope>,
    /// Some of its bytes, and the seat of the first. Those in no piece are gone.
    pub(super) pieces: Vec<(Range<u32>, Seat)>,
}

/// Where a byte is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Seat {
    Memory(Address),
    /// This byte of a register.
    Register(Context, Register, u32),
    /// Nowhere, as it is the lowest byte of this constant.
    Constant(u64),
    /// The same, for a caller's register, which a callee may have put aside.
    Saved(Register, u64),
}

impl Seat {
    fn after(self, bytes: u32) -> Option<Self> {
        let shifted = |bits: u64| bits.checked_shr(bytes.checked_mul(8)?);
        Some(match self {
            Self::Memory(address) => Self::Memory(Address(address.0.checked_add(bytes)?)),
            Self::Register(context, register, byte) => Self::Register(
                context,
                register,
                byte.checked_add(bytes).filter(|&it| it < 4)?,
            ),
            Self::Constant(bits) => Self::Constant(shifted(bits)?),
            Self::Saved(register, bits) => Self::Saved(register, shifted(bits)?),
        })
    }
}

impl Located {
    fn seat(&self, image: &Image, offset: i64) -> Option<Seat> {
        // An index may lie past either end of what is wholly in memory, as it may for the code.
        if let [(bytes, Seat::Memory(start))] = &self.pieces[..]
            && bytes.start == 0
            && bytes.end >= self.ty.size(image)
        {
            let address = to_address(i128::from(start.0) + i128::from(offset));
            return address.ok().map(Seat::Memory);
        }
        let offset = u32::try_from(offset).ok()?;
        let (bytes, seat) = self.pieces.iter().find(|it| it.0.contains(&offset))?;
        seat.after(offset - bytes.start)
    }
}

impl Object {
    pub(super) fn new(ty: Ty, storage: Storage) -> Self {
        Self {
            ty,
            storage,
            bits: None,
            via: Via::Nothing,
        }
    }

    pub(in crate::debug::inspect) fn at(address: Address, ty: Ty) -> Self {
        Self::new(ty, Storage::Memory(address))
    }

    pub(in crate::debug::inspect) fn pointer(address: Address, to: Ty) -> Self {
        Self::new(to.pointer(), Storage::Result(address.0.into()))
    }

    pub(in crate::debug::inspect) fn double(number: f64) -> Self {
        Self::new(Ty::Double, Storage::Result(number.to_bits()))
    }

    pub(super) fn of_variable(variable: Located) -> Self {
        Self::new(variable.ty.clone(), Storage::Variable(variable.into(), 0))
    }

    /// The frame of the variable that it is part of, unless it outlives all frames.
    pub(in crate::debug::inspect) fn owner(&self) -> Option<FrameScope> {
        match &self.storage {
            Storage::Variable(variable, _) => variable.owner,
            _ => None,
        }
    }

    /// The bytes that it spans.
    pub(super) fn size(&self, image: &Image) -> u32 {
        match &self.bits {
            Some(bits) => bits.end.div_ceil(8).min(16),
            None => self.ty.size(image),
        }
    }

    /// Where one of its bytes is, unless that is gone.
    pub(super) fn seat(&self, image: &Image, byte: u32) -> Option<Seat> {
        match &self.storage {
            Storage::Memory(address) => Seat::Memory(*address).after(byte),
            Storage::Variable(variable, offset) => variable.seat(image, offset + i64::from(byte)),
            Storage::Result(bits) => Seat::Constant(*bits).after(byte),
        }
    }

    /// Where it starts, if all of it lies in order in memory.
    pub(in crate::debug::inspect) fn address(&self, image: &Image) -> Option<Address> {
        let first = self.seat(image, 0)?;
        let Seat::Memory(address) = first else {
            return None;
        };
        if let Storage::Variable(variable, offset) = &self.storage {
            let borders = (variable.pieces.iter()).flat_map(|it| [it.0.start, it.0.end]);
            let bytes = borders.filter_map(|it| u32::try_from(i64::from(it) - offset).ok());
            let mut inside = bytes.filter(|&byte| byte < self.size(image));
            if inside.any(|byte| self.seat(image, byte) != first.after(byte)) {
                return None;
            }
        }
        Some(address)
    }

    /// Whether none of its bytes is left.
    pub(in crate::debug::inspect) fn is_gone(&self, image: &Image) -> bool {
        let Storage::Variable(variable, offset) = &self.storage else {
            return false;
        };
        let end = offset + i64::from(self.size(image));
        let meets = |bytes: &Range<u32>| i64::from(bytes.start) < end && *offset < bytes.end.into();
        self.seat(image, 0).is_none() && !variable.pieces.iter().any(|it| meets(&it.0))
    }

    /// What lies this many bytes into it.
    pub(super) fn part(&self, offset: i128, ty: Ty) -> Result<Self> {
        let storage = match &self.storage {
            Storage::Memory(start) => Storage::Memory(to_address(i128::from(start.0) + offset)?),
            Storage::Variable(variable, start) => {
                let offset = i32::try_from(i128::from(*start) + offset);
                Storage::Variable(
                    variable.clone(),
                    offset
                        .or_else(|_| unsuitable("that index is far outside tile memory"))?
                        .into(),
                )
            }
            Storage::Result(bits) => {
                let shift = u32::try_from(8 * offset).ok();
                Storage::Result(shift.and_then(|it| bits.checked_shr(it)).unwrap_or(0))
            }
        };
        Ok(Self::new(ty, storage))
    }

    pub(super) fn member(&self, member: &DataMember) -> Result<Self> {
        let skipped = member.bits.as_ref().map_or(0, |bits| bits.start / 8);
        let offset = i128::from(member.offset) + i128::from(skipped);
        let bits = member.bits.as_ref();
        Ok(Self {
            bits: bits.map(|it| it.start % 8..it.end.saturating_sub(8 * skipped)),
            ..self.part(offset, member.ty.clone())?
        })
    }

    /// The member of this name, as it is stored.
    pub(super) fn named_member(&self, image: &Image, name: &str) -> Option<Self> {
        let members = self.ty.members(image);
        self.member(members.iter().find(|it| it.name == name)?).ok()
    }
}

impl<'a> View<'a> {
    pub(in crate::debug::inspect) fn image(self) -> &'a Image {
        &self.info.image
    }

    pub(in crate::debug::inspect) fn kind(self, object: &Object) -> Kind<'a> {
        object.ty.kind(self.image())
    }

    /// The error for a use of what is gone.
    pub(super) fn gone(self, object: &Object) -> ExprError {
        ExprError::Gone(self.name_of(object))
    }

    pub(super) fn byte(self, seat: Seat) -> Result<u8> {
        Ok(match seat {
            Seat::Memory(address) => self.tile.read(address, 1)?[0],
            Seat::Register(context, register, byte) => {
                (self.tile.register(context, register) >> (8 * byte)) as u8
            }
            Seat::Constant(bits) | Seat::Saved(_, bits) => bits as u8,
        })
    }

    /// Fails if an object is at an address that the tile does not have. It may reach past the end.
    pub(super) fn require_start(self, object: &Object) -> Result<()> {
        if let (Some(start), size @ 1..) = (object.address(self.image()), object.size(self.image()))
            && self.tile.read(start, 1).is_err()
        {
            self.tile.read(start, size as usize)?;
        }
        Ok(())
    }

    /// The bytes of something small, with the first as the lowest.
    fn raw(self, object: &Object) -> Result<u128> {
        self.require_start(object)?;
        (0..object.size(self.image()).min(16)).try_fold(0, |bits, index| {
            let seat = object.seat(self.image(), index);
            let byte = self.byte(seat.ok_or_else(|| self.gone(object))?)?;
            Ok(bits | u128::from(byte) << (8 * index))
        })
    }

    /// The bits of one number. Those of a `double` come as an integer.
    pub(super) fn bits_of(self, object: &Object) -> Result<Value> {
        let kind = self.kind(object);
        let Some(scalar) = kind.scalar() else {
            if object.is_gone(self.image()) {
                return Err(self.gone(object));
            }
            let cure = match kind {
                Kind::Array(..) => "; choose an element with `[0]`",
                Kind::Struct { .. } => "; choose a member with `.`",
                _ => "",
            };
            let name = object.ty.name(self.image());
            return unsuitable(format!("a `{name}` is not one number{cure}"));
        };
        let raw = self.raw(object)?;
        let bits = object.bits.as_ref().map_or(raw as u64, |bits| {
            let unused = 128 - bits.len().clamp(1, 64);
            let top = raw >> bits.start << unused;
            match scalar.is_signed_integer() {
                true => (top.cast_signed() >> unused) as u64,
                false => (top >> unused) as u64,
            }
        });
        Ok(Value::from_bits(scalar, bits))
    }

    /// Its value as one number. As in C, an array in memory stands for its address.
    pub(in crate::debug::inspect) fn number_of(self, object: &Object) -> Result<Literal> {
        Ok(match (self.kind(object), object.address(self.image())) {
            (Kind::Array(..), Some(start)) => Literal::Integer(start.0.into()),
            (Kind::Double, _) => Literal::Float(f64::from_bits(self.bits_of(object)?.bits())),
            _ => self.bits_of(object)?.into(),
        })
    }

    /// What a reference refers to, the data of one of Poplar's fields, or else the object itself.
    pub(super) fn open(self, object: Object) -> Result<Object> {
        let object = match self.kind(&object) {
            Kind::Reference(to) => Object {
                via: Via::Reference(object.ty.clone()),
                ..self.through(&object, to)?
            },
            _ => object,
        };
        Ok(self.field_data(&object)?.unwrap_or(object))
    }

    /// What a hidden pointer points to. That is gone if the pointer is.
    pub(super) fn through(self, pointer: &Object, ty: Ty) -> Result<Object> {
        match self.bits_of(pointer) {
            Ok(address) => Ok(Object::at(Address(address.bits() as u32), ty)),
            Err(ExprError::Gone(name)) => Ok(Object::of_variable(Located {
                name,
                ty,
                owner: None,
                pieces: Vec::new(),
            })),
            Err(error) => Err(error),
        }
    }

    /// Its bytes as those of a field or a register, for what applies to those.
    pub(in crate::debug::inspect) fn as_stored(self, object: &Object) -> Result<Stored> {
        let image = self.image();
        let (kind, size) = (self.kind(object), object.ty.size(image));
        let bytes = Type::Array(ipu_isa::abi::Scalar::U8.into(), size);
        let ty = match &kind {
            Kind::Pointer(to) => Type::Pointer(to.element(image)),
            Kind::Array(element, count) => {
                (element.element(image)).map_or(bytes, |element| Type::Array(element, *count))
            }
            kind => kind.scalar().map_or(bytes, Type::Scalar),
        };
        let result = |bits| Ok(Stored::new(Home::Result(bits), ty));
        match object.address(image) {
            _ if object.bits.is_some() => result(self.bits_of(object)?.bits()),
            Some(address) => Ok(Stored::at(address, ty)),
            None if size <= 8 => result(self.raw(object)? as u64),
            None => Err(self.not_in_memory(object)),
        }
    }

    pub(super) fn not_in_memory(self, object: &Object) -> ExprError {
        ExprError::Unsuitable(match object.storage {
            _ if object.is_gone(self.image()) => return self.gone(object),
            Storage::Variable(..) => format!(
                "`{}` is not in memory here; `optimize = 0` keeps every variable there",
                self.name_of(object)
            ),
            _ => "only what is in memory has an address".to_owned(),
        })
    }
}
