//! What can be wrong with a sparse matrix, or with the buckets that hold one.

use super::Capacity;
use crate::Error;

/// A fault in a sparse matrix or its buckets. Entries, indices and words count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum SparseError {
    #[error("a sparse matrix has at most {limit} rows and columns; this one is {rows}x{columns}")]
    TooLarge {
        rows: usize,
        columns: usize,
        limit: usize,
    },
    #[error("the block size is {block}; it must be 1 to {limit}")]
    BlockSize { block: usize, limit: usize },
    #[error("a {rows}x{columns} matrix is not a whole number of {block}x{block} blocks")]
    PartialBlocks {
        rows: usize,
        columns: usize,
        block: usize,
    },
    #[error("there are {found} {what}, and there must be {expected}")]
    Length {
        what: &'static str,
        found: usize,
        expected: usize,
    },
    #[error("entry {entry} is in {axis} {index}, and the matrix has {size} {axis}s")]
    OutOfRange {
        entry: usize,
        axis: &'static str,
        index: usize,
        size: usize,
    },
    #[error(
        "entry {entry} starts in {axis} {index}, which is not a multiple of the block size {block}"
    )]
    Misaligned {
        entry: usize,
        axis: &'static str,
        index: usize,
        block: usize,
    },
    #[error("{axis} pointer {entry} is {pointer}, {problem}")]
    Pointer {
        entry: usize,
        axis: &'static str,
        pointer: usize,
        problem: String,
    },
    /// A matrix is not the one that an operation was planned for.
    #[error("{0}")]
    Mismatch(String),
    /// A [`Geometry`](super::Geometry) contradicts itself.
    #[error("impossible buckets: {0}")]
    Geometry(String),
    #[error("{what} would reach {value}, and meta-information has 16 bits; {cure}")]
    SixteenBits {
        what: &'static str,
        value: usize,
        cure: &'static str,
    },
    /// `unplaced` counts values. The pattern fits buckets of the capacity `needed`.
    #[error("the pattern overflows its buckets by {unplaced} values: each needs {}; \
             raise the density or the oversize proportion", .needed.beyond(.capacity))]
    Overflow {
        unplaced: usize,
        capacity: Capacity,
        needed: Capacity,
    },
    /// `word` is an index into the whole meta-information tensor.
    #[error("corrupt meta-information: word {word}{} is {value}, {problem}",
            .bucket.map_or(String::new(), |bucket| format!(", in bucket {bucket},")))]
    Corrupt {
        word: usize,
        bucket: Option<usize>,
        value: u16,
        problem: String,
    },
}

impl From<SparseError> for Error {
    fn from(error: SparseError) -> Self {
        Self::argument("sparse", error.to_string())
    }
}
