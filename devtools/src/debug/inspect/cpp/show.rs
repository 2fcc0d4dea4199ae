//! C++ values as text.

use ipu_isa::Address;
use ipu_isa::abi::Scalar;

use super::object::{Object, Via};
use super::ty::{Kind, MAX_DEPTH, unqualified};
use crate::debug::inspect::error::{ExprError, Result};
use crate::debug::inspect::format::{SHOWN, braced};
use crate::debug::inspect::item::{Item, Type};
use crate::debug::inspect::{Format, View};

/// What is shown for a value that the optimiser has not kept.
pub(in crate::debug::inspect) const GONE: &str = "<optimised away>";

/// The numbers that one line shows of a class, and of each array within it.
const SHOWN_OF_CLASS: usize = 256;
const SHOWN_OF_MEMBER: usize = 16;

impl View<'_> {
    /// Its type as the source has it, but for a field, whose type is that of its data.
    pub(in crate::debug::inspect) fn type_name_of(self, object: &Object) -> String {
        match &object.via {
            Via::Reference(ty) => ty.name(self.image()),
            _ => object.ty.name(self.image()),
        }
    }

    /// An object on one line. A part that cannot be read says why, but the whole is an error.
    pub(in crate::debug::inspect) fn object_text(
        self,
        object: &Object,
        format: Format,
    ) -> Result<String> {
        self.require_start(object)?;
        let mut budget = match self.kind(object) {
            Kind::Struct { .. } => SHOWN_OF_CLASS,
            _ => SHOWN,
        };
        self.write_object(object, format, 0, &mut budget)
    }

    fn write_object(
        self,
        object: &Object,
        format: Format,
        depth: usize,
        budget: &mut usize,
    ) -> Result<String> {
        let (image, before) = (self.image(), *budget);
        let text = match self.kind(object) {
            _ if object.is_gone(image) => Ok(GONE.to_owned()),
            Kind::Opaque => Ok("<incomplete type>".to_owned()),
            Kind::Array(..) | Kind::Struct { .. } if depth == MAX_DEPTH => Ok("{...}".to_owned()),
            Kind::Array(_, count) => {
                let elements = (0..count).map_while(|it| self.element_of(object, it.into()));
                Ok(self.write_parts(elements.map(|it| (None, it)), format, depth, budget))
            }
            Kind::Struct { .. } => {
                let members = object.ty.members(image);
                let members = members
                    .iter()
                    .map(|it| (Some(&*it.name), object.member(it)));
                Ok(self.write_parts(members, format, depth, budget))
            }
            _ => match self.write_number(object, format) {
                Err(ExprError::Gone(_)) => Ok(GONE.to_owned()),
                text => text,
            },
        };
        *budget = (*budget).min(before.saturating_sub(1));
        text
    }

    /// Elements, or members with their names.
    fn write_parts<'n>(
        self,
        parts: impl Iterator<Item = (Option<&'n str>, Result<Object>)>,
        format: Format,
        depth: usize,
        budget: &mut usize,
    ) -> String {
        let mut texts = Vec::new();
        for (name, part) in parts {
            if *budget == 0 {
                texts.push("...".to_owned());
                break;
            }
            let allowed = match name {
                Some(_) => (*budget).min(SHOWN_OF_MEMBER),
                None => *budget,
            };
            let mut left = allowed;
            let text = part.and_then(|part| self.write_part(part, format, depth + 1, &mut left));
            *budget -= (allowed - left).max(1);
            let text = text.unwrap_or_else(|error| format!("<{error}>"));
            texts.push(name.map_or(text.clone(), |name| format!("{name} = {text}")));
        }
        braced(texts)
    }

    fn write_part(
        self,
        part: Object,
        format: Format,
        depth: usize,
        budget: &mut usize,
    ) -> Result<String> {
        let object = match self.item_of(part)? {
            Item::Object(object) => object,
            item => return self.write(&item, format, budget),
        };
        self.require_start(&object)?;
        let text = self.write_object(&object, format, depth, budget)?;
        Ok(match self.note_of(&object, format) {
            Some(note) => format!("{text} <{note}>"),
            None => text,
        })
    }

    fn write_number(self, object: &Object, format: Format) -> Result<String> {
        let value = self.bits_of(object)?;
        let plain = |format| self.single(Type::Scalar(value.scalar()), value, format);
        Ok(match (self.kind(object), format) {
            (Kind::Double, Format::Natural | Format::Float) => {
                let text = format!("{:?}", f64::from_bits(value.bits())).to_lowercase();
                text.trim_end_matches(".0").to_owned()
            }
            (Kind::Enum(_, enumerators), Format::Natural) => {
                let number = value.to_integer().map(|it| it as i64);
                let named = enumerators.iter().find(|it| Some(it.value) == number);
                named.map_or_else(|| plain(format), |it| it.name.clone())
            }
            (Kind::Pointer(_), Format::Natural) => plain(Format::Hex),
            (_, Format::Natural) if self.is_letter(object, value.bits()) => plain(Format::Char),
            _ => plain(format),
        })
    }

    /// Whether it is a `char` that can be printed.
    fn is_letter(self, object: &Object, bits: u64) -> bool {
        (0x20..0x7f).contains(&bits) && unqualified(&object.ty.name(self.image())) == "char"
    }

    /// The address in a pointer, or in a number that the format takes for one.
    pub(in crate::debug::inspect) fn address_in(
        self,
        object: &Object,
        format: Format,
    ) -> Option<Address> {
        let is_pointer = matches!(self.kind(object), Kind::Pointer(_)) || format == Format::Address;
        let bits = is_pointer.then(|| self.bits_of(object).ok())??.bits();
        let (address, memory) = (Address(bits.try_into().ok()?), self.tile.target().memory());
        ((memory.start..=memory.end).contains(&address)).then_some(address)
    }

    /// What a pointer points to: `&y[3]`, `&point.x`, or the text of a string constant.
    pub(in crate::debug::inspect) fn note_of(
        self,
        object: &Object,
        format: Format,
    ) -> Option<String> {
        let (image, address) = (self.image(), self.address_in(object, format)?);
        let to = self.pointee_of(object);
        let size = to.as_ref().map_or(1, |to| to.size(image).max(1));
        if let Some((name, _)) = self.variable_at(address, size) {
            return Some(format!("&{name}"));
        }
        let is_text = to.is_some_and(|to| to.name(image) == "const char");
        let text = (is_text && self.scalar_at(address) != Some(Scalar::I8))
            .then(|| self.string_at(address));
        text.or_else(|| self.describe_pointer(address))
    }

    fn string_at(self, address: Address) -> String {
        let byte = |index| Some(self.tile.read(address + index, 1).ok()?[0]).filter(|&it| it != 0);
        let bytes: Vec<_> = (0..SHOWN as u32).map_while(byte).collect();
        let more = if bytes.len() == SHOWN { "..." } else { "" };
        format!("\"{}\"{more}", bytes.escape_ascii())
    }
}
