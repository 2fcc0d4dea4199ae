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

/// So many tiles are worth handing to another thread.
const GRAIN: usize = 8;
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

    /// Sorts work by the site of its tile, for [`Self::for_each`].
    pub(super) fn by_site<T>(&self, work: impl Iterator<Item = (TileId, T)>) -> Vec<Vec<T>> {
        let mut lists = Vec::from_iter((0..self.chip.target().tiles()).map(|_| Vec::new()));
        work.for_each(|(tile, item)| lists[self.site(tile).index()].push(item));
        lists
    }

    /// Does each tile's work in order, and that of different tiles in parallel.
    pub(super) fn for_each<T: Sync>(
        &mut self,
        work: &[Vec<T>],
        job: impl Fn(&mut Tile, Option<&mut StageChecker>, &T) + Sync,
    ) {
        let busy = (self.chip.tiles_mut()).filter(|(site, _)| !work[site.index()].is_empty());
        (Vec::from_iter(busy).into_par_iter().with_min_len(GRAIN)).for_each(|(site, tile)| {
            let mut checker = self.checkers.of(site);
            for item in &work[site.index()] {
                job(tile, checker.as_deref_mut().map(Box::as_mut), item);
            }
        });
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
