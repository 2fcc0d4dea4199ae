//! Stepping by the user's lines, through calls and inlined calls.
//!
//! Each answer is the inline depth of the frame that the stop shows. Where a line starts with an
//! inlined call, a step stops on that line, and the next one enters the call without an issue.

use std::cmp::Ordering;
use std::collections::HashMap;

use ipu_isa::Address;

use super::Direction;
use super::code::Code;
use super::shape::issue_before;
use super::sites::{Level, is_compiled, is_in_entry, is_in_prologue, levels_at, shared};
use super::stepper::Origin;

/// How many issues without a line may lie within the code of one line.
const LONGEST_GAP: usize = 64;

impl Code<'_> {
    /// The levels at which a step can stop at an instruction.
    fn stopping_levels(self, pc: Address) -> Vec<Level> {
        match is_in_prologue(self.image, pc) {
            true => Vec::new(),
            false => levels_at(self.image, pc),
        }
    }

    /// The issues before `pc` in memory, nearest first, back to a prologue.
    fn issues_before(self, pc: Address) -> impl Iterator<Item = Address> {
        let section = self.image.section_around(pc).map(|it| it.0);
        let issues = std::iter::successors(Some(pc), move |&it| Some(issue_before(self.tile, it)));
        issues.skip(1).take_while(move |it| {
            section.as_ref().is_some_and(|section| section.contains(it))
                && !is_in_prologue(self.image, *it)
        })
    }

    /// The levels of the nearest issue before `pc` that has any.
    fn levels_before(self, pc: Address) -> Vec<Level> {
        let issues = self.issues_before(pc).take(LONGEST_GAP);
        let mut levels = issues.map(|it| levels_at(self.image, it));
        levels.find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// The inline depth of the outermost line that starts at `pc`, or 0 if none does.
    pub(super) fn outermost_new_frame(self, pc: Address) -> usize {
        let here = levels_at(self.image, pc);
        let old = shared(&here, &self.levels_before(pc));
        here.get(old).map_or(0, |level| level.inline_depth)
    }

    /// Whether an instruction is hand-written and has no line of the user's.
    fn is_bare(self, pc: Address) -> bool {
        levels_at(self.image, pc).is_empty() && !is_compiled(self.image, pc)
    }
}

/// A step to another line.
#[derive(Debug)]
pub(super) struct LineStep {
    enters_calls: bool,
    /// The line that is being left, with the inlined calls that lead to it.
    from: Vec<Level>,
    /// Where that stretch of the line starts. To come there again is to begin a pass of a loop.
    start: Option<Address>,
    /// A step from code without lines also ends at such code.
    is_from_bare_code: bool,
    is_waiting: bool,
    known: HashMap<Address, Vec<Level>>,
}

impl LineStep {
    pub(super) fn new(
        code: Code,
        origin: &Origin,
        direction: Direction,
        enters_calls: bool,
        is_waiting: bool,
    ) -> Self {
        let (image, pc) = (code.image, code.tile.pc(origin.context));
        let mut from = levels_at(image, pc);
        from.retain(|level| level.inline_depth >= origin.hidden_inlines);
        if is_waiting || is_in_prologue(image, pc) {
            from.clear();
        }
        let is_before_compute =
            (from.is_empty() && is_in_entry(image, pc) && !is_waiting) || code.precedes_compute(pc);
        let is_same = |&it: &Address| levels_at(image, it).starts_with(&from);
        let start = || code.issues_before(pc).take_while(is_same).last();
        Self {
            enters_calls: enters_calls || (direction == Direction::Forward && is_before_compute),
            start: (!from.is_empty()).then(|| start().unwrap_or(pc)),
            from,
            is_from_bare_code: code.is_bare(pc) && origin.frame.inner_calls == 0,
            is_waiting,
            known: HashMap::new(),
        }
    }

    pub(super) fn ends_in_place(
        &self,
        pc: Address,
        direction: Direction,
        code: Code,
    ) -> Option<usize> {
        let (here, shown) = (code.stopping_levels(pc), self.from.len());
        let level = match direction {
            _ if self.is_waiting => return None,
            Direction::Forward if self.enters_calls => shown,
            Direction::Backward if shared(&here, &code.levels_before(pc)) + 1 < shown => shown - 2,
            _ => return None,
        };
        Some(here.get(level)?.inline_depth)
    }

