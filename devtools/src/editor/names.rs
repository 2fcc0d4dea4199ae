//! What the word at a position means.

use std::ops::Range;
use std::path::Path;

use ipu_asm::{Definition, DefinitionKind, Expanded, normalize};

use super::unit::Unit;
use super::words::{Word, code_at, defined_by};
use super::{Location, Position, View};
use crate::reference::{Topic, look_up};

pub(super) enum Meaning<'a> {
    File(&'a Path),
    /// A macro that the assembly expanded here, at least once.
    Use(Vec<Expanded<'a>>),
    Defined(&'a Definition),
    Topic(Topic),
}

/// The meaning at a byte of a line, and the bytes that have it.
pub(super) fn meaning<'a>(
    view: &View,
    unit: &'a Unit,
    number: u32,
    line: &str,
    byte: usize,
) -> Option<(Meaning<'a>, Range<usize>)> {
    let (name, symbol) = (Word::name(line, byte), Word::symbol(line, byte));
    if let Some(path) = unit.survey.include_at(view.path, number + 1, byte) {
        return Some((Meaning::File(path), symbol.bytes));
    }
    let uses = unit
        .survey
        .expansions_at(view.path, number + 1, name.bytes.start);
    if let Some(first) = uses.first().filter(|_| !name.text().is_empty()) {
        let word = if first.definition.kind == DefinitionKind::Define {
            name
        } else {
            symbol
        };
        return Some((Meaning::Use(uses), word.bytes));
    }
    let defined = |word: &Word, kinds: &[DefinitionKind]| {
        let found = in_force(view, unit, number, word.text(), kinds)?;
        Some((Meaning::Defined(found), word.bytes.clone()))
    };
    let topic = || {
        let topic = look_up(symbol.text()).ok().filter(|topic| match topic {
            Topic::Instruction(_) => !symbol.text().starts_with('$'),
            Topic::Csr(entry) => symbol.text().strip_prefix('$') == Some(entry.csr.name()),
        });
        Some((Meaning::Topic(topic?), symbol.bytes.clone()))
    };
    let is_mnemonic =
        symbol.is_head() && defined_by(line).is_none_or(|it| it.bytes != symbol.bytes);
    defined(&name, &[DefinitionKind::Define])
        .or_else(|| defined(&symbol, &[DefinitionKind::Macro]))
        .or_else(|| topic().filter(|_| is_mnemonic))
        .or_else(|| defined(&symbol, &[DefinitionKind::Label, DefinitionKind::Set]))
        .or_else(topic)
}

/// The likeliest definition of a name for a line that did not expand it: the nearest above in the
/// same file, or else the last.
pub(super) fn in_force<'a>(
    view: &View,
    unit: &'a Unit,
    line: u32,
    name: &str,
    kinds: &[DefinitionKind],
) -> Option<&'a Definition> {
    let all = unit.survey.definitions.iter();
    all.filter(|it| it.name == name && kinds.contains(&it.kind))
        .max_by_key(|it| match view.is(&it.at.file) {
            true if it.at.line <= line + 1 => (2, it.at.line),
            is_here => (u8::from(!is_here), 0),
        })
}

pub(super) fn definition(view: &View, unit: &Unit, at: Position) -> Option<Location> {
    let (line, byte) = code_at(view, at)?;
    match meaning(view, unit, at.line, line, byte).map(|it| it.0) {
        Some(Meaning::File(path)) => Some(Location {
            path: normalize(path),
            range: Range::default(),
        }),
        Some(Meaning::Use(uses)) => view.buffers.locate(&uses[0].definition.at),
        Some(Meaning::Defined(definition)) => view.buffers.locate(&definition.at),
        _ => by_text(view, at.line, Word::symbol(line, byte).text())
            .or_else(|| by_text(view, at.line, Word::name(line, byte).text())),
    }
}

/// The nearest line of the file that seems to define a name. This serves numeric labels, names
/// with `\@`, and code that the assembly did not reach.
fn by_text(view: &View, from: u32, written: &str) -> Option<Location> {
    let is_number = |it: &&str| it.bytes().all(|byte| byte.is_ascii_digit());
    let [back, forward] = ['b', 'f'].map(|end| written.strip_suffix(end).filter(is_number));
    let name = back
        .or(forward)
        .or(Some(written).filter(|it| !is_number(it)))?;
    let lines = (0..).zip(view.text.lines());
    let lines = lines.filter(|&(line, _)| {
        if line > from {
            back.is_none()
        } else {
            forward.is_none()
        }
    });
    let defined = lines.filter_map(|(line, text)| Some((line, defined_by(text)?)));
    let matching = defined.filter(|(_, word)| !name.is_empty() && word.text() == name);
    let (line, word) = matching.min_by_key(|(line, _)| from.abs_diff(*line))?;
    Some(Location {
        path: view.path.to_owned(),
        range: view.text.range(line, word.bytes),
    })
}
