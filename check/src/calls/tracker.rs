//! The calls of the vertices that a checker watches.

use std::sync::Arc;

use ipu_emulator::{Context, Issue, Tile};
use ipu_isa::Address;

use super::past::PastCalls;
use super::{Branch, CallStack, CallStacks, Change};
use crate::convention::{Convention, Traffic};
use crate::finding::Site;
use crate::plan::{Jump, Plan};
use crate::report::Report;
use crate::scope::Scope;

/// The present and past calls of every context, and what they do to the preserved registers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tracker {
    stacks: CallStacks,
    past: [PastCalls; Context::ALL.len()],
    conventions: [Convention; 8],
    /// How many of the report's findings have been given their stacks.
    explained: usize,
}

impl Tracker {
    pub(crate) fn stacks(&self) -> &CallStacks {
        &self.stacks
    }

    #[inline]
    pub(crate) fn traffic(&self, context: Context) -> Traffic {
        self.conventions[context.index()].traffic()
    }

    #[inline]
    pub(crate) fn set_traffic(&mut self, context: Context, traffic: Traffic) {
        self.conventions[context.index()].set_traffic(traffic);
    }

    /// The targets that can make a return of a direct branch. Address 0, which is no code, fills up.
    #[inline]
    pub(crate) fn returns(&self, context: Context) -> [Address; 2] {
        let inner = self.stacks.stack(context).last().map(|call| call.return_to);
        [inner, self.conventions[context.index()].return_to()].map(Option::unwrap_or_default)
    }

    #[inline]
    pub(crate) fn set_last_branch(&mut self, context: Context, branch: Option<Branch>) {
        self.stacks.0[context.index()].last_branch = branch;
    }

    /// A context is about to make its first issue in a vertex.
    pub(crate) fn enter(&mut self, tile: &Tile, site: Site, scope: &Scope) {
        self.conventions[site.context.index()].enter(tile, site, scope);
    }

    /// A context has made an issue in a vertex.
    #[inline(always)]
    pub(crate) fn issue(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        plan: &Plan,
        scope: &Scope,
        report: &mut Report,
    ) {
        self.conventions[issue.context.index()].issue(issue, plan, report);
        if let Some(jump) = plan.flow.jump {
            self.branch(tile, issue, jump, scope, report);
        }
    }

    #[inline(never)]
    fn branch(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        jump: Jump,
        scope: &Scope,
        report: &mut Report,
    ) {
        let index = issue.context.index();
        let (past, convention) = (&mut self.past[index], &mut self.conventions[index]);
        let ended = |call| past.add(call, issue.cycle);
        match self.stacks.branch(tile, issue, jump, ended) {
            Some(Change::Call) => convention.call(self.stacks.stack(issue.context), scope),
            Some(Change::Return(call)) => convention.back(tile, issue.into(), &call, scope, report),
            None => convention.jump(tile, issue.into(), report),
        }
    }

    /// That issue was its last in the vertex.
    pub(crate) fn leave(&mut self, Site { context, cycle, .. }: Site) {
        for &call in self.stacks.stack(context) {
            self.past[context.index()].add(call, cycle);
        }
        self.stacks.clear(context);
    }

    /// Gives the new findings their stacks.
    pub(crate) fn explain(&mut self, report: &mut Report) {
        for finding in &mut report.findings[self.explained..] {
            let related = finding.related.as_ref().and_then(|it| it.site);
            finding.stack = self.stack_at(finding.site);
            finding.related_stack = related.and_then(|site| self.stack_at(site));
        }
        self.explained = report.findings.len();
    }

    fn stack_at(&self, Site { context, cycle, .. }: Site) -> Option<Arc<CallStack>> {
        let stack = self.past[context.index()].stack_at(cycle, self.stacks.of(context));
        stack.map(Arc::new)
    }
}
