//! The types of C++ variables. `const` and `volatile` show only in their names.

/// Stands for a [`SourceType`] of one image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub(crate) usize);

impl TypeId {
    pub(super) const VOID: Self = Self(0);
}

/// A C++ type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceType {
    /// As the source would spell it, such as `const float *`. A typedef has its own name, and the
    /// size and shape of the type that it stands for.
    pub name: String,
    /// In bytes.
    pub size: u32,
    /// What its bytes mean.
    pub shape: Shape,
}

/// What the bytes of a type mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Nothing is known of them: `void`, a function, or a class that is only declared.
    Opaque,
    /// A number.
    Scalar(Scalar),
    /// An integer with names for some of its values.
    Enum {
        /// Whether the integer has a sign.
        is_signed: bool,
        /// The names.
        enumerators: Vec<Enumerator>,
    },
    /// The address of a value of this type.
    Pointer(TypeId),
    /// The same, for a reference.
    Reference(TypeId),
    /// Elements side by side.
    Array {
        /// The type of each.
        element: TypeId,
        /// How many there are, or 0 if that is not known.
        count: u32,
        /// Whether it is a vector such as `float2`.
        is_vector: bool,
    },
    /// A struct, a class or a union.
    Struct {
        /// Its bases and its data members, without the static ones.
        members: Vec<Member>,
        /// Whether they overlap.
        is_union: bool,
    },
}

/// A kind of number. The size of its type gives its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// `bool`.
    Bool,
    /// An integer with a sign.
    Signed,
    /// An integer without one.
    Unsigned,
    /// `char` or `signed char`.
    SignedChar,
    /// `unsigned char`.
    UnsignedChar,
    /// `half`, `float` or `double`.
    Float,
}

/// A named value of an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enumerator {
    /// The name, without that of the enum.
    pub name: String,
    /// The value.
    pub value: i64,
}

/// A base or a data member.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Empty for a base, and for an anonymous struct or union.
    pub name: String,
    /// Its type.
    pub ty: TypeId,
    /// The byte at which it starts.
    pub offset: u32,
    /// For a bit-field, its bits, counted from the lowest of the byte at `offset`.
    pub bits: Option<std::ops::Range<u32>>,
    /// Whether it is a base.
    pub is_base: bool,
}
