//! C++ types: those of the image, and those that an expression makes from them.

use std::ops::Range;
use std::sync::Arc;

use ipu_asm::{Enumerator, Image, Member, Shape, TypeId};
use ipu_isa::abi::{Element, Scalar};

/// Bounds every walk into a type, since an image from a file may have one that contains itself.
pub(super) const MAX_DEPTH: usize = 16;

/// The most members that are taken from a class and its bases.
const MAX_MEMBERS: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::debug::inspect) enum Ty {
    Source(TypeId),
    Scalar(Scalar),
    Double,
    Pointer(Arc<Ty>),
    Array(Arc<Ty>, u32),
}

/// What the bytes of a type mean.
#[derive(Clone, Debug)]
pub(in crate::debug::inspect) enum Kind<'a> {
    Opaque,
    Scalar(Scalar),
    Double,
    Enum(Scalar, &'a [Enumerator]),
    Pointer(Ty),
    Reference(Ty),
    Array(Ty, u32),
    Struct { is_union: bool },
}

/// A data member of a class or of one of its bases.
#[derive(Clone, Debug)]
pub(in crate::debug::inspect) struct DataMember {
    /// One that a derived class hides is `Base::name`.
    pub(in crate::debug::inspect) name: String,
    pub(super) ty: Ty,
    pub(super) offset: u32,
    pub(super) bits: Option<Range<u32>>,
}

impl From<Element> for Ty {
    fn from(element: Element) -> Self {
        match element.lanes {
            1 => Self::Scalar(element.scalar),
            lanes => Self::Scalar(element.scalar).array(lanes),
        }
    }
}

fn integer(is_signed: bool, size: u32) -> Option<Scalar> {
    use Scalar::*;
    let widths = match is_signed {
        true => [I8, I16, I32, I64],
        false => [U8, U16, U32, U64],
    };
    widths.into_iter().find(|it| it.size() == size)
}

fn number(kind: ipu_asm::Scalar, size: u32) -> Option<Kind<'static>> {
    use ipu_asm::Scalar::*;
    Some(Kind::Scalar(match (kind, size) {
        (Bool, 1) => Scalar::Bool,
        (Float, 2) => Scalar::F16,
        (Float, 4) => Scalar::F32,
        (Float, 8) => return Some(Kind::Double),
        (Float, _) => return None,
        _ => integer(matches!(kind, Signed | SignedChar), size)?,
    }))
}

/// A type's name without its qualifiers, namespaces and template arguments.
pub(super) fn head(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name).trim_end();
    name.rsplit([':', ' ']).next().unwrap_or(name)
}

/// The name of a field's type, without the defaults and attributes that clang spells out.
fn as_written(name: &str) -> String {
    let name = name.replace(", (poplar::VectorLayout)0, 1U, false", "");
    let name = name.replace(", 1U, false", "").replace("poplar::", "");
    let vector = || {
        let (before, rest) = name.split_once("__attribute__((__vector_size__(")?;
        let (lanes, rest) = rest.split_once(" * sizeof(")?;
        let (lane, rest) = rest.split_once(")))) ")?;
        Some(format!("{before}{lane}{lanes}{}", rest.strip_prefix(lane)?))
    };
    let name = vector().unwrap_or_else(|| name.clone());
    name.replace(" >", ">").replace("__fp16", "half")
}

pub(super) fn unqualified(name: &str) -> &str {
    let name = name.trim_start_matches("const ");
    name.trim_start_matches("volatile ")
}

impl Ty {
    pub(in crate::debug::inspect) fn pointer(self) -> Self {
        Self::Pointer(Arc::new(self))
    }

    pub(super) fn array(self, count: u32) -> Self {
        Self::Array(Arc::new(self), count)
    }

    pub(in crate::debug::inspect) fn size(&self, image: &Image) -> u32 {
        match self {
            Self::Source(id) => image.source_type(*id).size,
            Self::Scalar(scalar) => scalar.size(),
            Self::Double => 8,
            Self::Pointer(_) => 4,
            Self::Array(element, count) => element.size(image).saturating_mul(*count),
        }
    }

    pub(in crate::debug::inspect) fn name(&self, image: &Image) -> String {
        // A further declarator goes before the bounds of an array.
        let split = |inner: &Self| {
            let mut name = inner.name(image);
            let bounds = name.find('[').filter(|_| name.ends_with(']'));
            (name.split_off(bounds.unwrap_or(name.len())), name)
        };
        match self {
            Self::Source(id) => image.source_type(*id).name.clone(),
            Self::Scalar(scalar) => scalar.to_string(),
            Self::Double => "double".to_owned(),
            Self::Pointer(to) => match split(to) {
                (bounds, name) if !bounds.is_empty() => format!("{} (*){bounds}", name.trim_end()),
                (_, name) if name.ends_with('*') => format!("{name}*"),
                (_, name) => format!("{name} *"),
            },
            Self::Array(element, count) => {
                let (bounds, name) = split(element);
                format!("{name}[{count}]{bounds}")
            }
        }
    }

