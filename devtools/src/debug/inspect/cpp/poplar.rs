//! Poplar's `Input`, `Output`, `InOut` and `Vector` as the data that they stand for. The records
//! are those of the compiler's `__ipu/records.h`.

use std::ops::Range;

use ipu_isa::Address;
use ipu_isa::abi::{FieldType, Scalar, Shape};

use super::object::{Object, Via};
use super::ty::{Kind, Ty, head, unqualified};
use crate::debug::FieldInfo;
use crate::debug::inspect::View;
use crate::debug::inspect::error::{ExprError, Result};
use crate::debug::inspect::item::Item;

/// The bits of a `SHORT_SPAN` that hold the address. The count is above them.
const SHORT_SPAN_BITS: u32 = 20;

/// The arguments in the name of a template's instance.
fn arguments(name: &str) -> Vec<&str> {
    let inside = name.split_once('<').and_then(|it| it.1.strip_suffix('>'));
    let mut depth = 0;
    let is_comma = |c| {
        depth += i32::from(c == '<' || c == '(') - i32::from(c == '>' || c == ')');
        c == ',' && depth == 0
    };
    let parts = inside.unwrap_or_default().split(is_comma);
    parts.map(str::trim).collect()
}

/// The shift and the base of a scaled pointer, from the name of its `Scaled<T, Shift, Base>`.
fn scaling(name: &str) -> Option<(u32, u32)> {
    let number = |text: &str| text.trim_end_matches('U').parse().ok();
    match arguments(name)[..] {
        [_, shift, base] => Some((number(shift).filter(|&it| it < 16)?, number(base)?)),
        _ => None,
    }
}

impl<'a> View<'a> {
    /// The data of a field, if the object is one whose record can be read.
    pub(super) fn field_data(self, field: &Object) -> Result<Option<Object>> {
        let image = self.image();
        let data = match (self.record(field), self.single_pointer(field)) {
            (Some(record), _) => self.elements(field, &record)?,
            (_, Some((pointer, element))) => Some(self.through(&pointer, element)?),
            _ => None,
        };
        // Only the case or the graph knows the format of a field of quarters.
        let launched = field.address(image).and_then(|it| self.launched(it));
        let is_quarters = launched.is_some_and(|it| matches!(it.ty.element.scalar, Scalar::F8(_)));
        let via = Via::Field;
        Ok((data.filter(|_| !is_quarters)).map(|data| Object { via, ..data }))
    }

    /// An object as an item. A field whose record says too little is shown as it was launched.
    pub(in crate::debug::inspect) fn item_of(self, object: Object) -> Result<Item<'a>> {
        let object = self.open(object)?;
        let is_field = self.record(&object).is_some() || self.single_pointer(&object).is_some();
        let address = object.address(self.image()).filter(|_| is_field);
        match address.and_then(|it| self.launched(it)) {
            Some(field) => self.field(field),
            None => Ok(Item::Object(object)),
        }
    }

    fn launched(self, record: Address) -> Option<&'a FieldInfo> {
        self.fields().iter().find(|it| it.slot == Some(record))
    }

    fn record(self, field: &Object) -> Option<Object> {
        let record = field.named_member(self.image(), "record_")?;
        matches!(head(&record.ty.name(self.image())), "Record" | "ListRecord").then_some(record)
    }

    /// The pointer of a field that has one element, and the type of that.
    fn single_pointer(self, field: &Object) -> Option<(Object, Ty)> {
        let pointer = field.named_member(self.image(), "pointer_")?;
        let is_ours = |name: &String| matches!(head(name), "Single" | "ScalarField");
        match self.kind(&pointer) {
            Kind::Pointer(to) if field.ty.lineage(self.image()).iter().any(is_ours) => {
                Some((pointer, to))
            }
            _ => None,
        }
    }

    /// The array of a record or, if nothing gives its length, a pointer.
    fn elements(self, field: &Object, record: &Object) -> Result<Option<Object>> {
        let (start, count, element) = match self.decode(record) {
            Ok(Some(decoded)) => decoded,
            Ok(None) => return Ok(None),
            // The members that are left may still help.
            Err(ExprError::Gone(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
        let count = count.or_else(|| {
            let data = self.launched_data(field, start)?;
            (data.end.0.saturating_sub(start.0)).checked_div(element.size(self.image()))
        });
        Ok(Some(match count {
            Some(count) => Object::at(start, element.array(count)),
            None => Object::pointer(start, element),
        }))
    }

    /// The address, the count and the type of the elements that a record describes.
    fn decode(self, record: &Object) -> Result<Option<(Address, Option<u32>, Ty)>> {
        let member = |name| record.named_member(self.image(), name);
        let word = |object: &Object| self.bits_of(object).map(|it| it.bits() as u32);
        if let Some(pointer) = member("pointer_")
            && let Kind::Pointer(element) = self.kind(&pointer)
        {
            let count = member("count_").as_ref().map(word).transpose()?;
            return Ok(Some((Address(word(&pointer)?), count, element)));
        }
        let names = record.ty.lineage(self.image());
        let element = self.type_named(unqualified(arguments(&names[0])[0]));
        let (Some(bits), Some(element)) = (member("bits_"), element) else {
            return Ok(None);
        };
        let (size, bits) = (bits.size(self.image()), word(&bits)?);
        Ok(match names.get(1).and_then(|name| scaling(name)) {
            Some((shift, base)) => Some((Address(base.wrapping_add(bits << shift)), None, element)),
            None if size == 4 => {
                let start = Address(bits % (1 << SHORT_SPAN_BITS));
                Some((start, Some(bits >> SHORT_SPAN_BITS), element))
            }
            None => None,
        })
    }

    /// What the vertex was launched with for the record of a field or a row, if that is at `start`.
    fn launched_data(self, field: &Object, start: Address) -> Option<Range<Address>> {
        let (record, size) = (field.address(self.image())?, field.size(self.image()));
        let data = match self.launched(record) {
            Some(FieldInfo {
                ty:
                    FieldType {
                        shape: Shape::Nested { .. },
                        ..
                    },
                table,
                ..
            }) => table.as_ref(),
            Some(field) => field.ranges.first(),
            None => self.fields().iter().find_map(|field| {
                let table = field.table.as_ref().filter(|it| it.contains(&record))?;
                (field.ranges).get((record.0 - table.start.0).checked_div(size)? as usize)
            }),
        };
        data.filter(|data| data.start == start).cloned()
    }
}
