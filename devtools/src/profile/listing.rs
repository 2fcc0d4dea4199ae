//! The cycles of instructions, gathered on the source lines that made them.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ipu_asm::{ExpansionKind, Files, Image, SourceLine};
use ipu_isa::Register;

use super::Tally;
use super::sites::{Key, Site, Sites};
use super::text::plain;

/// The heading of instructions that have no source line.
const NO_SOURCE: &str = "(no source)";
/// The lines that are kept on each side of one that ran.
const CONTEXT: u32 = 40;

/// A source file of which something ran.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceFile {
    /// Its path, without control characters.
    pub path: String,
    /// Whether it could be read. If not, its lines show disassembly.
    pub(super) has_text: bool,
    /// The lines that ran and those near them, in order.
    pub lines: Vec<Line>,
}

/// A source line and its cycles.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Line {
    /// Counted from 1.
    pub number: u32,
    /// Its text, without tabs and control characters.
    pub text: String,
    /// The instructions that are written on it, in all expansions of a macro together.
    pub own: Tally,
    /// The instructions of the macros that it calls. Their own lines count them too.
    pub called: Tally,
    /// A register that the supervisor read too early here.
    pub early: Option<Register>,
    pub(super) instructions: Vec<Placed>,
}

/// One instruction or bundle of a line.
#[derive(Clone, Debug)]
pub(super) struct Placed {
    pub(super) key: Key,
    pub(super) text: String,
    pub(super) tally: Tally,
    /// The outermost macro call that made it.
    pub(super) caller: Option<String>,
}

impl Line {
    /// Whether any cycle was spent on it or in a macro that it calls.
    pub(crate) fn ran(&self) -> bool {
        self.own != Tally::default() || self.called != Tally::default()
    }
}

type Lines = BTreeMap<u32, Line>;

pub(super) fn list(sites: &Sites, image: &Image, files: &dyn Files) -> Vec<SourceFile> {
    let mut sites: Vec<_> = sites.all.iter().collect();
    sites.sort_by_key(|site| site.key);
    let mut sources = BTreeMap::<Arc<str>, Lines>::new();
    let mut names = BTreeMap::new();
    let mut name = |at: &SourceLine| {
        let name = names.entry(at.file.clone());
        Arc::clone(name.or_insert_with(|| shortest(&at.file, files)))
    };
    let mut unplaced = Lines::new();
    for site in sites {
        let Some(source) = image.line_at(site.key.caller.unwrap_or(site.key.pc)) else {
            let number = unplaced.len() as u32 + 1;
            charge(unplaced.entry(number).or_default(), site, None);
            continue;
        };
        let mut calls = macro_calls(source);
        let caller = calls.last().map(|at| plain(&at.to_string()));
        let lines = sources.entry(name(source)).or_default();
        charge(lines.entry(source.line).or_default(), site, caller);
        // A macro that calls itself passes one line several times.
        calls.sort_by_key(|at| (&at.file, at.line));
        calls.dedup_by_key(|at| (&at.file, at.line));
        for at in calls {
            if (&at.file, at.line) != (&source.file, source.line) {
                let lines = sources.entry(name(at)).or_default();
                lines.entry(at.line).or_default().called += site.tally();
            }
        }
    }
    let with_text =
        |(path, lines): (Arc<str>, Lines)| file(&path, lines, files.read(Path::new(&*path)).ok());
    let rest = (!unplaced.is_empty()).then(|| file(NO_SOURCE, unplaced, None));
    sources.into_iter().map(with_text).chain(rest).collect()
}

/// One name for a header that is included by several paths. After a symbolic link, `..` can lead
/// elsewhere, so the text must be the same.
fn shortest(path: &Arc<str>, files: &dyn Files) -> Arc<str> {
    let (long, mut short) = (Path::new(&**path), PathBuf::new());
    for step in long.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir if short.file_name().is_some() => _ = short.pop(),
            _ => short.push(step),
        }
    }
    if short == long || files.read(&short).ok() != files.read(long).ok() {
        return path.clone();
    }
    short.to_string_lossy().into()
}

/// Innermost first.
fn macro_calls(source: &SourceLine) -> Vec<&SourceLine> {
    let steps = source.expansions();
    let calls = steps.filter(|step| matches!(step.kind, ExpansionKind::Macro(_)));
    calls.map(|step| &step.at).collect()
}

fn charge(line: &mut Line, site: &Site, caller: Option<String>) {
    let (text, tally) = (site.disassembly(), site.tally());
    if line.text.is_empty() {
        line.text.clone_from(&text);
    }
    line.own += tally;
    line.early = line.early.or(site.early);
    line.instructions.push(Placed {
        key: site.key,
        text,
        tally,
        caller,
    });
}

fn file(path: &str, mut lines: Lines, bytes: Option<Vec<u8>>) -> SourceFile {
    let ran: Vec<u32> = lines.keys().copied().collect();
    let source = ipu_asm::decode(bytes.as_deref().unwrap_or_default());
    for (number, text) in (1_u32..).zip(source.lines()) {
        let next = ran.partition_point(|&line| line < number.saturating_sub(CONTEXT));
        if ran
            .get(next)
            .is_some_and(|line| line.abs_diff(number) <= CONTEXT)
        {
            lines.entry(number).or_default().text = plain(text.trim_end());
        }
    }
    let numbered = |(number, line)| Line { number, ..line };
    SourceFile {
        path: plain(path),
        has_text: bytes.is_some(),
        lines: lines.into_iter().map(numbered).collect(),
    }
}
