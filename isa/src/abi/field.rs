//! The types of vertex fields, and where each field lies in the vertex state.

use super::Element;
use crate::Target;

/// What a vertex may do with a field's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// `Input<...>`, or a pointer to `const`.
    Input,
    /// `Output<...>`.
    Output,
    /// `InOut<...>`, or a plain pointer.
    InOut,
    /// A plain member, whose value is set when the graph is built.
    Member,
}

impl Access {
    /// Whether the vertex's results go there.
    pub const fn is_writable(self) -> bool {
        matches!(self, Self::Output | Self::InOut)
    }
}

/// How the state records a `Vector`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VectorLayout {
    /// An address word and a count word.
    Span,
    /// One word: 20 bits of address, 12 of count.
    ShortSpan,
    /// An address word.
    OnePtr,
    /// 16 bits: words from the start of memory. Mk1 only.
    ScaledPtr32,
    /// 16 bits: the address divided by 8. Mk1 only.
    ScaledPtr64,
    /// 16 bits: the address divided by 16.
    ScaledPtr128,
    /// `ONE_PTR` on Mk2; on Mk1 the scaled pointer that the alignment allows.
    CompactPtr,
}

impl VectorLayout {
    pub(super) const ALL: [Self; 7] = [
        Self::Span,
        Self::ShortSpan,
        Self::OnePtr,
        Self::ScaledPtr32,
        Self::ScaledPtr64,
        Self::ScaledPtr128,
        Self::CompactPtr,
    ];

    /// The C++ enumerator.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Span => "SPAN",
            Self::ShortSpan => "SHORT_SPAN",
            Self::OnePtr => "ONE_PTR",
            Self::ScaledPtr32 => "SCALED_PTR32",
            Self::ScaledPtr64 => "SCALED_PTR64",
            Self::ScaledPtr128 => "SCALED_PTR128",
            Self::CompactPtr => "COMPACT_PTR",
        }
    }
}

/// How the state records a `VectorList`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ListLayout {
    /// Six bytes, with row offsets in bytes. Mk1 only.
    DeltaN,
    /// Eight bytes, with row offsets in units of the alignment.
    DeltaNElements,
    /// `DELTAN` on Mk1 and `DELTANELEMENTS` on Mk2.
    CompactDeltaN,
}

impl ListLayout {
    pub(super) const ALL: [Self; 3] = [Self::DeltaN, Self::DeltaNElements, Self::CompactDeltaN];

    /// The C++ enumerator.
    pub const fn name(self) -> &'static str {
        match self {
            Self::DeltaN => "DELTAN",
            Self::DeltaNElements => "DELTANELEMENTS",
            Self::CompactDeltaN => "COMPACT_DELTAN",
        }
    }

    pub(super) fn is_delta_n(self, target: Target) -> bool {
        self == Self::DeltaN || (self == Self::CompactDeltaN && target == Target::Ipu1)
    }
}

/// The arguments of a `Vector` after its element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VectorType {
    /// The layout as declared.
    pub layout: VectorLayout,
    /// The alignment in bytes: the larger of `MinAlign` and the element's own.
    pub align: u32,
    /// Whether the data must be in the interleaved region.
    pub interleaved: bool,
}

impl VectorType {
    /// The layout with `COMPACT_PTR` decided.
    pub(super) fn resolve(self, target: Target) -> VectorLayout {
        match (self.layout, target, self.align) {
            (VectorLayout::CompactPtr, Target::Ipu1, 8..) => VectorLayout::ScaledPtr64,
            (VectorLayout::CompactPtr, Target::Ipu1, 4) => VectorLayout::ScaledPtr32,
            (VectorLayout::CompactPtr, ..) => VectorLayout::OnePtr,
            (layout, ..) => layout,
        }
    }

    pub(super) fn size(self, target: Target) -> u32 {
        match self.resolve(target) {
            VectorLayout::Span => 8,
            VectorLayout::ShortSpan | VectorLayout::OnePtr | VectorLayout::CompactPtr => 4,
            VectorLayout::ScaledPtr32 | VectorLayout::ScaledPtr64 | VectorLayout::ScaledPtr128 => 2,
        }
    }

    pub(super) fn data_align(self) -> u32 {
        self.align.max(match self.layout {
            VectorLayout::ScaledPtr32 => 4,
            VectorLayout::ScaledPtr64 => 8,
            VectorLayout::ScaledPtr128 => 16,
            _ => 1,
        })
    }
}

