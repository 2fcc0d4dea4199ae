//! The checkers that remember nothing from one step to the next: all but that of undefined values.

use std::ops::Range;

use ipu_emulator::{Access, AccessKind, Context, Issue, Tile};
use ipu_isa::Address;

use crate::bounds::{self, Asker, Attempt, Bounds};
use crate::clobber::Clobbers;
use crate::finding::Site;
use crate::history::Stamp;
use crate::marks::Marks;
use crate::plan::{Base, Load, Plan, Special};
use crate::race::Races;
use crate::ranges::Ranges;
use crate::registers::RegisterSet;
use crate::report::Report;
use crate::scope::Scope;
use crate::truncation::Numbers;
use crate::usage::Usage;
use crate::vertex::Call;

/// What is known of one context's registers, and when.
#[derive(Clone, Debug, Default)]
pub(crate) struct Registers {
    pub(crate) usage: Usage,
    pub(crate) numbers: Numbers,
    /// Those that can hold bytes just as they were loaded.
    pub(crate) verbatim: RegisterSet,
    /// Its latest observed issue in the vertex.
    last: Stamp,
}

/// An issue that a context has made in a vertex.
#[derive(Clone, Copy)]
pub(crate) struct Made<'a> {
    pub(crate) tile: &'a Tile,
    pub(crate) scope: &'a Scope,
    /// The vertex's position in the scope.
    pub(crate) vertex: usize,
    pub(crate) issue: &'a Issue,
    pub(crate) plan: &'a Plan,
}

impl<'a> Made<'a> {
    #[inline(always)]
    fn attempt(self, access: &'a Access) -> Attempt<'a> {
        Attempt {
            tile: self.tile,
            scope: self.scope,
            vertex: self.vertex,
            site: self.issue.into(),
            access,
            base: self.plan.flow.base,
        }
    }
}

/// The state of those checkers while the vertices of one step run.
#[derive(Clone, Debug, Default)]
pub(crate) struct StepCheckers {
    pub(crate) bounds: Bounds,
    races: Races,
    /// One for each context that runs a statement.
    clobbers: Vec<Clobbers>,
    registers: [Registers; 8],
    /// By vertex: the latest of the contexts that have left it.
    last_issues: Vec<Stamp>,
    /// Whether some issues may have been followed, and not observed.
    pub(crate) has_followed: bool,
    /// The words for which that may have mattered.
    contended: Vec<Range<Address>>,
    /// That of the bounds, once it has been needed.
    read_only: Option<Ranges>,
}

impl StepCheckers {
    /// They are large, so they are made in place.
    pub(crate) fn new(tile: &Tile, scope: &Scope) -> Box<Self> {
        let mut step = Box::<Self>::default();
        step.bounds.begin(scope);
        step.races.begin(tile.now());
        step.last_issues = vec![Stamp::default(); scope.vertices.len()];
        step
    }

    /// What is known of a context's registers, unless it runs a statement.
    #[inline]
    pub(crate) fn registers(&self, context: Context) -> Option<&Registers> {
        let is_watched = self.clobbers.iter().any(|it| it.context == context);
        (!is_watched).then(|| &self.registers[context.index()])
    }

    #[inline]
    pub(crate) fn registers_mut(&mut self, context: Context) -> &mut Registers {
        &mut self.registers[context.index()]
    }

    #[inline(always)]
    pub(crate) fn marks(&mut self) -> &mut Marks {
        &mut self.races.marks
    }

    /// The words so far for which the order of followed issues may have mattered.
    pub(crate) fn contended(&mut self) -> &mut Vec<Range<Address>> {
        if self.has_followed {
            let read_only = (self.read_only).get_or_insert_with(|| self.bounds.read_only());
            self.races.marks.contended(read_only, &mut self.contended);
        }
        &mut self.contended
    }

    #[inline(never)]
    fn join(&mut self) {
        let words: Ranges = self.contended().drain(..).collect();
        self.contended.extend(words.iter());
        self.races.marks.join();
    }

    /// A context is about to make its first issue in a vertex.
    pub(crate) fn enter(&mut self, tile: &Tile, site: Site, scope: &Scope) {
        self.races.launch(tile, site);
        self.bounds.enter(site.context);
        let registers = &mut self.registers[site.context.index()];
        registers.usage.clear();
        (registers.numbers, registers.verbatim) = Default::default();
        if let Some(Call::Statement { operands, clobbers }) =
            scope.vertex(site.context).map(|vertex| &vertex.call)
            && (self.clobbers.is_empty() || scope.index(Context::SUPERVISOR).is_none())
        {
            (self.clobbers).push(Clobbers::new(tile, site.context, operands, clobbers));
        }
    }

    /// It has made its last.
    pub(crate) fn leave(&mut self, context: Context, scope: &Scope, report: &mut Report) {
        self.bounds.settle(context, scope, report);
        self.races.exit(context);
        let last = std::mem::take(&mut self.registers[context.index()].last);
        if let Some(vertex) = scope.index(context) {
            self.last_issues[vertex] = last.max(self.last_issues[vertex]);
        }
    }

    /// The supervisor has made an issue, in a vertex or not.
    #[inline]
    pub(crate) fn supervise(&mut self, tile: &Tile, site: Site, plan: &Plan) {
        let special = plan.flow.special;
        if self.races.supervise(site, matches!(special, Special::Sync)) {
            self.join();
        }
        if let Special::Launch = special {
            self.races.launch(tile, site);
        }
    }

