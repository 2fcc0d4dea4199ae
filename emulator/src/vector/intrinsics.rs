//! Macros that turn intrinsics into the methods of a vector type.

/// The vector's bits as the type that an intrinsic takes.
pub(super) trait Bits<T> {
    fn bits(self) -> T;
}

/// Converts between a vector and the register types of its size.
macro_rules! views {
    ($vector:ty: $($register:ty),*) => {
        $(impl Bits<$register> for $vector {
            #[inline(always)]
            fn bits(self) -> $register {
                unsafe { transmute::<$vector, $register>(self) }
            }
        }

        impl From<$register> for $vector {
            #[inline(always)]
            fn from(bits: $register) -> Self {
                unsafe { transmute::<$register, $vector>(bits) }
            }
        })*
    };
}

macro_rules! binary {
    ($($name:ident = $intrinsic:ident;)*) => {
        $(#[inline(always)]
        fn $name(self, other: Self) -> Self {
            unsafe { Self::from($intrinsic(self.bits(), other.bits())) }
        })*
    };
}

macro_rules! shifts {
    ($($name:ident = $intrinsic:ident;)*) => {
        $(#[inline(always)]
        fn $name(self, bits: u32) -> Self {
            unsafe { Self($intrinsic(self.0, Self::splat(bits).0)) }
        })*
    };
}

pub(super) use {binary, shifts, views};
