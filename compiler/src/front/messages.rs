//! Turns clang's messages, and places in its IR, into diagnostics that quote the user's files.

use ipu_asm::{Diagnostic, Excerpt, Severity};
use serde::{Deserialize, Serialize};

use super::sources::Sources;
use super::tokens::{self, marker, tokens};
use crate::back::BUILT_IN;
use crate::ir::{Metadata, Node};

/// More than clang's own limit on errors. It has none on warnings.
const MAX_DIAGNOSTICS: usize = 100;

/// The line of a declaration.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub line: u32,
}

impl Line {
    pub fn of(metadata: &Metadata, node: Node) -> Self {
        let place = metadata.place(node);
        place.map_or_else(Self::default, |it| Self {
            file: it.file.to_string(),
            line: it.line,
        })
    }

    pub fn quote(&self, sources: &Sources) -> Option<Excerpt> {
        excerpt(&self.file, self.line, 0, "", sources)
    }

    pub fn blame(&self, mut diagnostic: Diagnostic, sources: &Sources) -> Diagnostic {
        diagnostic.at = self.quote(sources);
        diagnostic
    }
}

/// Reads what clang printed about `input`, the preprocessed text, or about the sources themselves.
pub fn read(printed: &str, input: &str, sources: &Sources) -> Vec<Diagnostic> {
    let (mut all, mut includes, mut is_kept) = (Vec::<Diagnostic>::new(), Vec::new(), false);
    let quote = |place: &str| {
        let (rest, last) = place.rsplit_once(':')?;
        let numbered = rest
            .rsplit_once(':')
            .and_then(|it| Some((it.0, it.1.parse().ok()?)));
        match numbered {
            Some((file, line)) => excerpt(file, line, last.parse().ok()?, input, sources),
            None => excerpt(rest, last.parse().ok()?, 0, input, sources),
        }
    };
    for line in printed.lines() {
        if let Some(place) = line.strip_prefix("In file included from ") {
            includes.extend(quote(place.trim_end_matches(':')).filter(is_users));
            continue;
        }
        let levels = ["fatal error: ", "error: ", "warning: ", "note: "].into_iter();
        let found = levels
            .filter_map(|level| Some((line.find(level)?, level)))
            .min();
        let Some((start, level)) = found else {
            continue;
        };
        let message = &line[start + level.len()..];
        let is_full = all.len() >= MAX_DIAGNOSTICS;
        if level != "note: " {
            is_kept = !is_full || level != "warning: ";
        }
        let mut includes = std::mem::take(&mut includes);
        includes.dedup();
        if !is_kept {
            continue;
        }
        let at = quote(line[..start].trim_end_matches([':', ' ']));
        let mut diagnostic = match level {
            "note: " => {
                let last = all.pop();
                all.extend(last.map(|last| last.note(message, at)));
                continue;
            }
            "warning: " => Diagnostic::warning(message),
            _ => Diagnostic::error(message),
        };
        diagnostic.at = at;
        let includes = includes.into_iter().rev();
        all.push(includes.fold(diagnostic, |it, at| it.note("included from here", Some(at))));
    }
    all.into_iter().map(lead_to_user).collect()
}

fn is_users(excerpt: &Excerpt) -> bool {
    !excerpt.file.starts_with(BUILT_IN)
}

/// Moves a diagnostic from our headers to the user's line that led there, and leaves out the notes
/// that only retrace the way.
fn lead_to_user(mut diagnostic: Diagnostic) -> Diagnostic {
    if diagnostic.at.as_ref().is_some_and(|at| !is_users(at)) {
        let users = |is_wanted: fn(&str) -> bool| {
            (diagnostic.notes.iter())
                .position(|it| is_wanted(&it.message) && it.at.as_ref().is_some_and(is_users))
        };
        if let Some(index) = users(|it| !it.starts_with("included")).or(users(|_| true)) {
            let note = diagnostic.notes.remove(index);
            let ours = std::mem::replace(&mut diagnostic.at, note.at);
            diagnostic = diagnostic.note("in this built-in header", ours);
        }
    }
    diagnostic.notes.retain(|note| {
        !note.message.starts_with("in instantiation") || note.at.as_ref().is_some_and(is_users)
    });
    if diagnostic.severity == Severity::Error && diagnostic.message.ends_with("file not found") {
        diagnostic.help = Some("name its directory with `-I`, or in a case's `includes`".into());
    }
    diagnostic
}

/// Quotes the token at a place. The column counts in `input` unless that is empty, and 0 is the
/// whole line.
pub fn excerpt(
    file: &str,
    line: u32,
    column: u32,
    input: &str,
    sources: &Sources,
) -> Option<Excerpt> {
    let text = sources
        .text(file)?
        .lines()
        .nth(line.checked_sub(1)? as usize)?;
    let seen = if input.is_empty() {
        Some(text)
    } else {
        preprocessed_line(input, file, line)
    };
    let span = seen.zip(column.checked_sub(1)).and_then(|(seen, offset)| {
        // Preprocessing changes spaces and expands macros, so the token is found by its spelling.
        let seen = Vec::from_iter(tokens(seen).take_while(|it| it.start <= offset as usize));
        let last = seen.last()?;
        if offset as usize >= last.range().end && seen.len() == tokens(text).count() {
            return Some(text.trim_end().len()..text.trim_end().len());
        }
        let earlier = seen.iter().filter(|it| it.text == last.text).count() - 1;
        Some(
            tokens(text)
                .filter(|it| it.text == last.text)
                .nth(earlier)?
                .range(),
        )
    });
    let whole = text.len() - text.trim_start().len()..text.trim_end().len();
    Some(Excerpt::new(file, line, text, span.unwrap_or(whole)))
}

fn preprocessed_line<'a>(input: &'a str, file: &str, line: u32) -> Option<&'a str> {
    let (mut next, file) = ((0_u32, ""), tokens::quote(file));
    let file = &file[1..file.len() - 1];
    input.lines().find(|text| {
        let here = next;
        next = marker(text).unwrap_or((here.0.saturating_add(1), here.1));
        here == (line, file) && !text.is_empty() && !text.starts_with('#')
    })
}
