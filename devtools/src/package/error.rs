//! Why a file is not a package that can run, or data does not suit it.

use super::SCHEMAS;

/// Why a file cannot be read as a package.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PackageError {
    /// It does not start as a Cap'n Proto message does.
    #[error("it is not an ipu-stack package, which is one unpacked Cap'n Proto message")]
    NotAPackage,
    /// It is shorter or longer than its header says.
    #[error("it has {found} bytes, but its header promises {expected}; copy or build it again")]
    Length {
        /// The bytes that the header describes.
        expected: u64,
        /// The bytes of the file.
        found: u64,
    },
    /// Its schema is none of [`SCHEMAS`].
    #[error(
        "the package has schema version {}, and only versions {} to {} can be run",
        .0, SCHEMAS.start(), SCHEMAS.end()
    )]
    Schema(u32),
    /// Its encoding is broken, or its parts contradict each other.
    #[error("the package is damaged: {0}")]
    Damaged(String),
    /// It is sound, but needs what the emulator lacks.
    #[error("the package cannot be run: {0}")]
    Unsupported(String),
}

/// Why data cannot be given to a package.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// No call or binding that takes data has this name.
    #[error("the package has no input `{name}`; it takes {known}")]
    Unknown {
        /// The name.
        name: String,
        /// The inputs that it has.
        known: String,
    },
    /// The data is too short or too long.
    #[error("the input `{name}` takes {expected} raw bytes, not {found}")]
    Size {
        /// The call or binding.
        name: String,
        /// Its size.
        expected: usize,
        /// That of the data.
        found: usize,
    },
    /// This call or binding, or a part of it, has its data already.
    #[error("the data of `{0}` is given twice")]
    Twice(String),
}
