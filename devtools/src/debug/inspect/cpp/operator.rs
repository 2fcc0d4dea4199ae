//! The operators that depend on a C++ type: `[]`, `*`, `.`, `&`, `@` and casts.

use ipu_isa::Address;

use super::object::{Object, Storage, Via};
use super::ty::{Kind, Ty};
use crate::data::Literal;
use crate::debug::inspect::View;
use crate::debug::inspect::error::{ExprError, Result, unknown, unsuitable};
use crate::debug::inspect::item::Item;
use crate::debug::inspect::operator::{convert, real};

impl<'a> View<'a> {
    /// What a pointer points to, or the elements of an array.
    pub(in crate::debug::inspect) fn pointee_of(self, object: &Object) -> Option<Ty> {
        match self.kind(object) {
            Kind::Pointer(to) | Kind::Array(to, _) => Some(to),
            _ => None,
        }
    }

    /// An element as it is stored. Only in memory may it lie past either end.
    pub(super) fn element_of(self, object: &Object, index: i128) -> Option<Result<Object>> {
        let (image, element) = (self.image(), self.pointee_of(object)?);
        let offset = index * i128::from(element.size(image));
        Some(match self.kind(object) {
            _ if matches!(element.kind(image), Kind::Opaque) => return None,
            Kind::Array(_, count)
                if object.address(image).is_none() && !(0..count.into()).contains(&index) =>
            {
                let count = count as usize;
                Err(ExprError::Index { index, count })
            }
            Kind::Array(..) => object.part(offset, element),
            _ => self.bits_of(object).and_then(|start| {
                Object::at(Address(start.bits() as u32), element.clone()).part(offset, element)
            }),
        })
    }

    /// `object[index]`, unless the type does not say what lies there.
    pub(in crate::debug::inspect) fn subscript(
        self,
        object: &Object,
        index: i128,
    ) -> Option<Result<Item<'a>>> {
        Some((self.element_of(object, index)?).and_then(|element| self.item_of(element)))
    }

    /// Whether it is the value of a field such as `Input<float>`, which `*` leaves as it is.
    pub(in crate::debug::inspect) fn is_field_value(self, object: &Object) -> bool {
        object.via == Via::Field
            && !matches!(self.kind(object), Kind::Pointer(_))
            && !matches!(object.ty, Ty::Array(..))
    }

    /// `object.name`. As in gdb, a pointer to a class stands for that class.
    pub(in crate::debug::inspect) fn member_of(
        self,
        object: &Object,
        name: &str,
    ) -> Result<Item<'a>> {
        let image = self.image();
        let is_class = |ty: &Ty| matches!(ty.kind(image), Kind::Struct { .. });
        let object = match self.kind(object) {
            Kind::Array(_, count) if name == "size" => return Ok(Item::integer(count)),
            Kind::Struct { .. } => object.clone(),
            Kind::Pointer(to) if is_class(&to) => {
                Object::at(Address(self.bits_of(object)?.bits() as u32), to)
            }
            _ => return self.member(&self.as_stored(object)?.into(), name),
        };
        match object.named_member(image, name) {
            Some(member) => self.item_of(member),
            None if name == "size" && object.is_gone(image) => Err(self.gone(&object)),
            None => {
                let members = object.ty.members(image);
                let names: Vec<_> = members.iter().map(|it| &it.name).collect();
                Err(unknown("member", name, &names))
            }
        }
    }

    fn start_of(self, object: &Object) -> Result<Address> {
        match object.address(self.image()) {
            Some(_) if object.bits.is_some() => unsuitable("a bit-field has no address"),
            Some(address) => Ok(address),
            None => Err(self.not_in_memory(object)),
        }
    }

    /// `&object`. That of a field's data points to its first element.
    pub(in crate::debug::inspect) fn address_of(self, object: &Object) -> Result<Object> {
        let to = match &object.ty {
            Ty::Array(element, _) => (**element).clone(),
            ty => ty.clone(),
        };
        Ok(Object::pointer(self.start_of(object)?, to))
    }

    /// `first@count`
    pub(in crate::debug::inspect) fn repeated(self, first: &Object, count: u32) -> Result<Object> {
        let element = match &first.ty {
            Ty::Array(element, _) => (**element).clone(),
            ty => ty.clone(),
        };
        let array = first.part(0, element.array(count))?;
        let size = array.size(self.image()) as usize;
        self.tile.read(self.start_of(first)?, size)?;
        Ok(array)
    }

    /// A cast to a type that no field has, or to a pointer to it.
    pub(in crate::debug::inspect) fn cast_to(
        self,
        name: &str,
        stars: usize,
        operand: &Item,
    ) -> Result<Object> {
        let Some(ty) = self.type_named(name) else {
            let known = ["float", "half", "int", "unsigned", "short", "char", "bool"];
            return Err(unknown("type", name, &known));
        };
        let ty = (0..stars).fold(ty, |ty, _| ty.pointer());
        let bits = match ty.kind(self.image()) {
            Kind::Pointer(_) => self.target_of(operand)?.0.0.into(),
            Kind::Double => real(self.number(operand)?).to_bits(),
            Kind::Scalar(it) | Kind::Enum(it, _) => convert(self.number(operand)?, it)?.bits(),
            _ => {
                return unsuitable(format!(
                    "nothing converts to `{name}`; write `*({name}*)&x`"
                ));
            }
        };
        Ok(Object::new(ty, Storage::Result(bits)))
    }

    /// The result of arithmetic, which is a `double` if an operand is one.
    pub(in crate::debug::inspect) fn result_of(
        self,
        number: Literal,
        operands: &[&Item],
    ) -> Item<'a> {
        let is_double = |item: &&Item| matches!(item, Item::Object(it) if matches!(self.kind(it), Kind::Double));
        match number {
            Literal::Float(float) if operands.iter().any(is_double) => {
                Item::Object(Object::double(float))
            }
            _ => Item::Number(number),
        }
    }
}
