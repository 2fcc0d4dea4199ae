//! Following one issue: registers before it executes, and memory once its addresses are known.

use super::plan::{Fill, Footprint, Load};
use super::shadow::{Shadow, Stamp};
use super::step::Step;
use super::{Defined, explain};
use crate::finding::{Kind, Site};
use crate::report::Report;
use crate::scope::Scope;
use ipu_emulator::{Access, AccessKind, Effects, Fault, Issue, Tile};
use std::mem::replace;

impl Defined {
    /// A context in a vertex is about to issue. Misuses are reported now, as the issue may fault.
    #[inline]
    pub(crate) fn before(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        scope: &Scope,
        report: &mut Report,
    ) {
        // An issue is announced again after a pause.
        let (lane, site) = (issue.context.index(), Site::from(issue));
        if self.last[lane].replace(site) == Some(site) {
            return;
        }
        let (plan, file) = (self.plans.get(issue, self.target), &mut self.files[lane]);
        let quick = |half: usize| plan.footprints[half].is_quick(file, &self.weights);
        let quick = [quick(0), quick(1)];
        (self.stored[0].mask, self.stored[1].mask) = (0, 0);
        if quick == [true; 2] {
            file.undefined &= !(plan.footprints[0].writes | plan.footprints[1].writes);
            self.loads = plan.loads;
        } else {
            self.follow(tile, issue, quick, scope, report);
        }
    }

    /// Takes with care the halves of an issue that are not `quick`.
    #[inline(never)]
    fn follow(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        quick: [bool; 2],
        scope: &Scope,
        report: &mut Report,
    ) {
        let (plan, site, labels) = (
            self.plans.get(issue, self.target),
            Site::from(issue),
            &self.labels,
        );
        let mut step = Step {
            tile,
            context: issue.context,
            reader: Stamp::new(issue),
            file: &mut self.files[issue.context.index()],
            weights: &mut self.weights,
            kept: &mut self.kept,
            footprint: Footprint::EMPTY,
            loads: &mut plan.loads,
            stored: &mut self.stored,
            report: &mut |used, origin| {
                report.error(Kind::Uninitialized, site, || {
                    explain::misuse(used, origin, site, scope, labels)
                });
            },
        };
        // The main half writes no aux register until its loads arrive.
        let [of_main, of_aux] = &mut plan.footprints;
        if let Some(main) = plan.main.as_ref().filter(|_| !quick[0]) {
            step.main(main);
            *of_main = replace(&mut step.footprint, Footprint::EMPTY);
        } else {
            step.file.undefined &= !of_main.writes;
        }
        if let Some(aux) = plan.aux.as_ref().filter(|_| !quick[1]) {
            step.aux(aux);
            *of_aux = step.footprint;
        } else {
            step.file.undefined &= !of_aux.writes;
        }
        self.loads = plan.loads;
    }

    /// It has done so.
    #[inline]
    pub(crate) fn after(
        &mut self,
        _: &Tile,
        issue: &Issue,
        effects: &Effects,
        _: &Scope,
        _: &mut Report,
    ) {
        for (number, access) in effects.accesses().iter().enumerate() {
            let address = access.address.0;
            if access.kind == AccessKind::Store {
                let store = Stamp::new(issue);
                self.memory.store(address, self.stored[0], store);
                if access.size == 8 {
                    self.memory.store(address + 4, self.stored[1], store);
                }
            } else if let Some(first) = self.loads.weight {
                self.load_weights(issue, access, first.into());
            } else if self.memory.is_plain(address, access.size) {
                let slots = self.loads.registers[number % 2].slots;
                let loaded = slots.iter().fold(0, |bits, slot| bits | slot.bit());
                self.files[issue.context.index()].undefined &= !loaded;
            } else {
                self.load(issue, access, self.loads.registers[number % 2]);
            }
        }
    }

    /// It has faulted instead. If the run goes on, the issue is followed again.
    pub(crate) fn fault(&mut self, _: &Tile, fault: &Fault, _: &Scope, _: &mut Report) {
        self.last[fault.context.index()] = None;
    }

    fn word(&self, issue: &Issue, access: &Access, word: u32) -> Shadow {
        let address = (access.address.0 & !3) + 4 * word;
        self.memory.load(address).read_by(Stamp::new(issue))
    }

    #[inline(never)]
    fn load(&mut self, issue: &Issue, access: &Access, load: Load) {
        for (word, slot) in (0..access.size.div_ceil(4)).zip(load.slots) {
            let mut shadow = self.word(issue, access, word);
            if access.size < 4 {
                let (unused, low) = (32 - 8 * access.size, access.address.0 % 4 * 8);
                shadow = shadow.moved(|bits| {
                    let top = bits >> low << unused;
                    match load.fill {
                        Fill::Zero => top >> unused,
                        Fill::Sign => (top as i32 >> unused) as u32,
                        Fill::Repeat => (top >> unused) * (u32::MAX / (u32::MAX >> unused)),
                    }
                });
            }
            self.files[issue.context.index()].set(slot, shadow);
        }
    }

    fn load_weights(&mut self, issue: &Issue, access: &Access, first: usize) {
        for entry in 0..access.size / 8 {
            let words = [0, 1].map(|word| self.word(issue, access, 2 * entry + word));
            self.weights.set(first + entry as usize, words);
        }
    }
}
