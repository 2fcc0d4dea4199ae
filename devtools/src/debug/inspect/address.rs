//! Says what lies at an address, in the terms of the source.

use std::ops::Range;

use ipu_host::numbers::counted;
use ipu_isa::Address;
use ipu_isa::abi::{Scalar, Shape};

use super::View;
use super::format::Format;
use super::item::{Item, Stored, Type, value_of};
use crate::debug::{FieldInfo, Place, VertexInfo};
use crate::place::Role;

/// How far past its end an address that belongs to nothing else is counted from a field.
const REACH: u32 = 64;

/// An address, counted from the start of a field's data or of one of its rows.
#[derive(Clone, Copy)]
struct InField<'a> {
    vertex: &'a VertexInfo,
    field: &'a FieldInfo,
    row: usize,
    offset: u32,
    /// Of that data or row.
    size: u32,
}

impl InField<'_> {
    /// `y[4]`, `rows[1][2]`, or `y[4] + 2` for an address inside an element.
    fn name(self) -> String {
        let (name, size) = (&self.field.name, self.field.ty.element.size());
        let (index, excess) = (self.offset / size, self.offset % size);
        let element = match self.field.ty.shape {
            Shape::Value(1) | Shape::Scalar if index == 0 => name.clone(),
            Shape::Nested { .. } | Shape::List { .. } => format!("{name}[{}][{index}]", self.row),
            _ => format!("{name}[{index}]"),
        };
        plus(element, excess)
    }
}

fn plus(name: String, bytes: u32) -> String {
    match bytes {
        0 => name,
        _ => format!("{name} + {bytes}"),
    }
}

/// The data of each field of a vertex that starts at or before `address`.
fn fields_before(vertex: &VertexInfo, address: Address) -> impl Iterator<Item = InField<'_>> {
    vertex.fields.iter().flat_map(move |field| {
        let in_state = match (field.ty.shape, field.slot) {
            (Shape::Value(count), Some(slot)) => Some(slot..slot + count * field.ty.element.size()),
            _ => None,
        };
        let ranges = field.ranges.iter().cloned().chain(in_state).enumerate();
        ranges.filter_map(move |(row, range)| {
            let offset = address.0.checked_sub(range.start.0)?;
            let size = range.end.0.saturating_sub(range.start.0);
            Some(InField {
                vertex,
                field,
                row,
                offset,
                size,
            })
        })
    })
}

