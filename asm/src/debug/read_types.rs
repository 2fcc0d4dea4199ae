//! From the compiler's DWARF to types.

use gimli::{AttributeValue, DwTag};

use super::read::{Entry, Reader, Result, name, number};
use super::{Enumerator, Member, Scalar, Shape, SourceType, TypeId};

/// How deep types may nest. Beyond that they are opaque.
const DEEPEST: usize = 128;

/// A type as its entry gives it. The default is `void`.
#[derive(Default)]
pub(super) struct Declared {
    tag: Option<DwTag>,
    name: String,
    size: u32,
    /// The type that it points to, holds or stands for.
    base: Option<TypeId>,
    scalar: Option<Scalar>,
    is_vector: bool,
    is_complete: bool,
    count: u32,
    members: Vec<Member>,
    enumerators: Vec<Enumerator>,
}

impl Reader {
    pub(super) fn declare(&mut self, entry: &Entry) -> Result<TypeId> {
        let scalar = match entry.attr_value(gimli::DW_AT_encoding)? {
            Some(AttributeValue::Encoding(encoding)) => Some(match encoding {
                gimli::DW_ATE_boolean => Scalar::Bool,
                gimli::DW_ATE_float => Scalar::Float,
                gimli::DW_ATE_signed => Scalar::Signed,
                gimli::DW_ATE_signed_char => Scalar::SignedChar,
                gimli::DW_ATE_unsigned_char => Scalar::UnsignedChar,
                _ => Scalar::Unsigned,
            }),
            _ => None,
        };
        let id = self.type_at(entry.offset());
        self.declared[id.0] = Declared {
            tag: Some(entry.tag()),
            name: name(entry)?,
            size: number(entry, gimli::DW_AT_byte_size)?.unwrap_or(0),
            base: Some(self.type_of(entry)?),
            scalar,
            is_vector: entry.attr(gimli::DW_AT_GNU_vector)?.is_some(),
            is_complete: entry.attr(gimli::DW_AT_declaration)?.is_none(),
            ..Declared::default()
        };
        Ok(id)
    }

    /// Reads a child of a type's entry.
    pub(super) fn add_part(&mut self, id: TypeId, entry: &Entry) -> Result<()> {
        match entry.tag() {
            gimli::DW_TAG_subrange_type => {
                self.declared[id.0].count = number(entry, gimli::DW_AT_count)?.unwrap_or(0);
            }
            gimli::DW_TAG_enumerator => {
                let value = entry.attr(gimli::DW_AT_const_value)?;
                self.declared[id.0].enumerators.push(Enumerator {
                    name: name(entry)?,
                    value: value.and_then(|it| it.sdata_value()).unwrap_or(0),
                });
            }
            tag => {
                let first_bit = number(entry, gimli::DW_AT_data_bit_offset)?;
                let offset = number(entry, gimli::DW_AT_data_member_location)?;
                let bits = first_bit.zip(number(entry, gimli::DW_AT_bit_size)?);
                let member = Member {
                    name: name(entry)?,
                    ty: self.type_of(entry)?,
                    offset: offset.or(first_bit.map(|it| it / 8)).unwrap_or(0),
                    bits: bits.map(|(first, count)| first % 8..first % 8 + count.min(64)),
                    is_base: tag == gimli::DW_TAG_inheritance,
                };
                self.declared[id.0].members.push(member);
            }
        }
        Ok(())
    }
}

/// The types, by [`TypeId`]. None of them holds itself.
pub(super) fn resolve(declared: &[Declared]) -> Vec<SourceType> {
    let opaque = |index| SourceType {
        name: spell(declared, TypeId(index), String::new(), 0),
        size: 0,
        shape: Shape::Opaque,
    };
    let mut resolver = Resolver {
        declared,
        types: (0..declared.len()).map(opaque).collect(),
        states: vec![State::Waiting; declared.len()],
    };
    (0..declared.len()).for_each(|index| _ = resolver.resolve(TypeId(index), 0));
    resolver.types
}

