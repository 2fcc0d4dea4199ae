//! Finding places in the code: locations, the starts of lines, and loops.

use std::ops::Range;
use std::path::{Component, Path};

use ipu_asm::{Image, SourceLine};
use ipu_emulator::{Context, Status, Tile};
use ipu_isa::abi::{ENTRY_PREFIX, entry_symbol};
use ipu_isa::{Address, Csr, Instruction};

use super::passes::Spot;
use super::shape::{Jump, issue_before, issue_start};
use super::sites::{is_compiled, sites_at};
use super::{Location, SessionError};
use crate::error::nearest;
use crate::symbols;

/// The code of a tile.
#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub(super) image: &'a Image,
    pub(super) tile: &'a Tile,
}

/// The line that made the code at `pc`, and then the inlined calls, macro calls and includes that
/// led to it.
pub fn lines_at(image: &Image, pc: Address) -> impl Iterator<Item = SourceLine> {
    sites_at(image, pc).into_iter().filter_map(|site| site.line)
}

fn code_words(image: &Image) -> impl Iterator<Item = Address> {
    let code = image.segments().iter().filter(|it| it.is_code);
    let words = code.flat_map(|it| (it.range().start.0..it.range().end.0).step_by(4));
    words.map(Address)
}

/// Every word of code, with each line that it comes from.
pub fn code_lines(image: &Image) -> impl Iterator<Item = (Address, SourceLine)> {
    code_words(image).flat_map(|pc| lines_at(image, pc).map(move |line| (pc, line)))
}

