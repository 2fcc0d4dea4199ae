//! All the checkers of one tile, as one observer.

mod exchange;
mod follow;
mod run;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};

use ipu_emulator::{Context, Effects, Fault, Issue, Observer, Status, Tile};
use ipu_isa::abi::Access;
use ipu_isa::{Address, Register, Target};

use crate::cache::Cache;
use crate::calls::{CallStacks, Tracker};
use crate::defined::{Defined, Definedness, StateWord};
use crate::finding::{Finding, Site};
use crate::locals::Locals;
use crate::report::Report;
use crate::scope::Scope;
use crate::step::{Made, StepCheckers};
use crate::vertex::{Vertex, Workspace};
pub use exchange::{Receipt, Sender};
use follow::Follower;
pub use run::Checks;
use run::Credit;

/// Watches one tile. A clone is a checkpoint.
#[derive(Clone, Debug)]
pub struct Checker {
    scope: Scope,
    cache: Cache,
    defined: Defined,
    calls: Tracker,
    locals: Locals,
    step: Option<Box<StepCheckers>>,
    report: Report,
    /// The vertices that are still to come, each with the launch code that leads to it.
    queue: VecDeque<(Address, Vertex)>,
    /// While the fast engine runs.
    follower: Option<Box<Follower>>,
    credit: Credit,
}

impl Checker {
    /// A checker for a tile that has run nothing. Only the code and data of `workspace` are defined.
    pub fn new(target: Target, workspace: Workspace) -> Self {
        let mut defined = Defined::new();
        for range in workspace.code.iter().chain(&workspace.data) {
            defined.define(range.clone());
        }
        Self {
            scope: Scope::new(target, workspace),
            cache: Cache::new(),
            defined,
            calls: Tracker::default(),
            locals: Locals::default(),
            step: None,
            report: Report::default(),
            queue: VecDeque::new(),
            follower: None,
            credit: Credit::default(),
        }
    }

    /// These vertices are about to run, in any order. Their states and row tables become defined,
    /// and their `Output` fields undefined.
    ///
    /// A worker is in the vertex whose state its `$VERTEX_BASE` points to, or else in that of the
    /// supervisor. The code that launches them is not checked.
    pub fn begin(&mut self, tile: &Tile, vertices: Vec<Vertex>) {
        self.scope.begin(vertices);
        for vertex in &self.scope.vertices {
            self.defined.define(vertex.state.clone());
            let tables = vertex
                .fields
                .iter()
                .filter(|field| field.access == Access::Member);
            tables.for_each(|table| self.defined.define(table.range.clone()));
        }
        self.step = Some(StepCheckers::new(tile, &self.scope));
        self.defined.begin(&self.scope);
    }

    /// The host has set these words before the first vertex begins. From now on, nothing else runs
    /// between two vertices, so each finds the weights, the accumulators and `$TAS` as they were left.
    pub fn preset(&mut self, words: &[(Context, StateWord)]) {
        self.defined.preset(words, self.scope.target);
    }

    /// When the supervisor reaches the launch code at `launch`, the vertices before this one have
    /// ended, and it is about to run.
    pub fn follow_with(&mut self, launch: Address, vertex: Vertex) {
        self.queue.push_back((launch, vertex));
    }

    /// Those vertices have all ended.
    pub fn end(&mut self, tile: &Tile) {
        let Some(mut step) = self.step.take() else {
            return;
        };
        if let Some(follower) = &mut self.follower {
            follower.contended.append(step.contended());
        }
        step.end(tile, &self.scope, &mut self.report);
        self.defined.end(tile, &self.scope, &mut self.report);
        self.report.name(
            self.scope
                .vertices
                .first()
                .filter(|_| self.scope.vertices.len() == 1),
        );
        self.calls.explain(&mut self.report);
        self.report.has_news = false;
        self.scope.begin(Vec::new());
    }

    /// The run has ended with this fault instead.
    pub fn fault(&mut self, _tile: &Tile, fault: &Fault) {
        self.defined.fault(fault.context);
        self.report.name(self.scope.vertex(fault.context));
        self.calls.explain(&mut self.report);
    }

    /// The host has put values in these bytes.
    pub fn define(&mut self, range: Range<Address>) {
        self.defined.define(range);
    }

    /// The host has put a value in this register. It counts until the context enters a vertex.
    pub fn define_register(&mut self, context: Context, register: Register) {
        self.defined.define_register(context, register);
    }

    /// The same for an entry of a worker's `$AACC`.
    pub fn define_accumulator(&mut self, worker: Context, index: usize) {
        self.defined.define_accumulator(worker, index);
    }

    /// These bytes hold nothing that may be used. `origin` names them, as in "the variable `x`".
    pub fn undefine(&mut self, range: Range<Address>, origin: &str) {
        self.defined.undefine(range, origin);
    }

    /// Which of these bytes are defined, to go with a copy of them to this tile or another.
    pub fn definedness(&self, range: Range<Address>) -> Definedness {
        self.defined.export(range)
    }

