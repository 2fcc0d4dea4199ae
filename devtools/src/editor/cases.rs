//! Case files in an editor: their mistakes, the files that they name, and their keys.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ipu_asm::{Diagnostic, Files, Severity, normalize};

use super::words::Word;
use super::{Completion, CompletionKind, Completions, Location, Position, View};
use crate::case::{EXPECT_KEYS, FIELD_KEYS, KEYS};
use crate::{Case, Error, Program};

/// The first mistake in the case's first point. C++ is not compiled, since that takes too long.
pub(super) fn check(path: &Path, files: &dyn Files) -> Vec<Diagnostic> {
    let build = |case: Case| match case.sources.iter().any(|it| ipu_asm::is_cpp(&it.value)) {
        true => Ok(()),
        false => Program::build(&case, files).map(drop),
    };
    match Case::read(path, files).and_then(build) {
        Ok(()) => Vec::new(),
        Err(Error::Case(error)) => vec![*error],
        Err(Error::Code(all)) => {
            Vec::from_iter(all.into_iter().find(|it| it.severity == Severity::Error))
        }
    }
}

/// The strings of a line as paths, each with its bytes.
fn paths<'a>(view: &'a View, line: &'a str) -> impl Iterator<Item = (PathBuf, Range<usize>)> {
    let mut quotes = line.match_indices(['"', '\'']).map(|(at, _)| at);
    let strings = std::iter::from_fn(move || Some(quotes.next()? + 1..quotes.next()?));
    let directory = view.path.parent().unwrap_or(view.path);
    strings.map(move |bytes| (normalize(&directory.join(&line[bytes.clone()])), bytes))
}

/// The name of the source that an error is in, or else the first line.
pub(super) fn blame(view: &View, error: &Diagnostic) -> Range<Position> {
    let places = error
        .at
        .iter()
        .chain(error.notes.iter().flat_map(|note| &note.at));
    let files = Vec::from_iter(places.map(|at| normalize(at.file.as_ref())));
    let named = (0..).zip(view.text.lines()).find_map(|(number, line)| {
        let (_, bytes) = paths(view, line).find(|(path, _)| files.contains(path))?;
        Some(view.text.range(number, bytes))
    });
    named.unwrap_or_else(|| view.text.range(0, 0..usize::MAX))
}

pub(super) fn named_file(view: &View, at: Position) -> Option<Location> {
    let (line, byte) = view.text.split(at)?;
    let (path, _) =
        paths(view, line).find(|(_, bytes)| (bytes.start..=bytes.end).contains(&byte))?;
    let range = Range::default();
    (path.is_file() || view.buffers.0.contains_key(&path)).then_some(Location { path, range })
}

/// The keys of the top level, of `[expect]` and of a field.
pub(super) fn keys(view: &View, at: Position) -> Option<Completions> {
    let (line, byte) = view.text.split(at)?;
    let word = Word::name(line, byte);
    let before = line[..word.bytes.start].trim();
    let above = view.text.lines().take(at.line as usize);
    let header = above
        .filter_map(|it| it.strip_prefix('[')?.split(']').next())
        .last();
    let is_of_fields = |table: &str| ["fields", "operands", "arguments"].contains(&table);
    let depth = |[open, close]: [char; 2]| {
        before
            .matches(open)
            .count()
            .saturating_sub(before.matches(close).count())
    };
    let in_entry = before.ends_with(['{', ','])
        && [['{', '}'], ['[', ']']].map(depth) == [1, 0]
        && before.matches('"').count() % 2 == 0;
    let keys = match header {
        None if before.is_empty() => KEYS,
        Some("expect") if before.is_empty() => EXPECT_KEYS,
        Some(table) if in_entry && is_of_fields(table) => FIELD_KEYS,
        Some(table)
            if before.is_empty() && table.split_once('.').is_some_and(|it| is_of_fields(it.0)) =>
        {
            FIELD_KEYS
        }
        _ => return None,
    };
    Some(Completions {
        range: view.text.range(at.line, word.bytes.start..byte),
        items: Vec::from_iter(
            keys.iter()
                .map(|key| Completion::new(*key, CompletionKind::Key, None)),
        ),
    })
}
