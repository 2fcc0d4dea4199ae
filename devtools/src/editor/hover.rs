//! The description of a word, as Markdown. The user's text only ever appears in a code block.

use std::ops::Range;

use ipu_asm::{Definition, DefinitionKind, Expanded, SourceLine, normalize, sdk_constants};
use ipu_isa::{Csr, RegisterGroup};

use super::names::{Meaning, meaning};
use super::unit::Unit;
use super::words::{Word, code_at};
use super::{Position, View};
use crate::reference::look_up;

const MOST_LINES: usize = 60;
const MOST_CHARACTERS: usize = 200;
const MOST_EXPANSIONS: usize = 3;

/// What a word stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hover {
    /// The word.
    pub range: Range<Position>,
    /// The description.
    pub markdown: String,
}

pub(super) fn find(view: &View, unit: &Unit, at: Position) -> Option<Hover> {
    let (line, byte) = code_at(view, at)?;
    let (blocks, bytes) = match meaning(view, unit, at.line, line, byte) {
        Some((Meaning::File(path), bytes)) => (
            vec![code("text", &normalize(path).to_string_lossy())],
            bytes,
        ),
        Some((Meaning::Use(uses), bytes)) => (of_uses(view, &uses), bytes),
        Some((Meaning::Defined(definition), bytes)) => (of_definition(view, definition), bytes),
        Some((Meaning::Topic(topic), bytes)) => (vec![topic.markdown()], bytes),
        None => {
            let word = Word::name(line, byte);
            let (name, value) = sdk_constants(unit.target).find(|it| it.0 == word.text())?;
            let note = "A constant of the SDK's headers, which this file does not include.";
            let definition = code("asm", &format!("#define {name} {value}"));
            (vec![definition, note.to_owned()], word.bytes)
        }
    };
    Some(Hover {
        range: view.text.range(at.line, bytes),
        markdown: blocks.join("\n\n"),
    })
}

/// A block whose fence is longer than any run of backquotes in it.
fn code(language: &str, text: &str) -> String {
    let cut = |line: &str| match line.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{} ...\n", &line[..end]),
        None => format!("{line}\n"),
    };
    let mut shown = String::from_iter(text.lines().take(MOST_LINES).map(cut));
    if let more @ 1.. = text.lines().skip(MOST_LINES).count() {
        shown += &format!("// and {more} more\n");
    }
    let longest = shown.split(|it| it != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{shown}{fence}")
}

/// The line of a definition, with those that continue it.
fn quote(view: &View, definition: &Definition) -> String {
    let at = &definition.at;
    let is_continued = |line: &str| line.trim_end().ends_with('\\');
    let file = is_continued(&at.text).then(|| SourceLine::read_file(&at.file, view.buffers));
    let mut text = at.text.trim().to_owned();
    for line in file
        .iter()
        .flatten()
        .flat_map(|it| it.lines())
        .skip(at.line as usize)
    {
        if !is_continued(&text) {
            break;
        }
        text += &format!("\n{line}");
    }
    code("asm", &text)
}

/// What to say of a text that is the name of a register or a CSR.
fn register(text: &str) -> Option<String> {
    let name = text.strip_prefix('$').unwrap_or(text);
    let csr = || Some(look_up(Csr::from_name(name)?.name()).ok()?.markdown());
    RegisterGroup::from_name(name)
        .map(|group| format!("The register `{group}`."))
        .or_else(csr)
}

fn built_in_note(definition: &Definition) -> Option<String> {
    let note = "Built in, in place of Graphcore's compiler or the SDK's headers.";
    definition.is_built_in().then(|| note.to_owned())
}

fn of_definition(view: &View, definition: &Definition) -> Vec<String> {
    let value = definition
        .value
        .as_deref()
        .and_then(|value| match definition.kind {
            DefinitionKind::Set => Some(format!("Its last value is {value}.")),
            _ => register(value),
        });
    let blocks = [
        Some(quote(view, definition)),
        value,
        built_in_note(definition),
    ];
    blocks.into_iter().flatten().collect()
}

fn of_uses(view: &View, uses: &[Expanded]) -> Vec<String> {
    let definition = uses[0].definition;
    let mut texts = Vec::new();
    for it in uses {
        if !texts.contains(&it.text) {
            texts.push(it.text);
        }
    }
    let mut blocks = vec![quote(view, definition)];
    for (index, &text) in texts.iter().take(MOST_EXPANSIONS).enumerate() {
        let lead = if index == 0 {
            "It expands to"
        } else {
            "In another call it expands to"
        };
        match register(text) {
            Some(register) => blocks.push(register),
            None if text.is_empty() => blocks.push(format!("{lead} nothing.")),
            None if definition.value.as_deref() == Some(text) => {}
            None => blocks.extend([format!("{lead}:"), code("asm", text)]),
        }
    }
    if texts.len() > MOST_EXPANSIONS {
        blocks.push("Further calls differ too.".to_owned());
    }
    blocks.extend(built_in_note(definition));
    blocks
}
