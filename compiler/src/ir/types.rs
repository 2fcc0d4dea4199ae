//! Types, and their layout on a tile.

use std::sync::Arc;

/// A type. Names are resolved, and `T*` is `Pointer`. The reader ensures that sizes fit 32 bits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Type {
    /// Also `metadata`, `label`, `token`, and opaque and function types.
    Void,
    Int(u32),
    Half,
    Float,
    Double,
    Pointer,
    Vector(u32, Arc<Type>),
    Array(u32, Arc<Type>),
    Struct(Arc<Struct>),
}

/// A struct and its layout.
#[derive(Debug, PartialEq, Eq)]
pub struct Struct {
    /// Each member, and its offset in bytes.
    pub members: Vec<(Type, u32)>,
    size: u32,
    align: u32,
}

impl Struct {
    /// Lays out these members, unless the size is beyond 32 bits.
    pub fn new(types: Vec<Type>, is_packed: bool) -> Option<Self> {
        let (mut members, mut end, mut most) = (Vec::new(), 0_u32, 1);
        for ty in types {
            let align = if is_packed { 1 } else { ty.align() };
            let offset = end.checked_next_multiple_of(align)?;
            (end, most) = (offset.checked_add(ty.size())?, most.max(align));
            members.push((ty, offset));
        }
        Some(Self {
            members,
            size: end.checked_next_multiple_of(most)?,
            align: most,
        })
    }
}

impl Type {
    /// The bits of a scalar or a vector.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Int(bits) => *bits,
            Self::Half => 16,
            Self::Float | Self::Pointer => 32,
            Self::Double => 64,
            Self::Vector(lanes, lane) => lanes.saturating_mul(lane.bits()),
            Self::Array(..) | Self::Struct(_) => self.size().saturating_mul(8),
        }
    }

    /// The bytes from one element of an array to the next.
    pub fn size(&self) -> u32 {
        match self {
            Self::Array(count, element) => count.saturating_mul(element.size()),
            Self::Struct(layout) => layout.size,
            _ => self.bits().div_ceil(8).next_multiple_of(self.align()),
        }
    }

    /// The alignment in bytes.
    pub fn align(&self) -> u32 {
        match self {
            Self::Array(_, element) => element.align(),
            Self::Struct(layout) => layout.align,
            // The data layout names vectors of up to 128 bits, and LLVM aligns others to their size.
            Self::Vector(..) if self.bits() > 128 => (self.bits() / 8).next_power_of_two(),
            _ => self.bits().div_ceil(8).clamp(1, 8).next_power_of_two(),
        }
    }

    /// The type of a vector's lanes, or else the type itself.
    pub fn lane(&self) -> &Self {
        match self {
            Self::Vector(_, lane) => lane,
            _ => self,
        }
    }

    /// The number of a vector's lanes, or else 1.
    pub fn lanes(&self) -> u32 {
        match self {
            Self::Vector(lanes, _) => *lanes,
            _ => 1,
        }
    }

    /// A member of a struct or an element of an array, and its offset.
    pub fn member(&self, index: u32) -> Option<(&Self, u32)> {
        match self {
            Self::Array(count, element) if index < *count => {
                Some((element, index * element.size()))
            }
            Self::Struct(layout) => layout.members.get(index as usize).map(|it| (&it.0, it.1)),
            _ => None,
        }
    }
}
