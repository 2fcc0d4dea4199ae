//! Where each pass through a C++ line or an inlined function begins.
//!
//! An optimiser scatters the instructions of a line, copies them, and moves some out of their loop.
//! A line table marks none of this, so a copy is known by the return of its first operation.

use std::ops::Range;

use ipu_asm::SourceLine;
use ipu_isa::{Address, Instruction};

use super::code::Code;
use super::shape::{Jump, issue_start, repeated_body, word_at};
use super::sites::{Level, is_in_prologue, levels_at};

/// A place for a breakpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spot {
    pub(super) address: Address,
    /// That of the frame which a stop there shows.
    pub(super) inline_depth: usize,
}

impl From<Address> for Spot {
    fn from(address: Address) -> Self {
        Self {
            address,
            inline_depth: 0,
        }
    }
}

/// One instruction of what is sought.
struct Part {
    spot: Spot,
    /// What its copies have in common: a line, a column and a kind of instruction.
    operation: (u32, u32, &'static str),
}

/// The code that one function, or one inlined call of it, has for what is sought.
struct Instance {
    function: Range<Address>,
    callers: Vec<(SourceLine, u32)>,
    parts: Vec<Part>,
}

impl Code<'_> {
    /// Where passes begin through the levels that `is_sought` picks among these words.
    pub(super) fn passes(
        self,
        words: impl Iterator<Item = Address>,
        is_sought: impl Fn(&Level) -> bool,
    ) -> Vec<Spot> {
        let mut instances: Vec<Instance> = Vec::new();
        for word in words {
            let levels = levels_at(self.image, word);
            for (index, level) in levels.iter().enumerate().filter(|it| is_sought(it.1)) {
                let callers = levels[..index].iter();
                let callers = Vec::from_iter(callers.map(|it| (it.line.clone(), it.line.column)));
                let part = self.part(word, level);
                let is_it =
                    |it: &&mut Instance| it.function.contains(&word) && it.callers == callers;
                match instances.iter_mut().rfind(is_it) {
                    Some(instance) => instance.parts.push(part),
                    None => instances.push(Instance {
                        function: self.function_around(word).unwrap_or(word..word + 4),
                        callers,
                        parts: vec![part],
                    }),
                }
            }
        }
        Vec::from_iter(instances.iter().flat_map(|it| self.beginnings(it)))
    }

    /// A breakpoint on a compiled function, or in its prologue, stops where its arguments are in place.
    pub(super) fn after_prologue(self, address: Address) -> Spot {
        let address = (self.image.prologue_end(address)).map_or(address, |end| end.max(address));
        let levels = levels_at(self.image, address);
        Spot {
            address,
            inline_depth: levels.first().map_or(0, |level| level.inline_depth),
        }
    }

    fn part(self, word: Address, level: &Level) -> Part {
        let instruction = word_at(self.tile, word).and_then(Instruction::decode_as_hardware);
        let mnemonic = instruction.map_or("", |it| it.form().mnemonic());
        // The copies of a loop differ in the width and the addressing of their loads and stores.
        let transfer = ["ld", "st"].into_iter().find(|it| mnemonic.starts_with(it));
        let SourceLine { line, column, .. } = level.line;
        Part {
            spot: Spot {
                address: issue_start(self.tile, word),
                inline_depth: level.inline_depth,
            },
            operation: (line, column, transfer.unwrap_or(mnemonic)),
        }
    }

    /// The loops that repeat an instance. A loop that is its own lies within one pass.
    fn loops_around(self, instance: &Instance) -> Vec<Range<Address>> {
        let Range { start, end } = instance.function;
        let is_own = |at: &Address| instance.parts.iter().any(|it| it.spot.address == *at);
        let words = (start.0..end.0).step_by(4).map(Address);
        let loops = words.filter_map(|at| match Jump::at(self.tile, at) {
            Jump::Always(head) | Jump::Sometimes(head) if (start..=at).contains(&head) => {
                Some((at, head..at + 4))
            }
            _ => Some((at, repeated_body(self.tile, at)?)),
        });
        Vec::from_iter(loops.filter(|it| !is_own(&it.0)).map(|it| it.1))
    }

    fn beginnings(self, instance: &Instance) -> Vec<Spot> {
        let (parts, loops) = (&instance.parts, self.loops_around(instance));
        if (parts.iter()).all(|it| is_in_prologue(self.image, it.spot.address)) {
            return vec![self.after_prologue(parts[0].spot.address)];
        }
        let around = |part: &Part| {
            let address = part.spot.address;
            loops.iter().filter(move |it| it.contains(&address))
        };
        let nesting = Vec::from_iter(parts.iter().map(|part| around(part).count()));
        let mut spots = Vec::new();
        let (mut first, mut previous): (Option<&Part>, Option<&Part>) = (None, None);
        for (index, part) in parts.iter().enumerate() {
            if is_in_prologue(self.image, part.spot.address) {
                continue;
            }
            let before = previous.replace(part);
            let entered = around(part)
                .filter(|body| before.is_none_or(|it| !body.contains(&it.spot.address)))
                .max_by_key(|body| body.start);
            if let Some(body) = entered {
                let inside = || parts.iter().filter(|it| body.contains(&it.spot.address));
                first = first.filter(|first| inside().any(|it| it.operation == first.operation));
            }
            let begins = match first {
                Some(first) => {
                    let goes_on = before.is_some_and(|it| {
                        it.operation == part.operation
                            && part.spot.address.0 - it.spot.address.0 <= 8
                    });
                    part.operation == first.operation && (entered.is_some() || !goes_on)
                }
                // What has been moved out of a loop is not done again in it.
                None => {
                    let later = parts.iter().zip(&nesting).skip(index);
                    let mut deeper = later.filter(|it| *it.1 > nesting[index]).peekable();
                    deeper.peek().is_none() || deeper.any(|it| it.0.operation == part.operation)
                }
            };
            if begins {
                first = Some(part);
                spots.push(part.spot);
            }
        }
        spots
    }
}
