//! Naming some bytes as a part of a variable: `points[2].x`.

use ipu_asm::Image;
use ipu_isa::Address;

use super::object::{Object, Seat, Storage};
use super::ty::{Kind, MAX_DEPTH, Ty};
use crate::debug::inspect::View;

/// The smallest member or element that holds some bytes, and what is written to reach it. The
/// search ends early at a part of the type `wanted`.
pub(super) fn narrow(
    image: &Image,
    whole: &Object,
    (mut offset, size): (i64, u32),
    wanted: Option<&Ty>,
) -> (String, Object) {
    let (mut path, mut object) = (String::new(), whole.clone());
    for _ in 0..MAX_DEPTH {
        let holds = |start: i64, part: &Object| {
            start <= offset && offset + i64::from(size) <= start + i64::from(part.size(image))
        };
        let step = match object.ty.kind(image) {
            _ if offset == 0 && wanted == Some(&object.ty) => None,
            Kind::Array(element, _) => {
                let stride = i64::from(element.size(image).max(1));
                let index = offset.div_euclid(stride);
                let part = object.part((index * stride).into(), element).ok();
                let part = part.filter(|part| holds(index * stride, part));
                part.map(|part| (format!("[{index}]"), index * stride, part))
            }
            Kind::Struct { .. } => {
                let members = object.ty.members(image);
                let mut parts = members.iter().filter_map(|member| {
                    let skipped = member.bits.as_ref().map_or(0, |bits| bits.start / 8);
                    let start = i64::from(member.offset) + i64::from(skipped);
                    let part = object.member(member).ok().filter(|it| holds(start, it))?;
                    Some((format!(".{}", member.name), start, part))
                });
                // The members of a union, and bit-fields, share their bytes.
                parts.next().filter(|_| parts.next().is_none())
            }
            _ => None,
        };
        let Some((suffix, start, part)) = step else {
            break;
        };
        path += &suffix;
        (offset, object) = (offset - start, part);
    }
    (path, object)
}

impl View<'_> {
    /// What a message calls an object.
    pub(super) fn name_of(self, object: &Object) -> String {
        let Storage::Variable(variable, offset) = &object.storage else {
            return object.ty.name(self.image());
        };
        let whole = Object::of_variable((**variable).clone());
        let bytes = (*offset, object.size(self.image()));
        variable.name.clone() + &narrow(self.image(), &whole, bytes, Some(&object.ty)).0
    }

    /// The smallest part of a variable in scope, or of a global one, that starts at an address and
    /// has at least `size` bytes.
    pub(in crate::debug::inspect) fn variable_at(
        self,
        address: Address,
        size: u32,
    ) -> Option<(String, Object)> {
        let (image, (scope, frames)) = (self.image(), self.frames_in_scope());
        let locals = frames.iter().flat_map(|frame| &frame.variables);
        let mut variables = locals.chain(image.source_globals());
        variables.find_map(|variable| {
            let whole = self.locate(&scope, false, variable);
            let offset = address.0.checked_sub(whole.address(image)?.0)?;
            if offset.checked_add(size)? > whole.size(image) {
                return None;
            }
            let (path, part) = narrow(image, &whole, (offset.into(), size), None);
            (part.seat(image, 0) == Some(Seat::Memory(address)))
                .then(|| (variable.name.clone() + &path, part))
        })
    }
}
