//! The checkers of a case or of a graph's tile, and the cycles at which they make their findings.

use std::sync::Arc;

use ipu_check::{Checker, Finding};
use ipu_emulator::{Observer, Stop, Tile};
use ipu_host::StageChecker;
use ipu_isa::Cycles;

use super::Edit;
use crate::run::Notice;

#[derive(Clone, Debug)]
enum Checkers {
    Case(Box<Checker>),
    Stage(Box<StageChecker>),
}

/// Checkers in the course of a session. A clone is a checkpoint.
#[derive(Clone, Debug)]
pub(super) struct Audit {
    checkers: Checkers,
    /// How many of their findings are from before the session.
    inherited: usize,
    /// Each later one as it was first made, with the cycle in which that was.
    findings: Vec<(Cycles, Finding)>,
    /// The tile's exchange, and how much of it they have been told.
    notices: Arc<[Notice]>,
    told: usize,
}

impl Audit {
    pub(super) fn of_case(checker: Checker) -> Self {
        Self::new(Checkers::Case(Box::new(checker)))
    }

    pub(super) fn of_stage(checker: StageChecker) -> Self {
        Self::new(Checkers::Stage(Box::new(checker)))
    }

    fn new(checkers: Checkers) -> Self {
        let mut audit = Self {
            checkers,
            inherited: 0,
            findings: Vec::new(),
            notices: Arc::default(),
            told: 0,
        };
        audit.inherited = audit.checker().findings().len();
        audit
    }

    pub(super) fn with_notices(self, notices: Arc<[Notice]>) -> Self {
        Self { notices, ..self }
    }

    /// Tells them of the exchange up to an issue in this cycle.
    #[inline]
    pub(super) fn catch_up(&mut self, cycle: Cycles) {
        while let Some(notice) = self.notices.get(self.told).filter(|it| it.cycle() <= cycle) {
            let notice = notice.clone();
            notice.tell(self.checker());
            self.collect(notice.cycle());
            self.told += 1;
        }
    }

    fn checker(&mut self) -> &mut Checker {
        match &mut self.checkers {
            Checkers::Case(checker) => checker,
            Checkers::Stage(stage) => stage.checker(),
        }
    }

    pub(super) fn observer(&mut self) -> &mut dyn Observer {
        match &mut self.checkers {
            Checkers::Case(checker) => &mut **checker,
            Checkers::Stage(stage) => &mut **stage,
        }
    }

    pub(super) fn findings(&self) -> &[(Cycles, Finding)] {
        &self.findings
    }

    /// Dates the findings that are new.
    #[inline]
    pub(super) fn collect(&mut self, cycle: Cycles) {
        let known = self.inherited + self.findings.len();
        if self.checker().findings().len() > known {
            let news = self.checker().findings()[known..].to_vec();
            (self.findings).extend(news.into_iter().map(|finding| (cycle, finding)));
        }
    }

    /// The run has ended in this cycle. Returns all findings, with their final counts.
    pub(super) fn conclude(&mut self, tile: &Tile, stop: Stop, cycle: Cycles) -> Vec<Finding> {
        self.catch_up(cycle);
        match (&mut self.checkers, stop) {
            (Checkers::Stage(stage), _) => stage.stopped(tile, stop),
            (Checkers::Case(checker), Stop::Idle) => checker.end(tile),
            (Checkers::Case(checker), Stop::Fault(fault)) => checker.fault(tile, &fault),
            _ => {}
        }
        self.collect(cycle);
        let inherited = self.inherited;
        self.checker().findings()[inherited..].to_vec()
    }

    /// What the user has written is defined.
    pub(super) fn edited(&mut self, edit: &Edit) {
        let checker = self.checker();
        match *edit {
            Edit::Memory(address, ref bytes) => {
                checker.define(address..address + bytes.len() as u32);
            }
            Edit::Register(context, register, _) => checker.define_register(context, register),
            Edit::Accumulator(worker, index, _) => checker.define_accumulator(worker, index),
            Edit::Csr(..) => {}
        }
    }
}