/// The name of a type, around a declarator such as `*` or `[4]`.
fn spell(declared: &[Declared], id: TypeId, inner: String, depth: usize) -> String {
    let ty = &declared[id.0];
    let base = ty.base.filter(|_| depth < DEEPEST).unwrap_or(TypeId::VOID);
    let around = |inner| spell(declared, base, inner, depth + 1);
    let named = |name: &str| match inner.starts_with('[') || inner.is_empty() {
        true => format!("{name}{inner}"),
        false => format!("{name} {inner}"),
    };
    let qualified = |word: &str| match declared[base.0].tag {
        Some(gimli::DW_TAG_pointer_type) => around(named(word)),
        _ => format!("{word} {}", around(inner.clone())),
    };
    match ty.tag {
        None => named("void"),
        _ if !ty.name.is_empty() => named(&ty.name),
        Some(gimli::DW_TAG_pointer_type) => around(format!("*{inner}")),
        Some(gimli::DW_TAG_reference_type) => around(format!("&{inner}")),
        Some(gimli::DW_TAG_rvalue_reference_type) => around(format!("&&{inner}")),
        Some(gimli::DW_TAG_const_type) => qualified("const"),
        Some(gimli::DW_TAG_volatile_type) => qualified("volatile"),
        Some(gimli::DW_TAG_restrict_type) => around(inner),
        Some(gimli::DW_TAG_array_type) if ty.is_vector => {
            named(&format!("{}{}", around(String::new()), ty.count))
        }
        Some(gimli::DW_TAG_array_type) if inner.starts_with(['*', '&']) => {
            around(format!("({inner})[{}]", ty.count))
        }
        Some(gimli::DW_TAG_array_type) => around(format!("{inner}[{}]", ty.count)),
        Some(gimli::DW_TAG_subroutine_type) => named("(function)"),
        Some(_) => named("(unnamed)"),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Waiting,
    Open,
    Done,
}

struct Resolver<'a> {
    declared: &'a [Declared],
    types: Vec<SourceType>,
    states: Vec<State>,
}

impl Resolver<'_> {
    /// Gives a type its size and shape. Returns it, or `void` if that would close a circle.
    fn resolve(&mut self, id: TypeId, depth: usize) -> TypeId {
        match self.states[id.0] {
            State::Done => return id,
            State::Waiting if depth < DEEPEST => self.states[id.0] = State::Open,
            _ => return TypeId::VOID,
        }
        let (size, shape) = self.layout(&self.declared[id.0], depth + 1);
        (self.types[id.0].size, self.types[id.0].shape) = (size, shape);
        self.states[id.0] = State::Done;
        id
    }

    fn layout(&mut self, ty: &Declared, depth: usize) -> (u32, Shape) {
        let (Some(tag), Some(base), true) = (ty.tag, ty.base, ty.is_complete) else {
            return (0, Shape::Opaque);
        };
        match tag {
            gimli::DW_TAG_pointer_type => return (4, Shape::Pointer(base)),
            gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => {
                return (4, Shape::Reference(base));
            }
            _ => {}
        }
        let base = self.resolve(base, depth);
        let inner = &self.types[base.0];
        match tag {
            gimli::DW_TAG_base_type => (ty.size, ty.scalar.map_or(Shape::Opaque, Shape::Scalar)),
            gimli::DW_TAG_typedef
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type => (inner.size, inner.shape.clone()),
            gimli::DW_TAG_array_type => (
                ty.size.max(inner.size.saturating_mul(ty.count)),
                Shape::Array {
                    element: base,
                    count: ty.count,
                    is_vector: ty.is_vector,
                },
            ),
            gimli::DW_TAG_enumeration_type => {
                let is_signed = match inner.shape {
                    Shape::Scalar(it) => matches!(it, Scalar::Signed | Scalar::SignedChar),
                    _ => ty.enumerators.iter().any(|it| it.value < 0),
                };
                let enumerators = ty.enumerators.clone();
                (
                    ty.size,
                    Shape::Enum {
                        is_signed,
                        enumerators,
                    },
                )
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                let member = |it: &Member| Member {
                    ty: self.resolve(it.ty, depth),
                    ..it.clone()
                };
                let members = ty.members.iter().map(member).collect();
                let is_union = tag == gimli::DW_TAG_union_type;
                (ty.size, Shape::Struct { members, is_union })
            }
            _ => (ty.size, Shape::Opaque),
        }
    }
}
