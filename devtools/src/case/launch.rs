//! The `[launch]` table: the circumstances in which a vertex starts.

use ipu_emulator::Context;
use ipu_isa::{Address, WORKERS};

use super::document::Node;
use super::{Case, Located};
use crate::error::Result;

/// What a runtime, and not the vertex's class, decides.
#[derive(Clone, Debug, Default)]
pub(crate) struct Launch {
    /// `$TILE_ID`.
    pub(crate) tile: u32,
    /// The barrel position of the first issue.
    pub(crate) position: usize,
    pub(crate) state: Option<Located<Address>>,
    pub(crate) stacks: Option<Located<Address>>,
    /// `$PRNG_0_0` to `$PRNG_1_1` of each worker.
    pub(crate) generators: Option<[[u32; 4]; WORKERS]>,
}

impl Case {
    /// The worker in the barrel position of the first issue. A lone worker's code runs on it.
    pub fn first_worker(&self) -> Context {
        Context::WORKERS[self.launch.position]
    }
}

impl Launch {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let table = node.table(&["tile", "position", "state", "stacks", "generators"])?;
        let tile = table.read("tile", |node| node.integer(0..=0x7ff))?;
        let position = table.read("position", |node| node.integer(0..=WORKERS - 1))?;
        Ok(Self {
            tile: tile.unwrap_or(0),
            position: position.unwrap_or(0),
            state: table.read("state", address)?,
            stacks: table.read("stacks", address)?,
            generators: table.read("generators", generators)?,
        })
    }
}

pub(super) fn address(node: &Node) -> Result<Located<Address>> {
    Ok(node.locate(Address(node.integer(0..=u32::MAX)?)))
}

fn generators(node: &Node) -> Result<[[u32; 4]; WORKERS]> {
    let wrong = || node.wrong("six lists of four words, one list for each worker");
    let words = |list: &Node| {
        let words = list.list().into_iter();
        let words = words.map(|word| word.integer(0..=u32::MAX));
        (words.collect::<Result<Vec<_>>>()?.try_into()).map_err(|_| wrong())
    };
    let lists = node.list().iter().map(words).collect::<Result<Vec<_>>>()?;
    lists.try_into().map_err(|_| wrong())
}
