//! The account of one tile's memory, and of what lives in it.

use crate::TileId;
use std::fmt;
use std::ops::Range;

/// How many of the largest allocations are listed.
const LISTED: usize = 8;

/// A place in the text of a graph's programs. Each compute set, copy and branch has the next one, and
/// a loop passes the same ones again. All but the first call of a function count as a single moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment(pub u32);

/// Memory of one tile that is set aside for a time.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveBuffer<'a> {
    /// What it holds.
    pub holder: Holder<'a>,
    /// Where.
    pub tile: TileId,
    /// Its size, rounded up to 8.
    pub bytes: u32,
    /// When no other buffer can have its memory. One that lives for ever ends at the greatest moment.
    pub life: Range<Moment>,
}

/// What a [`LiveBuffer`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Holder<'a> {
    /// The variable or constant of this name.
    Variable(&'a str),
    /// Data on its way to or from the step of this name.
    Temporary(&'a str),
    /// The constant values of a vertex's field.
    FieldValues,
}

impl fmt::Display for Holder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "`{name}`"),
            Self::Temporary(step) => write!(f, "a temporary of `{step}`"),
            Self::FieldValues => f.write_str("the values of a field"),
        }
    }
}

/// What one tile holds when it is fullest, in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileMemory {
    /// Which tile.
    pub tile: TileId,
    /// All its memory.
    pub capacity: u32,
    /// Kernels, and what is left of the last memory element that holds code.
    pub code: u32,
    /// Its own program: the exchange rows, and the calls, loops and branches around them.
    pub exchange_code: u32,
    /// The stacks of all contexts.
    pub stacks: u32,
    /// Vertex state, and the tables of launches and copies.
    pub tables: u32,
    /// Tensors and temporaries.
    pub data: u32,
    /// The largest of those, with their names.
    pub largest: Vec<(String, u32)>,
}

impl TileMemory {
    /// All that is in use.
    pub fn used(&self) -> u32 {
        [
            self.code,
            self.exchange_code,
            self.stacks,
            self.tables,
            self.data,
        ]
        .into_iter()
        .fold(0, u32::saturating_add)
    }

    pub(crate) fn list<T>(&mut self, mut sizes: Vec<(u32, T)>, name: impl Fn(T) -> String) {
        sizes.sort_by_key(|entry| std::cmp::Reverse(entry.0));
        self.largest = sizes
            .into_iter()
            .take(LISTED)
            .map(|(bytes, key)| (name(key), bytes))
            .collect();
    }
}

impl fmt::Display for TileMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} uses {} of {} bytes",
            self.tile,
            self.used(),
            self.capacity
        )?;
        let parts = [
            ("code", self.code),
            ("exchange code", self.exchange_code),
            ("stacks", self.stacks),
            ("vertex state and tables", self.tables),
            ("tensors and temporaries", self.data),
        ];
        parts
            .iter()
            .try_for_each(|(name, bytes)| write!(f, "\n{bytes:>10}  {name}"))?;
        self.largest
            .iter()
            .try_for_each(|(name, bytes)| write!(f, "\n{bytes:>14}  {name}"))
    }
}
