//! Following one issue: registers before it executes, and memory once its addresses are known.

use std::cell::Cell;

use super::propagation::{Footprint, Propagation};
use super::shadow::{Shadow, Stamp};
use super::{Defined, Footprints, explain};
use crate::finding::{Kind, Site};
use crate::plan::{Fill, Load, Plan, Transfer};
use crate::report::Report;
use crate::scope::Scope;
use ipu_emulator::{Access, AccessKind, Context, Issue, Tile};

impl Defined {
    /// A context in a vertex is about to issue. Returns whether that has been dealt with, as it is
    /// if all that the issue reads is defined.
    #[inline(always)]
    pub(crate) fn pass(&mut self, issue: &Issue, footprints: &Footprints) -> bool {
        let lane = issue.context.index();
        let file = &mut self.files[lane];
        let is_new = self.last[lane].is_none_or(|(cycle, _)| cycle != issue.cycle);
        let passed = footprints.pass(file.undefined, self.weights.undefined);
        let Some(undefined) = passed.filter(|_| is_new) else {
            return false;
        };
        file.undefined = undefined;
        self.last[lane] = Some((issue.cycle, issue.pc));
        (self.stored[0].mask, self.stored[1].mask) = (0, 0);
        true
    }

    /// The same for any issue. Misuses are reported now, as the issue may fault.
    #[inline]
    pub(crate) fn follow<const QUICK: bool>(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        (plan, footprints): (&Plan, &Footprints),
        scope: &Scope,
        report: &mut Report,
    ) {
        // An issue is announced again after a pause.
        let now = (issue.cycle, issue.pc);
        if self.last[issue.context.index()].replace(now) == Some(now) {
            return;
        }
        (self.stored[0].mask, self.stored[1].mask) = (0, 0);
        let (site, labels) = (Site::from(issue), &self.labels);
        let (file, in_aux) = (&mut self.files[issue.context.index()], Cell::new(false));
        let quick = [&footprints.main, &footprints.aux]
            .map(|half| QUICK && half.is_quick(file.undefined, self.weights.undefined));
        let mut step = Propagation {
            tile,
            context: issue.context,
            reader: Stamp::new(issue),
            file,
            weights: &mut self.weights,
            kept: &mut self.kept,
            footprint: Footprint::EMPTY,
            report: &mut |used, origin| {
                let site = Site {
                    is_aux_half: in_aux.get(),
                    ..site
                };
                report.error(Kind::Uninitialized, site, || {
                    explain::misuse(used, origin, site, scope, labels)
                });
            },
        };
        // The main half writes no aux register until its loads arrive.
        if let Some(main) = plan.main.as_ref().filter(|_| !quick[0]) {
            self.stored = step.stored(&plan.transfer);
            step.main(main);
        } else {
            step.file.undefined &= !footprints.main.writes;
        }
        if let Some(aux) = plan.aux.as_ref().filter(|_| !quick[1]) {
            if plan.main.is_some() {
                in_aux.set(true);
                step.reader = step.reader.aux_half();
            }
            step.aux(aux);
        } else {
            step.file.undefined &= !footprints.aux.writes;
        }
    }

    /// It has made this access, which is its `number`th.
    #[inline(always)]
    pub(crate) fn access<const QUICK: bool>(
        &mut self,
        issue: &Issue,
        transfer: &Transfer,
        number: usize,
        access: &Access,
    ) {
        let (address, load) = (access.address.0, &transfer.loads[number % 2]);
        let is_plain = || QUICK && self.memory.is_plain(address, access.size);
        if access.kind == AccessKind::Store {
            // Defined data changes nothing in words that are already defined.
            if self.stored[0].mask | self.stored[1].mask != 0 || !is_plain() {
                self.store(issue, access);
            }
        } else if let Some(first) = transfer.weight {
            self.load_weights(issue, access, first.into());
        } else if is_plain() {
            self.files[issue.context.index()].undefined &= !load.filled.bits();
        } else {
            self.load(issue, access, load);
        }
    }

    /// It has faulted instead. If the run goes on, the issue is followed again.
    pub(crate) fn fault(&mut self, context: Context) {
        self.last[context.index()] = None;
    }

    #[inline(never)]
    fn store(&mut self, issue: &Issue, access: &Access) {
        for (word, shadow) in (0..access.size / 4).zip(self.stored) {
            let address = access.address.0 + 4 * word;
            self.memory.store(address, shadow, Stamp::new(issue));
        }
    }

    fn word(&self, issue: &Issue, access: &Access, word: u32) -> Shadow {
        let address = (access.address.0 & !3) + 4 * word;
        self.memory.load(address).read_by(Stamp::new(issue))
    }

    #[inline(never)]
    fn load(&mut self, issue: &Issue, access: &Access, load: &Load) {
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

    #[inline(never)]
    fn load_weights(&mut self, issue: &Issue, access: &Access, first: usize) {
        for entry in 0..access.size / 8 {
            let words = [0, 1].map(|word| self.word(issue, access, 2 * entry + word));
            self.weights.set(first + entry as usize, words);
        }
    }
}
