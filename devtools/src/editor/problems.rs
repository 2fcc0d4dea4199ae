//! Putting diagnostics on the lines of an open file.

use std::collections::HashSet;
use std::ops::Range;

use ipu_asm::{Diagnostic, Excerpt, Severity};

use super::{Contents, Location, Position, View, cases};

/// A diagnostic, as it is shown in one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    /// What to underline.
    pub range: Range<Position>,
    /// Lints are hints.
    pub severity: Severity,
    /// What is wrong, with the likely cure on a line of its own.
    pub message: String,
    /// The other places that bear on it, each with what happens there.
    pub related: Vec<(Location, String)>,
}

pub(super) fn find(view: &View) -> Vec<Problem> {
    let mut problems = match view.contents {
        Contents::Assembly(unit) => {
            let shown = unit.diagnostics.iter().flat_map(|it| {
                let placed = in_file(view, it);
                // An empty file deserves no warning, but a limit that was met must be shown somewhere.
                let is_lost = placed.is_empty() && unit.is_source && it.severity == Severity::Error;
                placed
                    .into_iter()
                    .chain(is_lost.then(|| from_afar(view, it, view.text.range(0, 0..usize::MAX))))
            });
            Vec::from_iter(shown)
        }
        Contents::Case(diagnostics) => {
            let shown = diagnostics.iter().flat_map(|it| match in_file(view, it) {
                placed if placed.is_empty() => vec![from_afar(view, it, cases::blame(view, it))],
                placed => placed,
            });
            Vec::from_iter(shown)
        }
        Contents::Other => Vec::new(),
    };
    let mut seen = HashSet::new();
    problems.retain(|it| seen.insert((it.range.clone(), it.message.clone())));
    problems
}

/// A diagnostic at its own place, and at the outermost call or include that led there, if this file has them.
fn in_file(view: &View, diagnostic: &Diagnostic) -> Vec<Problem> {
    let range = |at: &Option<Excerpt>| {
        let at = at.as_ref().filter(|at| view.is(&at.file))?;
        Some(view.buffers.locate(at)?.range)
    };
    let mut steps = diagnostic.notes.iter().rev().filter(|note| note.leads_here);
    let step = steps.find_map(|note| range(&note.at));
    let own = range(&diagnostic.at).map(|range| problem(view, diagnostic, range));
    own.into_iter()
        .chain(step.map(|range| from_afar(view, diagnostic, range)))
        .collect()
}

fn problem(view: &View, diagnostic: &Diagnostic, range: Range<Position>) -> Problem {
    let (mut message, mut related) = (diagnostic.message.clone(), Vec::new());
    if let Some(help) = &diagnostic.help {
        message += "\n";
        message += &help.replace(
            "with `-I`",
            "in `includes`, of a case or of the editor's settings",
        );
    }
    for note in &diagnostic.notes {
        match &note.at {
            Some(at) => {
                related.extend(view.buffers.locate(at).map(|it| (it, note.message.clone())))
            }
            None => message += &format!("\n{}", note.message),
        }
    }
    Problem {
        range,
        severity: diagnostic.severity,
        message,
        related,
    }
}

/// A diagnostic at another place than its own.
fn from_afar(view: &View, diagnostic: &Diagnostic, range: Range<Position>) -> Problem {
    let mut problem = problem(view, diagnostic, range);
    if let Some(at) = &diagnostic.at {
        let name = std::path::Path::new(&at.file)
            .file_name()
            .unwrap_or_default();
        problem.message = format!("{}:{}: {}", name.display(), at.line, problem.message);
        let own = view
            .buffers
            .locate(at)
            .map(|it| (it, diagnostic.message.clone()));
        problem.related.splice(..0, own);
    }
    problem
}