    pub(in crate::debug::inspect) fn kind<'a>(&self, image: &'a Image) -> Kind<'a> {
        let ty = match self {
            Self::Source(id) => image.source_type(*id),
            Self::Scalar(scalar) => return Kind::Scalar(*scalar),
            Self::Double => return Kind::Double,
            Self::Pointer(to) => return Kind::Pointer((**to).clone()),
            Self::Array(element, count) => return Kind::Array((**element).clone(), *count),
        };
        match ty.shape {
            Shape::Opaque => Kind::Opaque,
            Shape::Scalar(kind) => number(kind, ty.size).unwrap_or(Kind::Opaque),
            Shape::Enum {
                is_signed,
                ref enumerators,
            } => integer(is_signed, ty.size).map_or(Kind::Opaque, |it| Kind::Enum(it, enumerators)),
            Shape::Pointer(to) => Kind::Pointer(Self::Source(to)),
            Shape::Reference(to) => Kind::Reference(Self::Source(to)),
            Shape::Array { element, count, .. } => Kind::Array(Self::Source(element), count),
            Shape::Struct { is_union, .. } => Kind::Struct { is_union },
        }
    }

    /// The type as a field would have it, if it is a number or a short vector of them.
    pub(in crate::debug::inspect) fn element(&self, image: &Image) -> Option<Element> {
        match self.kind(image) {
            Kind::Scalar(scalar) | Kind::Enum(scalar, _) => Some(scalar.into()),
            Kind::Array(lane, lanes @ (2 | 4 | 8)) => {
                let mut element = Element::from(lane.kind(image).scalar()?);
                element.lanes = lanes;
                Some(element)
            }
            _ => None,
        }
    }

    /// The bases and members that a class itself declares.
    pub(super) fn declared_members<'a>(&self, image: &'a Image) -> &'a [Member] {
        match self {
            Self::Source(id) => match &image.source_type(*id).shape {
                Shape::Struct { members, .. } => members,
                _ => &[],
            },
            _ => &[],
        }
    }

    /// The type's name, and then those of its first base, of that one's first base, and so on.
    pub(super) fn lineage(&self, image: &Image) -> Vec<String> {
        let base = |ty: &Self| {
            let base = ty.declared_members(image).iter().find(|it| it.is_base)?;
            Some(Self::Source(base.ty))
        };
        let types = std::iter::successors(Some(self.clone()), base).take(MAX_DEPTH);
        types.map(|ty| ty.name(image)).collect()
    }

    /// The data members, with those of bases and of anonymous structs among them.
    pub(in crate::debug::inspect) fn members(&self, image: &Image) -> Vec<DataMember> {
        let mut found = Vec::new();
        self.collect(image, 0, 0, &mut found, &mut { MAX_MEMBERS });
        let unique = |(index, (member, depth, owner)): (usize, &(DataMember, usize, Self))| {
            let hides = |(other, it): (usize, &(DataMember, usize, Self))| {
                it.0.name == member.name && (it.1, other) < (*depth, index)
            };
            let mut member = member.clone();
            if found.iter().enumerate().any(hides) {
                member.name = format!("{}::{}", head(&owner.name(image)), member.name);
            }
            member
        };
        found.iter().enumerate().map(unique).collect()
    }

    /// Appends each member with its depth and its class.
    fn collect(
        &self,
        image: &Image,
        start: u32,
        depth: usize,
        found: &mut Vec<(DataMember, usize, Self)>,
        budget: &mut usize,
    ) {
        for member in self.declared_members(image) {
            if depth == MAX_DEPTH || *budget == 0 {
                return;
            }
            *budget -= 1;
            let (ty, offset) = (Self::Source(member.ty), start.saturating_add(member.offset));
            if member.name.is_empty() {
                ty.collect(image, offset, depth + 1, found, budget);
            } else if !member.name.starts_with("_vptr") {
                let member = DataMember {
                    name: member.name.clone(),
                    ty,
                    offset,
                    bits: member.bits.clone(),
                };
                found.push((member, depth, self.clone()));
            }
        }
    }

    /// The name and, for a class or an enum that it is or leads to, the body.
    pub(in crate::debug::inspect) fn definition(&self, image: &Image) -> String {
        let name = self.name(image);
        let inner = |ty: &Self| match ty.kind(image) {
            Kind::Pointer(to) | Kind::Reference(to) | Kind::Array(to, _) => Some(to),
            _ => None,
        };
        let types = std::iter::successors(Some(self.clone()), inner).take(MAX_DEPTH);
        let core = types.last().unwrap_or_else(|| self.clone());
        let (keyword, lines): (_, Vec<_>) = match core.kind(image) {
            Kind::Enum(_, enumerators) => {
                let line = |it: &Enumerator| format!("  {} = {},\n", it.name, it.value);
                ("enum", enumerators.iter().map(line).collect())
            }
            Kind::Struct { is_union } => {
                let members = core.members(image);
                let lines = members.iter().map(|it| it.declaration(image));
                (if is_union { "union" } else { "struct" }, lines.collect())
            }
            _ => return name,
        };
        let core_name = core.name(image);
        let body = format!(
            "{keyword} {} {{\n{}}}",
            unqualified(&core_name),
            lines.concat()
        );
        match core == *self {
            true => body,
            false => format!("{name}\n{body}"),
        }
    }
}

impl DataMember {
    fn declaration(&self, image: &Image) -> String {
        let width = self.bits.as_ref().map(|bits| format!(" : {}", bits.len()));
        let (ty, width) = (as_written(&self.ty.name(image)), width.unwrap_or_default());
        let bounds = ty.find('[').filter(|_| ty.ends_with(']'));
        let (ty, bounds) = ty.split_at(bounds.unwrap_or(ty.len()));
        let gap = if ty.ends_with(['*', '&']) { "" } else { " " };
        format!("  {ty}{gap}{}{bounds}{width};\n", self.name)
    }
}

impl Kind<'_> {
    /// What holds its bits, if it is one number.
    pub(in crate::debug::inspect) fn scalar(&self) -> Option<Scalar> {
        match *self {
            Self::Scalar(scalar) | Self::Enum(scalar, _) => Some(scalar),
            Self::Double => Some(Scalar::U64),
            Self::Pointer(_) | Self::Reference(_) => Some(Scalar::U32),
            Self::Opaque | Self::Array(..) | Self::Struct { .. } => None,
        }
    }
}
