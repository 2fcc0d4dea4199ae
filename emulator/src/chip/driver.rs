//! What runs the tiles of a chip, and what it can learn of their exchange.

use super::Site;
use crate::{Engine, Stop, Tile};
use ipu_isa::{Address, Cycles};

/// Runs the tiles of a [`Chip`](super::Chip), which calls it on several threads at once. An [`Engine`]
/// is the plain one. Others put observers on the tiles.
pub trait Driver: Sync {
    /// Runs a tile as [`Tile::run`] does, though it may go past the deadline. A tile that is
    /// [paused](Stop::Paused) is held until it is [resumed](super::Chip::resume). One that is
    /// [idle](Stop::Idle) has ended.
    fn run(&self, site: Site, tile: &mut Tile, deadline: Cycles) -> Stop;

    /// How many runs are worth handing to another thread.
    fn grain(&self) -> usize {
        1
    }

    /// Whether it wants to be told what is [sent](Self::sent) and [delivered](Self::delivered).
    fn watches(&self) -> bool {
        false
    }

    /// A tile has stopped at the end of a row, or in a `sync`, and has sent these bytes since it last
    /// stopped. Its memory is as it was when the row began, without the words that came meanwhile.
    fn sent(&self, _site: Site, _sendings: &[Sending]) {}

    /// These have been written, and their receivers have yet to go on. They are in the order of writing.
    fn delivered(&self, _deliveries: &[Delivery]) {}
}

impl Driver for Engine {
    fn run(&self, _: Site, tile: &mut Tile, deadline: Cycles) -> Stop {
        tile.run(*self, deadline)
    }
}

/// An instruction of one tile, at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    /// When. All tiles of a chip have one clock.
    pub cycle: Cycles,
    /// Which tile.
    pub site: Site,
    /// Where the instruction is.
    pub pc: Address,
}

/// Items that are read from successive addresses in successive cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sending {
    /// The send, and the cycle in which it reads the first.
    pub by: Spot,
    /// Where that is.
    pub address: Address,
    /// How many there are.
    pub items: u32,
    /// 4 or 8.
    pub item_bytes: u32,
}

impl Sending {
    /// The bytes of all its items.
    pub const fn bytes(&self) -> u32 {
        self.items * self.item_bytes
    }
}

/// Items that are written to successive addresses in successive cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// Where they were read.
    pub from: Sending,
    /// The instruction that selected the sender, and the cycle in which the first is written.
    pub to: Spot,
    /// Where that is.
    pub address: Address,
}