    /// A context has made an issue in a vertex. Its accesses follow, and then [`StepCheckers::retire`].
    #[inline(always)]
    pub(crate) fn issue<const QUICK: bool>(&mut self, made: Made, report: &mut Report) {
        let Made { issue, plan, .. } = made;
        if let Some(clobbers) = (self.clobbers.iter_mut()).find(|it| it.context == issue.context) {
            clobbers.issue(issue.into(), plan);
        }
        let registers = &mut self.registers[issue.context.index()];
        registers.last = self.races.stamp(issue.into());
        registers
            .numbers
            .issue(made.tile, issue, &plan.flow, report);
        registers.usage.issue::<QUICK>(
            plan,
            #[inline(always)]
            |(address, stamp)| self.races.load(address, stamp, made.scope, report),
        );
    }

    /// That issue has made this access, which is its `number`th.
    #[inline(always)]
    pub(crate) fn access<const QUICK: bool>(
        &mut self,
        made: Made,
        number: usize,
        access: &Access,
        report: &mut Report,
    ) {
        let Made { issue, plan, .. } = made;
        let load = &plan.transfer.loads[number % 2];
        if plan.transfer.discards(access.kind, number) {
            return;
        }
        let is_writable = match QUICK {
            true => self.is_writable(made, number, access),
            false => None,
        };
        if access.kind == AccessKind::Store || is_writable != Some(false) {
            (self.marks()).access(issue.context, access.kind, access.address.0, access.size);
        }
        if access.kind == AccessKind::Store {
            if is_writable != Some(true) {
                let verbatim = self.registers[issue.context.index()].verbatim;
                let verbatim = plan.transfer.stored.map(|slot| verbatim.contains(slot));
                self.bounds.store(&made.attempt(access), verbatim, report);
            }
            self.store(made, access, report);
        } else if is_writable.unwrap_or_else(|| self.bounds.load(&made.attempt(access), report)) {
            self.load(made, access, load, report);
        }
    }

    /// Whether an access is to writable memory, if it lies plainly within what the vertex may use.
    #[inline(always)]
    fn is_writable(&mut self, made: Made, number: usize, access: &Access) -> Option<bool> {
        let key = match made.plan.flow.base {
            Base::State if made.attempt(access).passes_state() => return None,
            // These are seldom in a loop, and all lie in one zone, so they share an entry.
            Base::State => (Address(0), 0),
            _ => (made.issue.pc, number),
        };
        let asker = Asker {
            scope: made.scope,
            vertex: made.vertex,
            context: made.issue.context,
        };
        let zone = (self.bounds).zone(asker, key, access.address, access.size)?;
        Some(zone.is_writable)
    }

    /// A load from memory that another context could store to.
    #[inline(always)]
    fn load(&mut self, made: Made, access: &Access, load: &Load, report: &mut Report) {
        let (context, first) = (made.issue.context, Address(access.address.0 & !3));
        let Registers { usage, last, .. } = &mut self.registers[context.index()];
        match access.size {
            _ if context == Context::SUPERVISOR => {
                for word in 0..access.size.div_ceil(4) {
                    self.races.load(first + 4 * word, *last, made.scope, report);
                }
            }
            16 => usage.load(load, 4, (first, *last)),
            8 => usage.load(load, 2, (first, *last)),
            _ => usage.load(load, 1, (first, *last)),
        }
    }

    #[inline(always)]
    fn store(&mut self, made: Made, access: &Access, report: &mut Report) {
        let (address, stamp) = (
            access.address,
            self.registers[made.issue.context.index()].last,
        );
        let is_unchanged = |word| {
            let before = ((access.overwritten >> (32 * word)) as u32).to_le_bytes();
            let now = made.tile.read(address + 4 * word, 4);
            now.is_ok_and(|now| now == before)
        };
        match access.size {
            8 => (self.races).store::<2>(address, stamp, is_unchanged, made.scope, report),
            _ => (self.races).store::<1>(address, stamp, is_unchanged, made.scope, report),
        }
    }

    /// That issue has no more accesses.
    #[inline(always)]
    pub(crate) fn retire<const QUICK: bool>(&mut self, context: Context, plan: &Plan) {
        let verbatim = &mut self.registers[context.index()].verbatim;
        *verbatim = verbatim_after::<QUICK>(*verbatim, plan);
    }

    /// All vertices have ended.
    pub(crate) fn end(&mut self, tile: &Tile, scope: &Scope, report: &mut Report) {
        for context in Context::ALL {
            self.leave(context, scope, report);
            report.name(scope.vertex(context));
        }
        for clobbers in &self.clobbers {
            clobbers.end(tile, report);
        }
        for (vertex, &last) in scope.vertices.iter().zip(&self.last_issues) {
            if last.is_some() {
                let site = self.races.site(last);
                bounds::unwritten_outputs(vertex, &self.races.marks, site, report);
            }
            report.name(Some(vertex));
        }
    }
}

/// The registers that can hold bytes just as they were loaded, after an issue.
#[inline(always)]
pub(crate) fn verbatim_after<const QUICK: bool>(before: RegisterSet, plan: &Plan) -> RegisterSet {
    let flow = &plan.flow;
    let mut after = (before - flow.written) | plan.transfer.filled();
    if !QUICK || !(flow.copied & before).is_empty() {
        for step in flow.moves() {
            if step.is_verbatim && !(step.from & before).is_empty() {
                after |= step.replaced;
            }
        }
    }
    after
}
