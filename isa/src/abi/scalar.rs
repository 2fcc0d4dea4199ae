//! The C++ value types of the tile.

use std::fmt;

/// A number type. `char` is signed; `long` and `size_t` have 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// `bool`, one byte.
    Bool,
    /// `char`.
    I8,
    /// `unsigned char`.
    U8,
    /// `short`.
    I16,
    /// `unsigned short`.
    U16,
    /// `int`.
    I32,
    /// `unsigned`.
    U32,
    /// `long long`.
    I64,
    /// `unsigned long long`.
    U64,
    /// `quarter`, whose C++ type does not say which format it holds.
    F8(QuarterFormat),
    /// `half`.
    F16,
    /// `float`.
    F32,
    /// `double`, for which the tile has no instructions. Compiled code computes it in software.
    F64,
}

/// One of the two FP8 formats of ipu21. Its value is its bit in `$FP_NFMT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum QuarterFormat {
    /// Five exponent bits and two fraction bits. A tile has this format after reset.
    #[default]
    F152 = 0,
    /// Four exponent bits and three fraction bits.
    F143 = 1,
}

impl Scalar {
    /// The size in bytes, which is also the alignment.
    pub const fn size(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 | Self::F8(_) => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Whether this is `quarter`, `half`, `float` or `double`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F8(_) | Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether this is a two's complement integer.
    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The usual C++ spelling.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "char",
            Self::U8 => "unsigned char",
            Self::I16 => "short",
            Self::U16 => "unsigned short",
            Self::I32 => "int",
            Self::U32 => "unsigned",
            Self::I64 => "long long",
            Self::U64 => "unsigned long long",
            Self::F8(_) => "quarter",
            Self::F16 => "half",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }

    fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "char" | "signed char" | "int8_t" => Self::I8,
            "unsigned char" | "uchar" | "uint8_t" => Self::U8,
            "short" | "short int" | "signed short" | "int16_t" => Self::I16,
            "unsigned short" | "unsigned short int" | "ushort" | "uint16_t" | "char16_t" => {
                Self::U16
            }
            "int" | "signed" | "signed int" | "long" | "long int" | "int32_t" | "ptrdiff_t"
            | "intptr_t" => Self::I32,
            "unsigned" | "unsigned int" | "unsigned long" | "unsigned long int" | "uint"
            | "uint32_t" | "size_t" | "uintptr_t" | "ulong" | "char32_t" => Self::U32,
            "long long" | "long long int" | "signed long long" | "longlong" | "int64_t" => {
                Self::I64
            }
            "unsigned long long"
            | "unsigned long long int"
            | "ulonglong"
            | "ulong long"
            | "uint64_t" => Self::U64,
            "quarter" => Self::F8(QuarterFormat::default()),
            "half" => Self::F16,
            "float" => Self::F32,
            "double" | "long double" => Self::F64,
            _ => return None,
        })
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What a field holds or counts: a scalar, or a short vector such as `float2` or `half4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Element {
    /// The type of each lane.
    pub scalar: Scalar,
    /// 1, 2, 4 or 8.
    pub lanes: u32,
}

impl Element {
    /// The size in bytes.
    pub const fn size(self) -> u32 {
        self.scalar.size() * self.lanes
    }

    /// The alignment in bytes. No type needs more than 8.
    pub fn align(self) -> u32 {
        self.size().min(8)
    }

    pub(super) fn from_name(name: &str) -> Option<Self> {
        if let Some(scalar) = Scalar::from_name(name) {
            return Some(scalar.into());
        }
        let mut short_vectors = [('2', 2), ('4', 4), ('8', 8)].into_iter();
        short_vectors.find_map(|(digit, lanes)| {
            let scalar = Scalar::from_name(name.strip_suffix(digit)?)?;
            Some(Self { scalar, lanes })
        })
    }
}

impl From<Scalar> for Element {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }
}
