//! The account of one tile's memory.

use crate::TileId;
use std::fmt;

/// How many of the largest allocations are listed.
const LISTED: usize = 8;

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
