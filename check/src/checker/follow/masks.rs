//! All that the checkers know of a worker's registers and that a plain issue can change.

use ipu_emulator::{Context, Crew, Issue};
use ipu_isa::{Address, Register, Target};

use super::workers;
use crate::cache::Entry;
use crate::calls;
use crate::checker::Checker;
use crate::convention::Traffic;
use crate::defined::Defined;
use crate::plan::Flow;
use crate::registers::{RegisterSet, Slot};
use crate::scope::Scope;
use crate::step::verbatim_after;
use crate::truncation::Numbers;
use crate::usage::{self, Window};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Masks {
    /// A bit for each slot.
    undefined: u64,
    numbers: Numbers,
    verbatim: RegisterSet,
    traffic: Traffic,
    /// A branch to one of these may be a return.
    returns: [Address; 2],
    /// It bears only on races, so it is kept only while some words are barred.
    window: Option<Window>,
    /// While the load of a barred word may yet be used: the slots that hold any unused load.
    pub(super) parked: RegisterSet,
}

/// What else decides whether an issue is plain.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    crew: Crew<'a>,
    /// A bit for each undefined weight.
    weights: u64,
    target: Target,
}

impl<'a> Surroundings<'a> {
    #[inline(always)]
    pub(super) fn new(crew: Crew<'a>, defined: &Defined, scope: &Scope) -> Self {
        Self {
            crew,
            weights: defined.undefined_weights(),
            target: scope.target,
        }
    }
}

impl Masks {
    /// What they are after an issue of these workers, if that is plain but for its accesses.
    #[inline(always)]
    pub(super) fn after(
        mut self,
        issue: &Issue,
        entry: &Entry,
        members: u8,
        around: Surroundings,
    ) -> Option<Self> {
        let (plan, flow) = (&entry.plan, &entry.plan.flow);
        let values = |register| workers(members).map(move |it| around.crew.register(it, register));
        let undefined = entry.footprints.pass(self.undefined, around.weights)?;
        self.undefined = undefined & !plan.transfer.filled().bits();
        if entry.is_always_observed
            || !(usage::touched(plan) & self.parked).is_empty()
            || self.traffic.follow(flow)
        {
            return None;
        }
        if let Some(narrow) = self.numbers.narrowed(flow)
            && (flow.written.contains(Slot::of(narrow.register()))
                || values(narrow.register()).any(|value| !narrow.fits(value, around.target)))
        {
            return None;
        }
        // A branch is a call if it leaves `$lr` pointing past it, and `brnzdec` may count that down.
        if let Some(target) = flow.target
            && (self.returns.contains(&target)
                || values(Register::LR).any(|link| link.wrapping_sub(calls::after(issue).0) <= 1))
        {
            return None;
        }
        self.numbers.follow(flow);
        self.verbatim = verbatim_after::<true>(self.verbatim, plan);
        Some(self)
    }

    /// The register whose value decides whether the issue is plain, if there is one.
    #[inline(always)]
    pub(super) fn checked_stride(&self, flow: &Flow) -> RegisterSet {
        let narrow = self.numbers.narrowed(flow);
        narrow
            .map_or(Slot::NONE, |it| Slot::of(it.register()))
            .into()
    }

    /// Each issue of some passes has loaded so many words from writable memory.
    #[inline]
    pub(super) fn count_loads(&mut self, words: &[u8], passes: u32) {
        if let Some(window) = &mut self.window {
            for _ in 0..passes {
                words.iter().for_each(|&words| window.skip(words));
            }
        }
    }
}

impl Checker {
    /// A worker's masks, unless all its issues must be observed for now.
    #[inline]
    pub(super) fn masks(&self, worker: Context) -> Option<Masks> {
        let (step, barred) = (self.step.as_ref()?, &self.follower.as_ref()?.barred);
        self.scope.index(worker)?;
        let registers = step.registers(worker)?;
        let window = (!barred.is_empty()).then(|| registers.usage.window());
        let mut parked = RegisterSet::default();
        if window.is_some() && (registers.usage.pending()).any(|word| barred.touches(word, 4)) {
            parked = registers.usage.holders()?;
        }
        Some(Masks {
            undefined: self.defined.undefined_slots(worker),
            numbers: registers.numbers,
            verbatim: registers.verbatim,
            traffic: self.calls.traffic(worker),
            returns: self.calls.returns(worker),
            window,
            parked,
        })
    }

    #[inline]
    pub(super) fn set_masks(&mut self, worker: Context, masks: Masks) {
        self.defined.set_undefined_slots(worker, masks.undefined);
        self.calls.set_traffic(worker, masks.traffic);
        if let Some(step) = &mut self.step {
            let registers = step.registers_mut(worker);
            (registers.numbers, registers.verbatim) = (masks.numbers, masks.verbatim);
            if let Some(window) = masks.window.filter(|_| masks.parked.is_empty()) {
                registers.usage.restart(window);
            }
        }
    }
}
