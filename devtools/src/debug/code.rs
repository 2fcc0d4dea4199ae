//! Finding places in the code: locations, the starts of lines, and loops.

use std::ops::Range;
use std::path::{Component, Path};

use ipu_asm::{Image, SourceLine};
use ipu_emulator::{Context, Status, Tile};
use ipu_isa::abi::{ENTRY_PREFIX, entry_symbol};
use ipu_isa::{Address, Csr, Instruction};

use super::shape::{Jump, issue_before, issue_start};
use super::{Location, SessionError};
use crate::error::nearest;
use crate::symbols;

/// The code of a tile.
#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub(super) image: &'a Image,
    pub(super) tile: &'a Tile,
}

/// The line that made the code at `pc`, and then the macro calls and includes that led to it.
pub fn lines_at(image: &Image, pc: Address) -> impl Iterator<Item = &SourceLine> {
    std::iter::successors(image.line_at(pc), |line| {
        Some(&line.expansion.as_deref()?.at)
    })
}

/// Every word of code, with each line that it comes from.
pub fn code_lines(image: &Image) -> impl Iterator<Item = (Address, &SourceLine)> {
    let code = image.segments().iter().filter(|it| it.is_code);
    let words = code.flat_map(|it| (it.range().start.0..it.range().end.0).step_by(4));
    (words.map(Address)).flat_map(|pc| lines_at(image, pc).map(move |line| (pc, line)))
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
        here: Address,
    ) -> Result<Vec<Address>, SessionError> {
        let address = match location {
            Location::Line(Some(file), line) => return self.line(file, *line),
            Location::Line(None, line) => {
                let file = self.image.line_at(here).ok_or(SessionError::NoSource)?;
                return self.line(&file.file, *line);
            }
            Location::Symbol(name, offset) => match (self.symbol(name), self.functions(name)) {
                (Err(_), functions) if *offset == 0 && !functions.is_empty() => {
                    return Ok(functions);
                }
                (symbol, _) => symbol? + *offset,
            },
            Location::Address(address) => *address,
        };
        let is_code = self.image.target().executable().contains(&address)
            && address.0.is_multiple_of(4)
            && (self.image.segments().iter())
                .all(|it| it.is_code || !it.range().contains(&address))
            && issue_start(self.tile, address) == address;
        match is_code {
            true => Ok(vec![address]),
            false => Err(SessionError::NotCode(address)),
        }
    }

    /// The C++ functions of this name.
    fn functions(self, name: &str) -> Vec<Address> {
        let named = (self.image.symbols().iter()).filter(|it| symbols::is_named(&it.name, name));
        let in_code = |address: &Address| {
            (self.image.segments().iter()).any(|it| it.is_code && it.range().contains(address))
        };
        named.map(|it| it.address).filter(in_code).collect()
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

    /// Where the code of a line starts, in each expansion of the macro that it may be in.
    fn line(self, file: &str, line: u32) -> Result<Vec<Address>, SessionError> {
        let wanted = steps(file);
        let fit = |origin: &SourceLine| overlap(&steps(&origin.file), &wanted);
        let best = (code_lines(self.image)
            .filter_map(|(_, origin)| fit(origin))
            .max())
        .ok_or_else(|| SessionError::NoFile(file.to_owned()))?;
        let in_file = || code_lines(self.image).filter(|(_, origin)| fit(origin) == Some(best));
        let numbers = in_file().map(|(_, origin)| origin.line);
        let number = numbers.filter(|&number| number >= line).min();
        let number = number.ok_or_else(|| SessionError::NoLine {
            file: file.to_owned(),
            line,
        })?;
        let mut starts: Vec<_> = in_file()
            .filter(|&(address, origin)| origin.line == number && !self.continues(address, origin))
            .map(|(address, _)| issue_start(self.tile, address))
            .collect();
        starts.dedup();
        Ok(starts)
    }

    /// Whether the issue before the one that holds `address` comes from this line too.
    fn continues(self, address: Address, origin: &SourceLine) -> bool {
        let start = issue_start(self.tile, address);
        let words = (issue_before(self.tile, start).0..start.0).step_by(4);
        let mut lines = words.flat_map(|word| lines_at(self.image, Address(word)));
        lines.any(|line| line == origin)
    }

    /// `None` if the instruction has no line.
    pub(super) fn starts_line(self, pc: Address) -> Option<bool> {
        let line = self.image.line_at(pc)?;
        Some(self.image.line_at(issue_before(self.tile, pc)) != Some(line))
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
    fn function_around(self, pc: Address) -> Option<Range<Address>> {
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