    /// `nesting` compares the open calls at the issue with those at the line that is being left.
    pub(super) fn forward(&mut self, pc: Address, nesting: Ordering, code: Code) -> Option<usize> {
        if nesting.is_gt() && !self.enters_calls {
            return None;
        }
        if nesting.is_lt() {
            // The step goes on through the rest of the line that made the call.
            self.from = levels_at(code.image, issue_before(code.tile, pc));
            self.start = None;
        }
        let here = (self.known.entry(pc)).or_insert_with(|| code.stopping_levels(pc));
        let Some(outermost) = here.first() else {
            return (self.is_from_bare_code && code.is_bare(pc)).then_some(0);
        };
        if nesting.is_gt() || self.from.is_empty() {
            return Some(outermost.inline_depth);
        }
        let same = shared(here, &self.from);
        match (here.get(same), self.from.get(same)) {
            (_, None) if self.start == Some(pc) => Some(here[same - 1].inline_depth),
            (Some(new), Some(old)) if new.function == old.function => Some(new.inline_depth),
            (Some(call), _) if self.enters_calls => Some(call.inline_depth),
            // A tail call.
            _ if same == 0 => None,
            _ => {
                self.from.truncate(same);
                None
            }
        }
    }

    /// Going back, a step ends at the first instruction of a line.
    pub(super) fn backward(&mut self, pc: Address, nesting: Ordering, code: Code) -> Option<usize> {
        if nesting.is_gt() && !self.enters_calls {
            return None;
        }
        let here = (self.known.entry(pc)).or_insert_with(|| code.stopping_levels(pc));
        if here.is_empty() {
            return (self.is_from_bare_code && code.is_bare(pc)).then_some(0);
        }
        if nesting.is_lt() || self.enters_calls || self.from.is_empty() {
            self.from.clone_from(here);
        }
        let same = shared(here, &self.from);
        let shown = match (here.get(same), self.from.get(same)) {
            (Some(new), Some(old)) if new.function == old.function => same + 1,
            _ => same.max(1),
        };
        self.from = here[..shown].to_vec();
        let starts_line = shared(here, &code.levels_before(pc)) < shown;
        starts_line.then(|| here[shown - 1].inline_depth)
    }
}

/// An inlined call that is to be left.
#[derive(Debug)]
pub(super) struct Inlined {
    /// The lines that lead to it. There is at least one.
    callers: Vec<Level>,
    function: String,
}

impl Inlined {
    /// `None` unless the frame at this depth is inlined into a function of the user's.
    pub(super) fn new(mut levels: Vec<Level>, inline_depth: usize) -> Option<Self> {
        levels.retain(|level| level.inline_depth >= inline_depth);
        let function = levels.pop()?.function;
        (!levels.is_empty()).then_some(Self {
            callers: levels,
            function,
        })
    }

    fn holds(&self, levels: &[Level]) -> bool {
        let own = levels.get(self.callers.len());
        levels.starts_with(&self.callers) && own.is_some_and(|it| it.function == self.function)
    }

    /// The inline depth of the caller, if the call starts at `pc`.
    pub(super) fn entry_at(&self, pc: Address, code: Code) -> Option<usize> {
        let here = levels_at(code.image, pc);
        (self.holds(&here) && !self.holds(&code.levels_before(pc)))
            .then(|| here[self.callers.len() - 1].inline_depth)
    }

    pub(super) fn is_left_at(
        &self,
        pc: Address,
        direction: Direction,
        code: Code,
    ) -> Option<usize> {
        let here = levels_at(code.image, pc);
        if self.holds(&here) {
            return (self.entry_at(pc, code)).filter(|_| direction == Direction::Backward);
        }
        let level = shared(&here, &self.callers).min(self.callers.len() - 1);
        Some(here.get(level).or(here.last())?.inline_depth)
    }
}
