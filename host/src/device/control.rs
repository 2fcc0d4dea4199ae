//! Running the tiles' own programs, up to their next launch or barrier.

use super::check;
use super::monitor::Traffic;
use super::tiles::Checkers;
use crate::TileId;
use ipu_emulator::{Delivery, Driver, Effects, Engine, Issue, Observer, Sending, Site, Stop, Tile};
use ipu_isa::{Cycles, MainOp, Op, Target};
use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) struct Control<'a> {
    pub(super) checkers: &'a Checkers,
    pub(super) deadline: Cycles,
    /// The start of the run, from which a monitor's times count.
    pub(super) origin: Cycles,
    /// What each site has done in its row, if a monitor wants that.
    pub(super) traffic: Option<Mutex<BTreeMap<Site, Traffic>>>,
}

/// Notes the cycles from the first timed instruction until the last has drained.
#[derive(Default)]
struct RowClock(Option<Range<Cycles>>);

impl Observer for RowClock {
    fn after(&mut self, _: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let op = issue.instructions().next().map(|it| it.form().op());
        if matches!(op, Some(Op::Main(MainOp::Delay | MainOp::Exchange))) {
            let start = self.0.as_ref().map_or(issue.cycle, |row| row.start);
            self.0 = Some(start..issue.cycle + effects.latency);
        }
        ControlFlow::Continue(())
    }
}

impl Control<'_> {
    fn counts(&self) -> Option<MutexGuard<'_, BTreeMap<Site, Traffic>>> {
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
            let &traffic = counts.get(&tile.site(target))?;
            Some(Traffic { tile, ..traffic })
        };
        (0..tiles).map(TileId).filter_map(of_tile).collect()
    }
}

impl Driver for Control<'_> {
    /// Only the supervisor runs, so the engines are the same.
    fn run(&self, site: Site, tile: &mut Tile, _: Cycles) -> Stop {
        if self.traffic.is_none() {
            return tile.run(Engine::Strict, self.deadline);
        }
        let mut clock = RowClock::default();
        let stop = tile.run_observed(&mut clock, self.deadline);
        if let Some(row) = clock.0
            && let Some(mut counts) = self.counts()
        {
            let traffic = counts.entry(site).or_insert(Traffic {
                start: row.start - self.origin,
                ..Traffic::default()
            });
            traffic.end = row.end - self.origin;
        }
        stop
    }

    fn grain(&self) -> usize {
        16
    }

    fn watches(&self) -> bool {
        self.checkers.are_on() || self.traffic.is_some()
    }

    fn sent(&self, site: Site, sendings: &[Sending]) {
        if let Some(mut counts) = self.counts() {
            counts.entry(site).or_default().sent +=
                sendings.iter().map(|it| u64::from(it.bytes())).sum::<u64>();
        }
    }

    fn delivered(&self, deliveries: &[Delivery]) {
        check::exchange(self.checkers, deliveries);
        if let Some(mut counts) = self.counts() {
            for delivery in deliveries {
                counts.entry(delivery.to.site).or_default().received +=
                    u64::from(delivery.from.bytes());
            }
        }
    }
}
