//! The chip of a device, by the graph's numbers for its tiles, with their checkers.

use super::StageChecker;
use crate::TileId;
use ipu_emulator::{Chip, Site, Tile};
use ipu_isa::Address;
use rayon::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The checkers by site, if they are on. The locks are never contended: they let threads take them by number.
pub(super) struct Checkers(pub(super) Vec<Option<Mutex<Box<StageChecker>>>>);

impl Checkers {
    pub(super) fn are_on(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn of(&self, site: Site) -> Option<MutexGuard<'_, Box<StageChecker>>> {
        let checker = self.0.get(site.index())?.as_ref()?;
        Some(checker.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Clone for Checkers {
    fn clone(&self) -> Self {
        let copy = |site| Some(Mutex::new(self.of(Site(site))?.clone()));
        Self((0..self.0.len() as u32).into_par_iter().map(copy).collect())
    }
}

#[derive(Clone)]
pub(super) struct Tiles {
    pub(super) chip: Chip,
    pub(super) checkers: Checkers,
}

const LOADED: &str = "every tile that a plan names is loaded";
const ALLOCATED: &str = "the compiler allocates within tile memory";

impl Tiles {
    pub(super) fn site(&self, tile: TileId) -> Site {
        tile.site(self.chip.target())
    }

    pub(super) fn get(&self, tile: TileId) -> &Tile {
        self.chip.tile(self.site(tile)).expect(LOADED)
    }

    pub(super) fn get_mut(&mut self, tile: TileId) -> &mut Tile {
        self.chip.tile_mut(self.site(tile)).expect(LOADED)
    }

    pub(super) fn checker(&self, tile: TileId) -> Option<MutexGuard<'_, Box<StageChecker>>> {
        self.checkers.of(self.site(tile))
    }
}

/// Bytes that the compiler has allocated.
pub(super) fn allocated(tile: &Tile, address: u32, len: usize) -> &[u8] {
    tile.read(Address(address), len).expect(ALLOCATED)
}

/// The same, to change.
pub(super) fn allocated_mut(tile: &mut Tile, address: u32, len: usize) -> &mut [u8] {
    tile.bytes_mut(Address(address), len).expect(ALLOCATED)
}