/// The steps of a path, without `.` and `directory/..`: one header has many spellings.
fn steps(path: &str) -> Vec<Component<'_>> {
    let mut steps = Vec::new();
    for step in Path::new(path).components() {
        match (step, steps.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    steps
}

/// How many last steps two paths share, if one is the end of the other. Equal paths fit best.
fn overlap(first: &[Component], second: &[Component]) -> Option<usize> {
    if first == second {
        return Some(usize::MAX);
    }
    let pairs = first.iter().rev().zip(second.iter().rev());
    let shared = pairs
        .take_while(|(a, b)| **a != Component::ParentDir && **b != Component::ParentDir)
        .try_fold(0, |count, (a, b)| (a == b).then_some(count + 1));
    shared.filter(|&count| count != 0)
}

impl Code<'_> {
    /// A bare line is one of the file that holds `here`.
    pub(super) fn resolve(
        self,
        location: &Location,
        here: Option<&SourceLine>,
    ) -> Result<Vec<Spot>, SessionError> {
        let mut spots = match location {
            Location::Line(Some(file), line) => self.line(file, *line)?,
            Location::Line(None, line) => {
                self.line(&here.ok_or(SessionError::NoSource)?.file, *line)?
            }
            Location::Symbol(name, 0) => self.named(name)?,
            Location::Symbol(name, offset) => vec![self.instruction(self.symbol(name)? + *offset)?],
            Location::Address(address) => vec![self.instruction(*address)?],
        };
        spots.sort();
        spots.dedup_by_key(|spot| spot.address);
        Ok(spots)
    }

    fn instruction(self, address: Address) -> Result<Spot, SessionError> {
        let is_code = self.image.target().executable().contains(&address)
            && address.0.is_multiple_of(4)
            && (self.image.segments().iter())
                .all(|it| it.is_code || !it.range().contains(&address))
            && issue_start(self.tile, address) == address;
        match is_code {
            true => Ok(address.into()),
            false => Err(SessionError::NotCode(address)),
        }
    }

    /// A label of assembly or a vertex class, or else the C++ functions of this name.
    fn named(self, name: &str) -> Result<Vec<Spot>, SessionError> {
        let label = self.symbol(name);
        if let Ok(address) = label
            && (self.image.symbol(name).is_none() || !is_compiled(self.image, address))
        {
            return Ok(vec![self.instruction(address)?]);
        }
        let symbols = self.image.symbols().iter();
        let named = symbols.filter(|it| it.name == name || symbols::is_named(&it.name, name));
        let starts = named.filter_map(|it| self.instruction(it.address).ok());
        let mut spots = Vec::from_iter(starts.map(|it| self.after_prologue(it.address)));
        let is_inlined = |pc: &Address| {
            let mut frames = self.image.frames_at(*pc).into_iter();
            frames.any(|it| it.is_inlined && symbols::is_called(&it.function, name))
        };
        let inlined = code_words(self.image).filter(is_inlined);
        spots.extend(self.passes(inlined, |it| symbols::is_called(&it.function, name)));
        match spots.is_empty() {
            true => Ok(vec![self.instruction(label?)?]),
            false => Ok(spots),
        }
    }

    /// Whether `pc` is in a compiled entry that has its `compute` still to call.
    pub(super) fn precedes_compute(self, pc: Address) -> bool {
        let entry = (self.image.symbol_at(pc)).filter(|it| it.name.starts_with(ENTRY_PREFIX));
        let end = entry.map_or(pc, |it| it.address + it.size);
        let word = |at| {
            Some(u32::from_le_bytes(
                *self.tile.read(at, 4).ok()?.first_chunk()?,
            ))
        };
        let instructions = (pc.0..end.0)
            .step_by(4)
            .filter_map(|at| Instruction::decode(word(Address(at))?));
        let calls = instructions.filter(|it| it.form().mnemonic() == "call");
        // The operand of `call` counts words.
        let mut callees = calls.filter_map(|it| {
            self.image
                .symbol_at(Address(it.values().last()? as u32 * 4))
        });
        callees
            .next()
            .is_some_and(|it| symbols::is_named(&it.name, "compute"))
    }

    fn symbol(self, name: &str) -> Result<Address, SessionError> {
        let found = (self.image.symbol(name)).or_else(|| self.image.symbol(&entry_symbol(name)));
        let labels = self.image.symbols().iter().filter(|it| !it.is_absolute);
        let names = labels.map(|it| it.name.strip_prefix(ENTRY_PREFIX).unwrap_or(&it.name));
        let missing = || SessionError::NoSymbol {
            name: name.to_owned(),
            nearest: nearest(name, names).map(|near| match self.image.symbol(near) {
                None if self.image.symbol(&entry_symbol(near)).is_none() => {
                    format!("{ENTRY_PREFIX}{near}")
                }
                _ => near.to_owned(),
            }),
        };
        found.map(|symbol| symbol.address).ok_or_else(missing)
    }

    /// Where the code of a line starts, in each expansion of the macro that it may be in, or in each
    /// copy that a compiler has made.
    fn line(self, file: &str, line: u32) -> Result<Vec<Spot>, SessionError> {
        let wanted = steps(file);
        let fit = |origin: &SourceLine| overlap(&steps(&origin.file), &wanted);
        let mut in_file = Vec::from_iter(code_lines(self.image));
        let best = in_file.iter().filter_map(|(_, origin)| fit(origin)).max();
        let best = best.ok_or_else(|| SessionError::NoFile(file.to_owned()))?;
        in_file.retain(|(_, origin)| origin.line >= line && fit(origin) == Some(best));
        in_file.sort_by_key(|(address, origin)| (origin.line, *address));
        in_file.dedup();
        for code in in_file.chunk_by(|a, b| a.1.line == b.1.line) {
            let number = code[0].1.line;
            let is_sought = |it: &SourceLine| it.line == number && fit(it) == Some(best);
            let (compiled, written): (Vec<_>, Vec<_>) =
                code.iter().partition(|it| is_compiled(self.image, it.0));
            let words = compiled.iter().map(|it| it.0);
            let mut spots = self.passes(words, |level| is_sought(&level.line));
            let starts = written.iter().filter(|it| !self.continues(it.0, &it.1));
            spots.extend(starts.map(|it| Spot::from(issue_start(self.tile, it.0))));
            if !spots.is_empty() {
                return Ok(spots);
            }
        }
        Err(SessionError::NoLine {
            file: file.to_owned(),
            line,
        })
    }

    /// Whether the issue before the one that holds `address` comes from this line too.
    fn continues(self, address: Address, origin: &SourceLine) -> bool {
        let start = issue_start(self.tile, address);
        let words = (issue_before(self.tile, start).0..start.0).step_by(4);
        let mut lines = words.flat_map(|word| lines_at(self.image, Address(word)));
        lines.any(|line| line == *origin)
    }

    /// The innermost loop around a context's next instruction: an `rpt` body, or the code from the
    /// target of a backward branch to the last branch there.
    pub(super) fn loop_around(self, context: Context) -> Option<Range<Address>> {
        let (tile, pc) = (self.tile, self.tile.pc(context));
        match tile.status(context) {
            Status::Idle => return None,
            Status::Repeating => {
                let bound = |csr| tile.csr(context, csr).map(Address);
                return Some(bound(Csr::RepeatFirst)?..bound(Csr::RepeatEnd)?);
            }
            _ => {}
        }
        let function = self.function_around(pc)?;
        let words = (pc.0..function.end.0).step_by(4).map(Address);
        let mut branches = words.filter_map(|address| match Jump::at(tile, address) {
            Jump::Always(target) | Jump::Sometimes(target) => {
                ((function.start..=pc).contains(&target)).then_some((target, address))
            }
            _ => None,
        });
        let (head, first) = branches.next()?;
        let last = branches.rfind(|branch| branch.0 == head);
        Some(head..last.map_or(first, |branch| branch.1) + 4)
    }

    /// The code between two symbols that are global or have a size.
    pub(super) fn function_around(self, pc: Address) -> Option<Range<Address>> {
        let mut ranges = self.image.segments().iter().map(|segment| segment.range());
        let mut range = ranges.find(|range| range.contains(&pc))?;
        for symbol in self.image.symbols() {
            match symbol.address {
                _ if symbol.is_absolute || !(symbol.is_global || symbol.size != 0) => {}
                address if address <= pc => range.start = range.start.max(address),
                address => range.end = range.end.min(address),
            }
        }
        Some(range)
    }
}