    /// Such a copy has been written at `address`.
    pub fn set_definedness(&mut self, address: Address, definedness: &Definedness) {
        self.defined.import(address, definedness);
    }

    /// The calls that are open in the vertices.
    pub fn stacks(&self) -> &CallStacks {
        self.calls.stacks()
    }

    /// The findings so far, oldest first: at most 50 errors and 50 warnings.
    pub fn findings(&self) -> &[Finding] {
        &self.report.findings
    }
}

/// Following an issue. `QUICK` allows the short cuts, which change no finding.
impl Checker {
    #[inline(never)]
    fn announce<const QUICK: bool>(&mut self, tile: &Tile, issue: &Issue) {
        let is_in_vertex = self.scope.index(issue.context).is_some() || self.enter(tile, issue);
        let entry = self.cache.fetch(tile, issue);
        if is_in_vertex {
            let known = (&entry.plan, &entry.footprints);
            (self.defined).follow::<QUICK>(tile, issue, known, &self.scope, &mut self.report);
        }
    }

    /// Whether a context that is in no vertex enters one with this issue.
    fn enter(&mut self, tile: &Tile, issue: &Issue) -> bool {
        if issue.context == Context::SUPERVISOR
            && self.queue.front().is_some_and(|next| next.0 == issue.pc)
            && let Some((_, vertex)) = self.queue.pop_front()
        {
            self.end(tile);
            self.begin(tile, vec![vertex]);
        }
        let enters = self.scope.enter(tile, issue);
        if enters {
            if let Some(step) = &mut self.step {
                step.enter(tile, Site::from(issue), &self.scope);
            }
            self.calls.enter(tile, Site::from(issue), &self.scope);
            self.locals.enter(issue.context);
            self.defined.enter(tile, Site::from(issue), &self.scope);
        }
        enters
    }

    /// Is compiled separately for the usual numbers of accesses. `WORKER` promises that a worker has
    /// made them.
    #[inline(never)]
    fn complete<const QUICK: bool, const WORKER: bool>(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        accesses: &(impl AsRef<[ipu_emulator::Access]> + ?Sized),
    ) {
        let context = issue.context;
        assert!(!WORKER || context != Context::SUPERVISOR);
        let Self { scope, report, .. } = self;
        let (Some(step), Some(plan)) = (&mut self.step, self.cache.fetched(issue)) else {
            return;
        };
        if context == Context::SUPERVISOR {
            step.supervise(tile, issue.into(), plan);
        }
        let Some(vertex) = scope.index(context) else {
            return;
        };
        let made = Made {
            tile,
            scope,
            vertex,
            issue,
            plan,
        };
        step.issue::<QUICK>(made, report);
        for (number, access) in accesses.as_ref().iter().enumerate() {
            step.access::<QUICK>(made, number, access, report);
            (self.defined).access::<QUICK>(issue, &plan.transfer, number, access);
        }
        step.retire::<QUICK>(context, plan);
        self.calls.issue(tile, issue, plan, scope, report);
        let has_left = if context == Context::SUPERVISOR {
            scope.is_return(tile.pc(context))
        } else {
            tile.status(context) == Status::Idle
        };
        if has_left || report.has_news {
            if has_left {
                self.calls.leave(issue.into());
            }
            self.conclude(context, has_left);
        }
    }

    /// After an issue that was a context's last in its vertex, or that gave a new finding.
    #[inline(never)]
    fn conclude(&mut self, context: Context, has_left: bool) {
        let Self { scope, report, .. } = self;
        if let Some(step) = self.step.as_mut().filter(|_| has_left) {
            step.leave(context, scope, report);
        }
        if std::mem::take(&mut report.has_news) {
            report.name(scope.vertex(context));
            self.calls.explain(report);
        }
        if has_left {
            scope.leave(context);
        }
    }
}

impl Observer for Checker {
    #[inline]
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        self.catch_up(tile);
        let has_passed = self.scope.index(issue.context).is_some()
            && (self.cache.held(issue))
                .is_some_and(|entry| self.defined.pass(issue, &entry.footprints));
        if !has_passed {
            self.announce::<true>(tile, issue);
        }
        ControlFlow::Continue(())
    }

    #[inline]
    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        if Locals::is_probe(issue) {
            (self.locals).probe(tile, issue, &mut self.defined, &mut self.report);
        }
        let (is_worker, accesses) = (issue.context != Context::SUPERVISOR, effects.accesses());
        match (
            accesses.len(),
            accesses.first_chunk(),
            accesses.first_chunk(),
        ) {
            (0, ..) if is_worker => self.complete::<true, true>(tile, issue, &[]),
            (1, Some(one @ [_]), _) if is_worker => self.complete::<true, true>(tile, issue, one),
            (2, _, Some(two @ [_, _])) if is_worker => {
                self.complete::<true, true>(tile, issue, two)
            }
            _ => self.complete::<true, false>(tile, issue, accesses),
        }
        ControlFlow::Continue(())
    }
}
