//! The chip's one sequence of barriers. Each ends when every tile has signed it.

use super::{Mishap, MishapKind, Site, Spot};
use crate::port::Signing;
use crate::timing;
use ipu_isa::{Address, Cycles};
use std::collections::BTreeMap;

/// What happens at one barrier. Those at which nothing does are not stored.
#[derive(Clone, Debug, Default)]
struct Entry {
    /// When the last of the signings that begin with it is heard.
    heard: u64,
    /// The earliest `sync` for it that leaves the host out, and the earliest that includes it.
    zones: [Option<Spot>; 2],
    /// The tiles that have signed all barriers before it, but not this one.
    due: u32,
    /// Those for which it is the last of a signing.
    signers: Vec<Site>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Barriers {
    /// How many have been released, which is also the number of the next.
    pub(super) released: u64,
    heard: u64,
    coming: BTreeMap<u64, Entry>,
}

impl Barriers {
    /// Adds a tile, which has yet to sign the next barrier.
    pub(super) fn enrol(&mut self) {
        self.coming.entry(self.released).or_default().due += 1;
    }

    /// A tile that has signed `first` barriers signs more.
    pub(super) fn sign(&mut self, site: Site, first: u64, signing: Signing) {
        let end = first + u64::from(signing.barriers);
        self.coming.entry(end).or_default().due += 1;
        self.coming.entry(end - 1).or_default().signers.push(site);
        let entry = self.coming.entry(first).or_default();
        entry.due -= 1;
        entry.heard = entry.heard.max(signing.cycle + timing::sync_distance(site));
        let Some(with_host) = signing.with_host else {
            return;
        };
        let at = Spot {
            cycle: Cycles(signing.cycle),
            site,
            pc: Address(signing.pc),
        };
        let earliest = entry.zones[usize::from(with_host)].get_or_insert(at);
        *earliest = at.min(*earliest);
    }

    /// Two tiles that disagree about the host at the next barrier that any tile waits for.
    pub(super) fn disagreement(&self) -> Option<Mishap> {
        let [without, with] = self.coming.values().next()?.zones;
        Some(Mishap::new(MishapKind::Zones, with?, Some(without?)))
    }

    /// Whether all tiles have signed the next one.
    pub(super) fn is_signed(&self) -> bool {
        let first = self.coming.first_key_value();
        first.is_some_and(|(&number, entry)| number > self.released || entry.due == 0)
    }

    /// Passes over those that no tile waits for, and returns how many they are.
    pub(super) fn skip(&mut self) -> u64 {
        let next = *self.coming.keys().next().unwrap_or(&self.released);
        next - std::mem::replace(&mut self.released, next)
    }

    /// Whether the host takes part in the next one.
    pub(super) fn includes_host(&self) -> bool {
        (self.coming.get(&self.released)).is_some_and(|entry| entry.zones[1].is_some())
    }

    /// When the last tile is heard for the next one.
    pub(super) fn heard(&self) -> u64 {
        let own = self.coming.get(&self.released).map(|entry| entry.heard);
        self.heard.max(own.unwrap_or(0))
    }

    /// Ends the next one, and returns the tiles whose signings end with it.
    pub(super) fn release(&mut self) -> Vec<Site> {
        self.heard = self.heard();
        let entry = self.coming.remove(&self.released).unwrap_or_default();
        self.released += 1;
        entry.signers
    }
}
