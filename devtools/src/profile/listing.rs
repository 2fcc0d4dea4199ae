//! The cycles of instructions, gathered on the source lines that made them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ipu_asm::{CodeItem, ExpansionKind, Files, Image, SourceLine};
use ipu_isa::{Address, Register};

use super::Tally;
use super::functions::Functions;
use super::sites::{Key, Site};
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
    /// As [`Expansion::call`].
    pub(super) call: Option<String>,
    /// Its place among the profile's functions.
    pub(super) function: usize,
    /// Where it branches to or calls.
    pub(super) target: Option<Address>,
}

/// What a line of a macro became at one call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expansion {
    /// The instruction or bundle that ran.
    pub text: String,
    /// The macro and the line of its call, and then those of the outermost call if that is another.
    /// A line of an `.irp` outside any macro has none.
    pub call: Option<String>,
    /// Its cycles.
    pub tally: Tally,
}

impl Line {
    /// What really ran, with the costliest first. A line that is in no macro or `.irp` has none.
    pub fn expansions(&self) -> Vec<Expansion> {
        let code = self.text.split("//").next().unwrap_or_default();
        let is_expanded =
            |it: &&Placed| it.call.is_some() || code.contains('\\') && !code.contains('"');
        let mut tallies = BTreeMap::<_, Tally>::new();
        for it in self.instructions.iter().filter(is_expanded) {
            *tallies.entry((&it.call, &it.text)).or_default() += it.tally;
        }
        let mut all = Vec::from_iter(tallies.into_iter().map(|((call, text), tally)| Expansion {
            text: text.clone(),
            call: call.clone(),
            tally,
        }));
        all.sort_by_key(|it| Reverse(it.tally.cycles()));
        all
    }

    /// Whether any cycle was spent on it or in a macro that it calls.
    pub(crate) fn ran(&self) -> bool {
        self.own != Tally::default() || self.called != Tally::default()
    }
}

type Lines = BTreeMap<u32, Line>;

pub(super) fn list(
    sites: &[&Site],
    functions: &Functions,
    items: &[CodeItem],
    image: &Image,
    files: &dyn Files,
) -> Vec<SourceFile> {
    let mut sources = BTreeMap::<Arc<str>, Lines>::new();
    let mut names = BTreeMap::new();
    let mut name = |at: &SourceLine| {
        let name = names.entry(at.file.clone());
        Arc::clone(name.or_insert_with(|| shortest(&at.file, files)))
    };
    let mut unplaced = Lines::new();
    for site in sites {
        let item = items.binary_search_by_key(&site.key.pc.0, |item| item.address);
        let target = item.ok().and_then(|item| items[item].target);
        let placed = |call| Placed {
            key: site.key,
            text: site.disassembly(),
            tally: site.tally(),
            call,
            function: functions.places[&site.key],
            target: target.map(|target| Address(items[target].address)),
        };
        let Some(source) = image.line_at(site.key.caller.unwrap_or(site.key.pc)) else {
            let number = unplaced.len() as u32 + 1;
            charge(unplaced.entry(number).or_default(), site, placed(None));
            continue;
        };
        let calls = macro_calls(source);
        let lines = sources.entry(name(source)).or_default();
        charge(
            lines.entry(source.line).or_default(),
            site,
            placed(describe(&calls)),
        );
        let mut calls = Vec::from_iter(calls.into_iter().map(|call| call.1));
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

/// The name of each macro and the line that calls it, innermost first.
fn macro_calls(source: &SourceLine) -> Vec<(&str, &SourceLine)> {
    let calls = source.expansions().filter_map(|step| match &step.kind {
        ExpansionKind::Macro(name) => Some((&**name, &step.at)),
        _ => None,
    });
    calls.collect()
}

fn describe(calls: &[(&str, &SourceLine)]) -> Option<String> {
    let call = |(name, at): &(&str, &SourceLine)| {
        let file = Path::new(&*at.file).file_name().unwrap_or_default();
        plain(&format!("{name} at {}:{}", file.display(), at.line))
    };
    match calls {
        [] => None,
        [only] => Some(call(only)),
        [inner, .., outer] => Some(format!("{}, from {}", call(inner), call(outer))),
    }
}

fn charge(line: &mut Line, site: &Site, placed: Placed) {
    if line.text.is_empty() {
        line.text.clone_from(&placed.text);
    }
    line.own += placed.tally;
    line.early = line.early.or(site.early);
    line.instructions.push(placed);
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
