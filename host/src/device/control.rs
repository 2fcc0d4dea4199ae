//! Running the tiles' own programs, up to their next launch or barrier.

use super::check;
use super::monitor::Traffic;
use super::tiles::Checkers;
use crate::TileId;
use ipu_emulator::{Delivery, Driver, Engine, Sending, Site, Stop, Tile};
use ipu_isa::{Cycles, Target};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) struct Control<'a> {
    pub(super) checkers: &'a Checkers,
    pub(super) deadline: Cycles,
    /// The bytes that each site has sent and received, if a monitor wants them.
    pub(super) traffic: Option<Mutex<BTreeMap<Site, (u64, u64)>>>,
}

impl Control<'_> {
    fn counts(&self) -> Option<MutexGuard<'_, BTreeMap<Site, (u64, u64)>>> {
        Some(
            self.traffic
                .as_ref()?
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    pub(super) fn traffic(&self, target: Target, tiles: u32) -> Vec<Traffic> {
        let Some(counts) = self.counts() else {
            return Vec::new();
        };
        let of_tile = |tile: TileId| {
            let &(sent, received) = counts.get(&tile.site(target))?;
            Some(Traffic {
                tile,
                sent,
                received,
            })
        };
        (0..tiles).map(TileId).filter_map(of_tile).collect()
    }
}

impl Driver for Control<'_> {
    /// Only the supervisor runs, so the engines are the same.
    fn run(&self, _: Site, tile: &mut Tile, _: Cycles) -> Stop {
        tile.run(Engine::Strict, self.deadline)
    }

    fn grain(&self) -> usize {
        16
    }

    fn watches(&self) -> bool {
        self.checkers.are_on() || self.traffic.is_some()
    }

    fn sent(&self, site: Site, sendings: &[Sending]) {
        if let Some(mut counts) = self.counts() {
            counts.entry(site).or_default().0 +=
                sendings.iter().map(|it| u64::from(it.bytes())).sum::<u64>();
        }
    }

    fn delivered(&self, deliveries: &[Delivery]) {
        check::exchange(self.checkers, deliveries);
        if let Some(mut counts) = self.counts() {
            for delivery in deliveries {
                counts.entry(delivery.to.site).or_default().1 += u64::from(delivery.from.bytes());
            }
        }
    }
}
