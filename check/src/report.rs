//! Collecting findings: repeats are folded, and their number is bounded.

use std::sync::Arc;

use ipu_isa::Address;

use crate::finding::{Finding, Kind, Related, Severity, Site};
use crate::locals::Declaration;
use crate::vertex::Vertex;

/// The most findings of each severity that a tile keeps.
const LIMIT: usize = 50;

/// The part of a finding that is only worked out the first time.
#[derive(Debug, Default)]
pub(crate) struct Details {
    pub(crate) message: String,
    pub(crate) address: Option<Address>,
    pub(crate) field: Option<Arc<str>>,
    pub(crate) related: Option<Related>,
    pub(crate) help: Option<String>,
    pub(crate) local: Option<Declaration>,
}

/// A size, for a message.
pub(crate) fn bytes(count: u32) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

/// The findings of one tile.
#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    pub(crate) findings: Vec<Finding>,
    /// Whether one has been added since this was cleared.
    pub(crate) has_news: bool,
}

impl Report {
    /// Adds an error, or counts a repeat of this kind at this instruction.
    pub(crate) fn error(&mut self, kind: Kind, site: Site, details: impl FnOnce() -> Details) {
        self.fold(kind, Severity::Error, site, details);
    }

    /// The same for a warning.
    pub(crate) fn warning(&mut self, kind: Kind, site: Site, details: impl FnOnce() -> Details) {
        self.fold(kind, Severity::Warning, site, details);
    }

    /// Adds an error of which one instruction can have several, one for each field or operand.
    pub(crate) fn error_of_field(&mut self, kind: Kind, site: Site, details: Details) {
        self.of_field(kind, Severity::Error, site, details);
    }

    /// The same with any severity.
    pub(crate) fn of_field(
        &mut self,
        kind: Kind,
        severity: Severity,
        site: Site,
        details: Details,
    ) {
        let is_repeat = |old: &&mut Finding| {
            (old.kind, old.severity, old.site.pc, &old.field)
                == (kind, severity, site.pc, &details.field)
        };
        match self.findings.iter_mut().find(is_repeat) {
            Some(old) => old.count += 1,
            None => self.add(kind, severity, site, || details),
        }
    }

    /// Says which vertex the latest findings belong to.
    pub(crate) fn name(&mut self, vertex: Option<&Vertex>) {
        let unnamed = self
            .findings
            .iter_mut()
            .rev()
            .take_while(|finding| finding.vertex.is_none());
        unnamed.for_each(|finding| finding.vertex = vertex.map(|vertex| vertex.name.clone()));
    }

    #[cold]
    pub(crate) fn fold(
        &mut self,
        kind: Kind,
        severity: Severity,
        site: Site,
        details: impl FnOnce() -> Details,
    ) {
        let is_repeat =
            |old: &&mut Finding| (old.site.pc, old.kind, old.severity) == (site.pc, kind, severity);
        match self.findings.iter_mut().find(is_repeat) {
            Some(old) => old.count += 1,
            None => self.add(kind, severity, site, details),
        }
    }

    fn add(
        &mut self,
        kind: Kind,
        severity: Severity,
        site: Site,
        details: impl FnOnce() -> Details,
    ) {
        let alike = self.findings.iter().filter(|old| old.severity == severity);
        if alike.count() >= LIMIT {
            return;
        }
        let Details {
            message,
            address,
            field,
            related,
            help,
            local,
        } = details();
        self.has_news = true;
        self.findings.push(Finding {
            kind,
            severity,
            site,
            vertex: None,
            address,
            field,
            message,
            related,
            help,
            local,
            count: 1,
            stack: None,
            related_stack: None,
        });
    }
}
