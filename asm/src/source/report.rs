//! Collects problems, and turns them into diagnostics with their chains of macros and includes.

use std::iter::successors;

use foldhash::HashSet;

use super::problem::Details;
use super::{Entry, Outcome, Problem, Site, Sources, Span, Substitution, SubstitutionId};
use crate::diagnostic::{Diagnostic, Note, Severity};
use crate::limits;
use crate::object::ExpansionKind;

/// How many links are shown at each end of a long chain.
const CHAIN_ENDS: usize = 5;

/// The problems of one assembly.
#[derive(Clone, Default)]
pub(crate) struct Report {
    problems: Vec<Details>,
    /// A fault in a macro's body is reported once, however often the macro is called.
    seen: HashSet<(Option<Span>, String)>,
    errors: usize,
    warnings: usize,
    repeats: usize,
    is_stopped: bool,
    outlasts_missing_files: bool,
    /// How many problems there were when the first file was missing. Later ones may be its echoes.
    trusted: Option<usize>,
}

impl Report {
    /// A report that lets the assembly go on after a missing file, and shows nothing from then on.
    pub(crate) fn outlasting_missing_files() -> Self {
        Self {
            outlasts_missing_files: true,
            ..Self::default()
        }
    }

    pub(crate) fn add(&mut self, Problem(problem): Problem) {
        if self.is_stopped {
            return;
        }
        if problem.is_missing_file && self.outlasts_missing_files {
            self.trusted.get_or_insert(self.problems.len() + 1);
        } else {
            self.is_stopped = problem.is_fatal;
        }
        let is_error = problem.severity == Severity::Error;
        let count = if is_error {
            &mut self.errors
        } else {
            &mut self.warnings
        };
        let span = problem.site.map(|site| site.origin.span);
        let is_new =
            *count <= limits::DIAGNOSTICS && self.seen.insert((span, problem.message.clone()));
        if is_new {
            *count += 1;
            let excess = if *count <= limits::DIAGNOSTICS {
                return self.problems.push(*problem);
            } else if is_error {
                self.is_stopped = true;
                Problem::unplaced(format!("stopping after {} errors", limits::DIAGNOSTICS))
            } else {
                Problem::unplaced(format!("only {} warnings are shown", limits::DIAGNOSTICS))
                    .warning()
            };
            self.problems.push(*excess.0);
        } else if is_error {
            // Repeats are not shown, but each one costs time.
            self.repeats += 1;
            if self.repeats > limits::REPEATED_ERRORS {
                self.add(Problem::unplaced("stopping, as the same errors keep recurring").fatal());
            }
        }
    }

    /// Adds the problem, if there is one.
    pub(crate) fn check(&mut self, outcome: Outcome) {
        if let Err(problem) = outcome {
            self.add(problem);
        }
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether the assembly must end here.
    pub(crate) fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// The diagnostics in source order.
    pub(crate) fn finish(mut self, sources: &Sources) -> Vec<Diagnostic> {
        self.problems.truncate(self.trusted.unwrap_or(usize::MAX));
        self.problems.sort_by_cached_key(|problem| {
            (
                problem.site.is_none(),
                problem.site.map(|site| sources.position(site)),
            )
        });
        self.problems
            .into_iter()
            .map(|problem| sources.diagnostic(problem))
            .collect()
    }
}

impl Sources<'_> {
    fn entries(&self, site: Site) -> impl Iterator<Item = &Entry> {
        successors(self.entered_by(site), |entry| self.entered_by(entry.at))
    }

    /// The offsets that lead from the main file to a site.
    fn position(&self, site: Site) -> Vec<u32> {
        let sites = std::iter::once(site).chain(self.entries(site).map(|entry| entry.at));
        let mut offsets: Vec<_> = sites.map(|site| site.origin.span.start).collect();
        offsets.reverse();
        offsets
    }

    fn diagnostic(&self, problem: Details) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(problem.message);
        diagnostic.severity = problem.severity;
        diagnostic.help = problem.help;
        diagnostic.at = problem.site.map(|site| self.excerpt(site.origin.span));
        if let Some(line) = problem.site.and_then(|site| self.located(site)) {
            diagnostic = self.blame(line, diagnostic);
        }
        for (message, site) in problem.notes {
            diagnostic = diagnostic.note(message, Some(self.excerpt(site.origin.span)));
        }
        let Some(site) = problem.site else {
            return diagnostic;
        };
        let chain = self.chain(site);
        let hidden = CHAIN_ENDS..chain.len().saturating_sub(CHAIN_ENDS);
        let substitutions = chain.len() - self.entries(site).count();
        for (index, (message, span)) in chain.into_iter().enumerate() {
            if hidden.len() < 2 || !hidden.contains(&index) {
                diagnostic.notes.push(Note {
                    message,
                    at: Some(self.excerpt(span)),
                    leads_here: index >= substitutions,
                });
            } else if index == hidden.start {
                diagnostic =
                    diagnostic.note(format!("{} more levels are not shown", hidden.len()), None);
            }
        }
        diagnostic
    }

    /// The substitutions, macro calls and includes behind a site, innermost first.
    fn chain(&self, site: Site) -> Vec<(String, Span)> {
        let substitution = |id: SubstitutionId| self.substitutions[id.0.index()];
        let substitutions = successors(site.origin.via.map(substitution), |&inner| match inner {
            Substitution::Define { outer, .. } => outer.map(substitution),
            Substitution::Argument(origin) => origin.via.map(substitution),
            Substitution::Computed => None,
        });
        let (mut chain, mut arguments) = (Vec::new(), Vec::new());
        for substitution in substitutions {
            match substitution {
                Substitution::Define { name, .. } => {
                    chain.push((
                        format!("expanded from `{}`, defined here", self.spelling(name)),
                        name,
                    ));
                }
                Substitution::Argument(origin) => arguments.push(origin.span),
                Substitution::Computed => {}
            }
        }
        // The caret of a call goes under the argument that the faulty text came from.
        let mut arguments = arguments.into_iter().peekable();
        for entry in self.entries(site) {
            let head = entry.at.origin.span;
            let line = |span: Span| (span.file, self.file(span.file).line_index(span.start));
            let span = arguments
                .next_if(|&argument| line(argument) == line(head))
                .unwrap_or(head);
            chain.push(match &entry.expansion.kind {
                ExpansionKind::Macro(name) => (format!("in macro `{name}`, called here"), span),
                ExpansionKind::Include => ("included from here".to_owned(), span),
            });
        }
        chain.splice(
            0..0,
            arguments.map(|span| ("the text comes from here".to_owned(), span)),
        );
        chain
    }
}
