//! The Rust types that stand for the elements of tensors.

use half::f16;
use ipu_isa::abi::Scalar;

mod sealed {
    pub trait Bytes: Sized {
        fn append_to(self, bytes: &mut Vec<u8>);
        /// `bytes` has the size of the type.
        fn from_bytes(bytes: &[u8]) -> Self;
    }
}

/// A type that can be written to a tensor and read from it.
pub trait Element: sealed::Bytes + Copy {
    /// The tile's name for it.
    const SCALAR: Scalar;
}

macro_rules! elements {
    ($($type:ty = $scalar:ident),*) => {$(
        impl Element for $type {
            const SCALAR: Scalar = Scalar::$scalar;
        }

        impl sealed::Bytes for $type {
            #[inline]
            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }
            #[inline]
            fn from_bytes(bytes: &[u8]) -> Self {
                Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
            }
        }
    )*};
}

elements!(
    f32 = F32,
    f16 = F16,
    u64 = U64,
    i64 = I64,
    u32 = U32,
    i32 = I32,
    u16 = U16,
    i16 = I16,
    u8 = U8,
    i8 = I8
);

impl Element for bool {
    const SCALAR: Scalar = Scalar::Bool;
}

impl sealed::Bytes for bool {
    fn append_to(self, bytes: &mut Vec<u8>) {
        bytes.push(self.into());
    }
    fn from_bytes(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }
}

pub(crate) fn to_bytes<T: Element>(values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(values));
    values.iter().for_each(|value| value.append_to(&mut bytes));
    bytes
}

pub(crate) fn from_bytes<T: Element>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes.chunks_exact(size_of::<T>()).map(T::from_bytes)
}