impl<'a> View<'a> {
    /// The field that holds an address, by preference one of the context's own vertex. Free memory
    /// just past one of those counts as well.
    fn field_at(self, address: Address) -> Option<InField<'a>> {
        let own = self.info.vertex_of(self.tile, self.context);
        let all = own.into_iter().chain(&self.info.vertices);
        let inside = all
            .flat_map(|vertex| fields_before(vertex, address))
            .find(|it| it.offset < it.size);
        inside.or_else(|| {
            let nearest = fields_before(own?, address).min_by_key(|it| it.offset - it.size)?;
            let is_near = nearest.offset - nearest.size < REACH && !nearest.field.ranges.is_empty();
            (is_near && self.info.map.at(address).is_none()).then_some(nearest)
        })
    }

    pub(super) fn scalar_at(self, address: Address) -> Option<Scalar> {
        self.field_at(address).map(|it| it.field.ty.element.scalar)
    }

    /// `name`, and what distinguishes it from a field's element in the context's vertex.
    fn qualified(self, name: String, at: InField) -> String {
        let own = self.info.vertex_of(self.tile, self.context);
        match own.is_some_and(|own| std::ptr::eq(own, at.vertex)) {
            false => format!("{name} of vertex {}", at.vertex.index),
            true if at.offset >= at.size => format!("{name}, past the end"),
            true => name,
        }
    }

    /// What lies at an address: `y[4]`, `axpy+8`, `stack of worker 0 + 8`.
    pub fn describe_address(self, address: Address) -> Option<String> {
        let field = self
            .field_at(address)
            .map(|at| self.qualified(at.name(), at));
        field.or_else(|| self.describe_other(address))
    }

    /// The same, for a value that points there: `&y[4]`.
    pub(super) fn describe_pointer(self, address: Address) -> Option<String> {
        if self
            .info
            .vertices
            .iter()
            .any(|it| it.state.start == address && !it.state.is_empty())
        {
            return Some("vertex state".to_owned());
        }
        let field = self
            .field_at(address)
            .map(|at| self.qualified(format!("&{}", at.name()), at));
        field.or_else(|| self.describe_other(address))
    }

    fn describe_other(self, address: Address) -> Option<String> {
        let target = self.tile.target();
        let record = self.fields().iter().find_map(|field| {
            let offset = address.0.checked_sub(field.slot?.0)?;
            (offset < field.ty.size(target))
                .then(|| plus(format!("record of {}", field.name), offset))
        });
        record
            .or_else(|| crate::symbols::place(&self.info.image, address))
            .or_else(|| {
                let region = self.info.map.at(address)?;
                let name = match &region.role {
                    Role::Table(field) => format!("row table of {field}"),
                    role => role.to_string().trim_start_matches("the ").replace('`', ""),
                };
                Some(plus(name, address.0 - region.range.start.0))
            })
    }

    /// What to call a place: `y[4]`, `y[2]@4`, `$m0 of worker 3`, or at worst an address.
    pub fn describe_place(self, place: &Place) -> String {
        match place {
            Place::Register(context, register) => {
                let names = self.of(*context).register_names();
                match names.iter().find(|named| named.0 == (*register).into()) {
                    Some((_, name)) => format!("{register} (${name}) of {context}"),
                    None => format!("{register} of {context}"),
                }
            }
            Place::Memory(range) => self.describe_range(range),
        }
    }

    fn describe_range(self, range: &Range<Address>) -> String {
        let bytes = range.end.0.saturating_sub(range.start.0);
        if let Some(at) = self.field_at(range.start)
            && let size = at.field.ty.element.size()
            && at.offset % size == 0
            && bytes.is_multiple_of(size)
        {
            let name = match bytes / size {
                0 | 1 => at.name(),
                count => format!("{}@{count}", at.name()),
            };
            return self.qualified(name, at);
        }
        let start = self
            .describe_address(range.start)
            .unwrap_or_else(|| range.start.to_string());
        match bytes {
            4 => start,
            _ => format!("{} at {start}", counted(bytes, "byte")),
        }
    }

    /// Bytes that a place held, such as those of a [`Touch`](crate::debug::Touch), written by its type.
    pub fn describe_bytes(self, place: &Place, bytes: &[u8]) -> String {
        let fits = |scalar: &Scalar| bytes.len().is_multiple_of(scalar.size() as usize);
        let raw = Some(Scalar::U32).filter(fits).unwrap_or(Scalar::U8);
        let (ty, format) = match place {
            Place::Register(_, register) if bytes.len() == 4 => {
                (Type::Words(register.file(), 1), Format::Natural)
            }
            Place::Memory(range) => {
                let is_aligned = |scalar: &Scalar| range.start.0.is_multiple_of(scalar.size());
                match self.scalar_at(range.start).filter(fits).filter(is_aligned) {
                    Some(scalar) => (Type::Scalar(scalar), Format::Natural),
                    None => (Type::Scalar(raw), Format::Hex),
                }
            }
            Place::Register(..) => (Type::Scalar(raw), Format::Hex),
        };
        let values = bytes
            .chunks_exact(ty.size() as usize)
            .map(|bytes| value_of(ty.scalar(), bytes));
        let mut items: Vec<Item> = values
            .map(|it| Stored::of_value(it).with_type(ty).into())
            .collect();
        let item = if items.len() == 1 {
            items.remove(0)
        } else {
            Item::List(items)
        };
        let text = self
            .text(&item, format)
            .unwrap_or_else(|error| error.to_string());
        match self.pointer_note(&item, format) {
            Some(note) => format!("{text} <{note}>"),
            None => text,
        }
    }
}
