//! Why data is refused.

use std::collections::TryReserveError;
use std::path::PathBuf;

use crate::npy::NpyError;

/// Why a file gives no numbers, or none that can be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is missing, damaged or ambiguous.
    #[error("cannot read {}: {reason}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        reason: String,
    },
    /// The file was read, but a column or an entry of it does not suit the use.
    #[error("{0}")]
    Unusable(String),
}

impl Error {
    pub(crate) fn read(path: impl Into<PathBuf>, reason: impl ToString) -> Self {
        let (path, reason) = (path.into(), reason.to_string());
        Self::Read { path, reason }
    }
}

/// What is wrong with a file's contents.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DataError {
    #[error("line {0}: {1}")]
    Line(usize, String),
    #[error("{0}")]
    File(String),
    #[error("it unpacks to over 1 GiB, and cannot fit")]
    TooLargeUnpacked,
    #[error("there is not enough memory to read it; save the numbers that are needed as .npy")]
    OutOfMemory(#[from] TryReserveError),
    #[error("in `{0}`, {1}")]
    Member(String, Box<DataError>),
    #[error(transparent)]
    Npy(#[from] NpyError),
}

pub(crate) type Result<T, E = DataError> = std::result::Result<T, E>;
