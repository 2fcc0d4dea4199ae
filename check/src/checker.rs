//! All the checkers of one tile, as one observer.

use std::ops::{ControlFlow, Range};

use ipu_emulator::{Context, Effects, Fault, Issue, Observer, Status, Tile};
use ipu_isa::abi::Access;
use ipu_isa::{Address, Register, Target};

use crate::defined::{Defined, Definedness};
use crate::finding::{Finding, Site};
use crate::report::Report;
use crate::scope::Scope;
use crate::step::Step;
use crate::vertex::{Vertex, Workspace};

/// Watches one tile. A clone is a checkpoint.
#[derive(Clone, Debug)]
pub struct Checker {
    scope: Scope,
    defined: Defined,
    step: Option<Box<Step>>,
    report: Report,
    pauses: bool,
}

impl Checker {
    /// A checker for a tile that has run nothing. Only the code and data of `workspace` are defined.
    pub fn new(target: Target, workspace: Workspace) -> Self {
        let mut defined = Defined::new(target);
        for range in workspace.code.iter().chain(&workspace.data) {
            defined.define(range.clone());
        }
        Self {
            scope: Scope::new(workspace),
            defined,
            step: None,
            report: Report::default(),
            pauses: false,
        }
    }

    /// Whether to pause the run after an issue that gives a new finding. At first it does not.
    pub fn pause_at_findings(&mut self, pauses: bool) {
        self.pauses = pauses;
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
        self.step = Some(Box::new(Step::new(tile, &self.scope)));
        self.defined.begin(tile, &self.scope);
    }

    /// Those vertices have all ended.
    pub fn end(&mut self, tile: &Tile) {
        let Some(mut step) = self.step.take() else {
            return;
        };
        step.end(tile, &self.scope, &mut self.report);
        self.defined.end(tile, &self.scope, &mut self.report);
        self.report.name(
            self.scope
                .vertices
                .first()
                .filter(|_| self.scope.vertices.len() == 1),
        );
        self.report.has_news = false;
        self.scope.begin(Vec::new());
    }

    /// The run has ended with this fault instead.
    pub fn fault(&mut self, tile: &Tile, fault: &Fault) {
        self.defined
            .fault(tile, fault, &self.scope, &mut self.report);
        self.report.name(self.scope.vertex(fault.context));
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

    /// The findings so far, oldest first: at most 50 errors and 50 warnings.
    pub fn findings(&self) -> &[Finding] {
        &self.report.findings
    }
}

impl Observer for Checker {
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        if self.scope.index(issue.context).is_none() {
            if !self.scope.enter(tile, issue) {
                return ControlFlow::Continue(());
            }
            if let Some(step) = &mut self.step {
                step.enter(tile, Site::from(issue), &self.scope);
            }
            self.defined.enter(tile, Site::from(issue), &self.scope);
        }
        self.defined
            .before(tile, issue, &self.scope, &mut self.report);
        ControlFlow::Continue(())
    }

    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let context = issue.context;
        let Self { scope, report, .. } = self;
        let Some(step) = &mut self.step else {
            return ControlFlow::Continue(());
        };
        step.issue(tile, issue, effects, scope, report);
        if scope.index(context).is_none() {
            return ControlFlow::Continue(());
        }
        self.defined.after(tile, issue, effects, scope, report);
        let has_left = if context == Context::SUPERVISOR {
            scope.is_return(tile.pc(context))
        } else {
            tile.status(context) == Status::Idle
        };
        if has_left {
            step.leave(context, scope, report);
        }
        let has_news = std::mem::take(&mut report.has_news);
        if has_news {
            report.name(scope.vertex(context));
        }
        if has_left {
            scope.leave(context);
        }
        if has_news && self.pauses {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}
