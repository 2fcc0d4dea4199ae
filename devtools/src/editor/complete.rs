//! The words that could stand at a position of assembly. The editor picks those that fit what is typed.

use std::collections::HashSet;
use std::ops::Range;

use ipu_asm::{Definition, DefinitionKind, directives};
use ipu_isa::{Csr, RegisterGroup, Target};

use super::names::in_force;
use super::unit::Unit;
use super::words::{Word, code_at};
use super::{Position, View};
use crate::reference::{Topic, look_up, mnemonics};

/// How many `#define` names may stand between an alias and its register.
const MOST_LINKS: usize = 8;

/// What a word is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    /// A mnemonic.
    Instruction,
    /// A directive of the assembler.
    Directive,
    /// A register, a CSR, or a `#define` name of one.
    Register,
    /// A name of the unit.
    Defined(DefinitionKind),
    /// A key of a case file.
    Key,
}

/// One word.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completion {
    /// The word, with any `$` or `.`.
    pub word: String,
    /// What it is.
    pub kind: CompletionKind,
    /// Its operands or its value, as plain text.
    pub detail: Option<String>,
}

/// The words for one place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completions {
    /// What has been typed of the word.
    pub range: Range<Position>,
    /// What could replace that.
    pub items: Vec<Completion>,
}

impl Completion {
    pub(super) fn new(
        word: impl Into<String>,
        kind: CompletionKind,
        detail: Option<String>,
    ) -> Self {
        let word = word.into();
        Self { word, kind, detail }
    }

    fn of(definition: &Definition) -> Self {
        let head = (definition.kind != DefinitionKind::Label)
            .then(|| definition.at.text.trim().to_owned());
        Self::new(
            &definition.name,
            CompletionKind::Defined(definition.kind),
            head,
        )
    }
}

pub(super) fn find(view: &View, unit: &Unit, at: Position) -> Option<Completions> {
    let (line, byte) = code_at(view, at)?;
    let word = Word::symbol(line, byte);
    let defined = |kinds: &'static [DefinitionKind]| {
        let all = unit.survey.definitions.iter().rev();
        all.filter(|it| kinds.contains(&it.kind))
    };
    let mut items = Vec::new();
    if word.text().starts_with('$') {
        let names = HashSet::<_>::from_iter(
            defined(&[DefinitionKind::Define])
                .filter(|it| !it.is_built_in())
                .map(|it| &*it.name),
        );
        items.extend(
            names
                .into_iter()
                .filter_map(|name| alias(view, unit, at.line, name)),
        );
        items.extend(registers(unit.target));
    } else if word.is_head() {
        items.extend(defined(&[DefinitionKind::Macro]).map(Completion::of));
        items.extend(directives().map(|it| Completion::new(it, CompletionKind::Directive, None)));
        items.extend(
            mnemonics()
                .into_iter()
                .filter_map(|it| instruction(it, unit.target)),
        );
        items.extend(
            defined(&[DefinitionKind::Define])
                .filter(|it| !it.is_built_in())
                .map(Completion::of),
        );
    } else {
        items.extend(
            defined(&[
                DefinitionKind::Define,
                DefinitionKind::Label,
                DefinitionKind::Set,
            ])
            .map(Completion::of),
        );
    }
    let mut seen = HashSet::new();
    items.retain(|it| {
        seen.insert(it.word.clone()) && (it.word.starts_with('.') || !word.text().starts_with('.'))
    });
    Some(Completions {
        range: view.text.range(at.line, word.bytes.start..byte),
        items,
    })
}

fn instruction(mnemonic: &str, target: Target) -> Option<Completion> {
    let Ok(Topic::Instruction(entry)) = look_up(mnemonic) else {
        return None;
    };
    let first = entry.forms.iter().map(|it| it.form.first_target()).min();
    (first <= Some(target))
        .then(|| Completion::new(mnemonic, CompletionKind::Instruction, Some(entry.usage())))
}

/// `$name`, if that comes to a register or a CSR.
fn alias(view: &View, unit: &Unit, line: u32, name: &str) -> Option<Completion> {
    let value = |name: &&str| {
        in_force(view, unit, line, name, &[DefinitionKind::Define])?
            .value
            .as_deref()
    };
    let mut values = std::iter::successors(Some(name), value)
        .skip(1)
        .take(MOST_LINKS);
    let register =
        values.find(|it| RegisterGroup::from_name(it).is_some() || Csr::from_name(it).is_some())?;
    Some(Completion::new(
        format!("${name}"),
        CompletionKind::Register,
        Some(format!("${register}")),
    ))
}

fn registers(target: Target) -> impl Iterator<Item = Completion> {
    let numbered = [('m', 1), ('m', 2), ('a', 1), ('a', 2), ('a', 4)]
        .into_iter()
        .flat_map(|(file, count)| {
            (0..16).step_by(count).map(move |first| match count {
                1 => format!("{file}{first}"),
                _ => format!("{file}{first}:{}", first + count - 1),
            })
        });
    let names = numbered.chain(RegisterGroup::special_names().map(str::to_owned));
    let csrs = Csr::ALL
        .iter()
        .filter(move |csr| csr.first_target() <= target);
    let all = names
        .map(|name| (name, None))
        .chain(csrs.map(|csr| (csr.name().to_owned(), Some("CSR".to_owned()))));
    all.map(|(name, detail)| Completion::new(format!("${name}"), CompletionKind::Register, detail))
}
