//! The checkers that remember nothing from one step to the next: all but that of undefined values.

use ipu_emulator::{AccessKind, Context, Effects, Issue, Tile};
use ipu_isa::Address;

use crate::bounds::{self, Attempt, Bounds};
use crate::clobber::Clobbers;
use crate::finding::Site;
use crate::plan::{Plan, Special};
use crate::race::Races;
use crate::registers::{RegisterSet, Slot};
use crate::report::Report;
use crate::scope::Scope;
use crate::truncation::Numbers;
use crate::usage::Usage;
use crate::vertex::Call;

/// What is known of one context's registers.
#[derive(Clone, Debug, Default)]
struct Registers {
    usage: Usage,
    numbers: Numbers,
    /// Those that can hold bytes just as they were loaded.
    verbatim: RegisterSet,
}

/// The state of those checkers while the vertices of one step run.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    bounds: Bounds,
    races: Races,
    clobbers: Option<Clobbers>,
    registers: [Registers; 8],
    /// By vertex.
    last_issues: Vec<Option<Site>>,
}

impl Step {
    pub(crate) fn new(tile: &Tile, scope: &Scope) -> Self {
        Self {
            bounds: Bounds::new(scope),
            races: Races::new(tile.now()),
            clobbers: None,
            registers: Default::default(),
            last_issues: vec![None; scope.vertices.len()],
        }
    }

    /// A context is about to make its first issue in a vertex.
    pub(crate) fn enter(&mut self, tile: &Tile, site: Site, scope: &Scope) {
        self.races.launch(tile, site);
        let registers = &mut self.registers[site.context.index()];
        registers.usage.clear();
        (registers.numbers, registers.verbatim) = Default::default();
        if let Some(Call::Statement { operands, clobbers }) =
            scope.vertex(site.context).map(|vertex| &vertex.call)
        {
            self.clobbers
                .get_or_insert_with(|| Clobbers::new(tile, site.context, operands, clobbers));
        }
    }

    /// It has made its last.
    pub(crate) fn leave(&mut self, context: Context, scope: &Scope, report: &mut Report) {
        self.bounds.settle(context, scope, report);
        self.races.exit(context);
    }

    /// A context has made an issue, in a vertex or not.
    #[inline]
    pub(crate) fn issue(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        effects: &Effects,
        scope: &Scope,
        report: &mut Report,
    ) {
        let site = Site::from(issue);
        Plan::with(issue, |plan| {
            if site.context == Context::SUPERVISOR {
                self.races
                    .supervise(site, matches!(plan.special, Special::Sync));
                if let Special::Launch = plan.special {
                    self.races.launch(tile, site);
                }
            }
            let Some(vertex) = scope.index(site.context) else {
                return;
            };
            self.last_issues[vertex] = Some(site);
            if let Some(clobbers) = self
                .clobbers
                .as_mut()
                .filter(|clobbers| clobbers.context == site.context)
            {
                clobbers.issue(site, plan);
            }
            let registers = &mut self.registers[site.context.index()];
            registers.numbers.issue(tile, site, plan, report);
            registers.usage.issue(plan, |(address, stamp)| {
                self.races.load(address, stamp, scope, report)
            });
            let mut loaded = &plan.loaded[..];
            for access in effects.accesses() {
                let attempt = Attempt {
                    tile,
                    scope,
                    vertex,
                    site,
                    access,
                    base: plan.base,
                };
                match access.kind {
                    AccessKind::Store => self.store(&attempt, plan, report),
                    AccessKind::Load => {
                        let slots;
                        (slots, loaded) = loaded.split_at(access.size.div_ceil(4) as usize);
                        self.load(&attempt, slots, report);
                    }
                }
            }
            self.registers[site.context.index()].follow_copies(plan);
        });
    }

    #[inline]
    fn load(&mut self, attempt: &Attempt, slots: &[Slot], report: &mut Report) {
        // A load into `$mzero` or `$azeros` only moves its pointer.
        if slots[0] == Slot::NONE || !self.bounds.load(attempt, report) {
            return;
        }
        let (context, stamp) = (attempt.site.context, self.races.stamp(attempt.site));
        for (word, &slot) in (attempt.access.address.0 / 4..).zip(slots) {
            let address = Address(4 * word);
            if context == Context::SUPERVISOR {
                self.races.load(address, stamp, attempt.scope, report);
            } else {
                self.registers[context.index()]
                    .usage
                    .load(slot, (address, stamp));
            }
        }
    }

    #[inline]
    fn store(&mut self, attempt: &Attempt, plan: &Plan, report: &mut Report) {
        let verbatim = self.registers[attempt.site.context.index()].verbatim;
        self.bounds.store(
            attempt,
            plan.stored.map(|slot| verbatim.contains(slot)),
            report,
        );
        let stamp = self.races.stamp(attempt.site);
        for word in 0..attempt.access.size / 4 {
            let address = attempt.access.address + 4 * word;
            let is_unchanged = || {
                let before = ((attempt.access.overwritten >> (32 * word)) as u32).to_le_bytes();
                attempt.tile.read(address, 4).is_ok_and(|now| now == before)
            };
            (self.races).store(address, stamp, is_unchanged, attempt.scope, report);
        }
    }

    /// All vertices have ended.
    pub(crate) fn end(&mut self, tile: &Tile, scope: &Scope, report: &mut Report) {
        for context in Context::ALL {
            self.leave(context, scope, report);
            report.name(scope.vertex(context));
        }
        if let Some(clobbers) = &self.clobbers {
            clobbers.end(tile, report);
        }
        for (vertex, &site) in scope.vertices.iter().zip(&self.last_issues) {
            if let Some(site) = site {
                bounds::unwritten_outputs(vertex, &self.races.history, site, report);
            }
            report.name(Some(vertex));
        }
    }
}

impl Registers {
    #[inline]
    fn follow_copies(&mut self, plan: &Plan) {
        let mut verbatim = self.verbatim - plan.written;
        for step in plan.moves() {
            if step.is_verbatim && !(step.from & self.verbatim).is_empty() {
                verbatim |= step.to.into();
            }
        }
        self.verbatim = plan
            .loaded
            .iter()
            .fold(verbatim, |set, &slot| set | slot.into());
    }
}
