//! What has gone wrong between the tiles of a case, in terms of its source lines.

use std::fmt;

use ipu_asm::{Diagnostic, Files, Image, SourceLine};
use ipu_emulator::{Gravity, Spot};
use ipu_host::Backtrace;
use ipu_isa::Cycles;

/// A mistake in an exchange or at a barrier. Its cycles count from the entry's first issue.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mishap {
    /// What the chip has found.
    pub found: ipu_emulator::Mishap,
    /// The line of the instruction at which it shows.
    pub line: Option<SourceLine>,
    /// That of the other tile's instruction.
    pub other_line: Option<SourceLine>,
    /// How often the same instructions of the same tiles have made it.
    pub count: u64,
}

impl Mishap {
    pub(crate) fn since(origin: Cycles, mut found: ipu_emulator::Mishap, image: &Image) -> Self {
        for spot in found.other.iter_mut().chain([&mut found.at]) {
            spot.cycle = spot.cycle - origin;
        }
        let line = |spot: Spot| Backtrace::new(image, spot.pc, None).line().cloned();
        Self {
            line: line(found.at),
            other_line: found.other.and_then(line),
            found,
            count: 1,
        }
    }

    /// Its short name, such as `lost-word`.
    pub fn kind(&self) -> &'static str {
        self.found.kind.name()
    }

    /// Whether it fails the run.
    pub fn is_error(&self) -> bool {
        self.found.kind.gravity() != Gravity::Warning
    }

    /// Whether the same instructions of the same tiles have made both.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let place = |spot: Spot| (spot.site, spot.pc);
        let key = |it: &Self| (it.kind(), place(it.found.at), it.found.other.map(place));
        key(self) == key(other)
    }

    /// The whole story, which quotes the source lines that `files` can supply.
    pub fn diagnostic(&self, files: &dyn Files) -> Diagnostic {
        let mut diagnostic = match self.is_error() {
            true => Diagnostic::error(self.to_string()),
            false => Diagnostic::warning(self.to_string()),
        };
        let sides = [
            (Some(self.found.at), &self.line),
            (self.found.other, &self.other_line),
        ];
        for (side, (spot, line)) in sides.into_iter().enumerate() {
            let Some(Spot { site, pc, .. }) = spot else {
                continue;
            };
            match line.as_ref().and_then(|line| line.quote(files)) {
                Some(quote) if side == 0 => diagnostic.at = Some(quote),
                Some(quote) => {
                    diagnostic = diagnostic.note(format!("{site}'s part is here"), Some(quote));
                }
                None => {
                    let line = line.as_ref().map_or(String::new(), |it| format!(" ({it})"));
                    diagnostic = diagnostic.note(format!("{site}'s part is at {pc}{line}"), None);
                }
            }
            for step in line.iter().flat_map(SourceLine::expansions) {
                diagnostic = diagnostic.note(step.to_string(), None);
            }
        }
        if self.count > 1 {
            diagnostic = diagnostic.note(format!("this happened {} times", self.count), None);
        }
        diagnostic.help(self.found.cure())
    }
}

impl fmt::Display for Mishap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), self.found.explanation())
    }
}