/// How a field reaches its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// `T` or `T[N]`: this many elements in the state itself.
    Value(u32),
    /// `Input<T>`: a pointer to one element.
    Scalar,
    /// `Vector<T>`, or `T*`, which is a `ONE_PTR` vector.
    Vector(VectorType),
    /// `Vector<Input<Vector<T>>>`: an outer record that points to a table of inner records.
    Nested {
        /// The vector of records.
        outer: VectorType,
        /// Each row.
        inner: VectorType,
    },
    /// `VectorList<T>`: a base address, and a table with one word for each row.
    List {
        /// The layout as declared.
        layout: ListLayout,
        /// The alignment of each row in bytes.
        align: u32,
        /// Whether the rows must be in the interleaved region.
        interleaved: bool,
    },
}

/// The type of a vertex field or of an inline statement's operand. Parse it from its C++ spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FieldType {
    /// Input, output or plain member.
    pub access: Access,
    /// The type of the elements.
    pub element: Element,
    /// How the state refers to them.
    pub shape: Shape,
}

impl FieldType {
    /// The bytes that the field takes in the vertex state.
    pub fn size(&self, target: Target) -> u32 {
        match self.shape {
            Shape::Value(count) => count * self.element.size(),
            Shape::Scalar => 4,
            Shape::Vector(vector) | Shape::Nested { outer: vector, .. } => vector.size(target),
            Shape::List { layout, .. } if layout.is_delta_n(target) => 6,
            Shape::List { .. } => 8,
        }
    }

    /// The field's alignment in the vertex state.
    pub fn align(&self, target: Target) -> u32 {
        match self.shape {
            Shape::Value(_) => self.element.align(),
            _ => self.size(target).min(4),
        }
    }

    /// The alignment that the data, or each row of it, must have.
    pub fn data_align(&self) -> u32 {
        match self.shape {
            Shape::Value(_) | Shape::Scalar => self.element.align(),
            Shape::Vector(vector) | Shape::Nested { inner: vector, .. } => vector.data_align(),
            Shape::List { align, .. } => align,
        }
    }

    /// Whether the data must be in the interleaved region.
    pub fn is_interleaved(&self) -> bool {
        match self.shape {
            Shape::Value(_) | Shape::Scalar => false,
            Shape::Vector(vector) | Shape::Nested { inner: vector, .. } => vector.interleaved,
            Shape::List { interleaved, .. } => interleaved,
        }
    }

    /// The bytes of table that each row takes, for a field that has rows.
    pub fn table_entry_size(&self, target: Target) -> Option<u32> {
        match self.shape {
            Shape::Nested { inner, .. } => Some(inner.size(target)),
            Shape::List { .. } => Some(4),
            _ => None,
        }
    }

    /// The alignment that the table of a field with rows must have.
    pub fn table_align(&self) -> u32 {
        match self.shape {
            Shape::Nested { outer, .. } => outer.data_align(),
            _ => 4,
        }
    }
}

/// Where the fields of a vertex class lie: by default in order, each at its natural alignment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateLayout {
    offsets: Vec<u32>,
    size: u32,
    align: u32,
}

impl StateLayout {
    /// Lays out `fields`, given in declaration order. A size beyond 32 bits saturates.
    pub fn new<'a>(target: Target, fields: impl IntoIterator<Item = &'a FieldType>) -> Self {
        Self::with_offsets(target, fields.into_iter().map(|field| (field, None)))
    }

    /// The same, where some fields have offsets of their own.
    pub(super) fn with_offsets<'a>(
        target: Target,
        fields: impl Iterator<Item = (&'a FieldType, Option<u32>)>,
    ) -> Self {
        let round_up = |bytes: u32, align| bytes.checked_next_multiple_of(align).unwrap_or(bytes);
        let (mut offsets, mut next, mut end, mut align) = (Vec::new(), 0, 0, 4);
        for (field, offset) in fields {
            let offset = offset.unwrap_or(round_up(next, field.align(target)));
            offsets.push(offset);
            next = offset.saturating_add(field.size(target));
            end = next.max(end);
            align = field.align(target).max(align);
        }
        Self {
            offsets,
            size: round_up(end, align),
            align,
        }
    }

    /// Each field's byte offset.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// The size of the state, a multiple of its alignment.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The alignment of the state: at least 4, since `$mvertex_base` holds no lower bits.
    pub fn align(&self) -> u32 {
        self.align
    }
}
