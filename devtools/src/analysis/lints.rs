//! Hints that are true of any code in which they are found. A line that a macro or a repetition
//! makes several times gets a hint only if it holds for all of them.

use super::flow::{is_jump, is_nop};
use super::liveness::{self, Registers, reads, writes};
use super::{Analysis, cost};
use foldhash::{HashMap, HashSet};
use ipu_asm::{CodeItem, Diagnostic, Excerpt, Files, Half, SourceLine};
use ipu_isa::{AuxOp, Class, MainOp, Mode, Op, Register, accumulator_ops};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lint {
    Padding,
    SplitFetch,
    Pair,
    DeadWrite,
}

impl Lint {
    fn hint(self, half: &Half) -> Diagnostic {
        let (message, help) = match self {
            Self::Padding => (
                "padding: this `nop` is executed in a loop, and takes a slot each time".to_owned(),
                "make an instruction before it a bundle with `nop` or `fnop`, which pads at no cost",
            ),
            Self::SplitFetch => (
                "split-fetch: this branch of a loop leads to a bundle at 4 modulo 8, so it takes 2 slots".to_owned(),
                "align the target to 8 bytes; the extra slot is the assumption `branch-latency`",
            ),
            Self::Pair => (
                "pair: this instruction and the next could be one bundle".to_owned(),
                "`{ main ; aux }` has the same size and results, and saves a slot",
            ),
            Self::DeadWrite => {
                let written = half.instruction.written().filter(|it| it.first().is_writable());
                let names = Vec::from_iter(written.map(|group| group.to_string())).join(" and ");
                (
                    format!("dead-write: nothing reads what this writes to {names}"),
                    "every path overwrites it first",
                )
            }
        };
        Diagnostic::hint(message).help(help)
    }
}

struct Linter<'a> {
    analysis: &'a Analysis,
    live: Vec<Registers>,
    is_in_loop: Vec<bool>,
    /// Whether control can come to an item other than from the one before.
    is_target: Vec<bool>,
    /// The sections in which a branch to a register may lead anywhere.
    computed: HashSet<&'a str>,
}

fn lone(item: &CodeItem) -> Option<&Half> {
    item.halves().next().filter(|_| !item.is_bundle())
}

impl<'a> Linter<'a> {
    fn new(analysis: &'a Analysis) -> Self {
        let items = &analysis.items;
        let (mut is_in_loop, mut is_target) = (
            vec![false; items.len()],
            Vec::from_iter(items.iter().map(|it| it.is_entry)),
        );
        for it in &analysis.loops {
            analysis.flow.mark_cycle(it.items.clone(), &mut is_in_loop);
        }
        items
            .iter()
            .filter_map(|it| it.target)
            .for_each(|target| is_target[target] = true);
        let is_computed = |item: &&CodeItem| {
            let is_return = |half: &Half| half.instruction.register(0) == Some(Register::LR.into());
            item.main_op() == Some(MainOp::Br) && !item.halves().any(is_return)
        };
        Self {
            analysis,
            live: liveness::live_after(items, &analysis.flow),
            is_in_loop,
            is_target,
            computed: items
                .iter()
                .filter(is_computed)
                .map(|item| &*item.section)
                .collect(),
        }
    }

    fn is_padding(&self, index: usize) -> bool {
        let items = &self.analysis.items;
        let aligns =
            |next: &CodeItem| next.address.is_multiple_of(8) || next.main_op() == Some(MainOp::Rpt);
        lone(&items[index]).is_some_and(|half| is_nop(half.instruction))
            && self.is_in_loop[index]
            && items.get(index + 1).is_some_and(aligns)
    }

    fn splits_fetch(&self, index: usize) -> bool {
        let items = &self.analysis.items;
        let is_split = |target: usize| {
            self.is_in_loop[target]
                && items[target].keeps_alignment
                && cost::splits_fetch(&items[target])
        };
        is_jump(&items[index])
            && self.is_in_loop[index]
            && items[index].target.is_some_and(is_split)
    }

    fn starts_pair(&self, index: usize) -> bool {
        let (items, item) = (&self.analysis.items, &self.analysis.items[index]);
        let (Some(first), Some(second)) = (lone(item), items.get(index + 1).and_then(lone)) else {
            return false;
        };
        let (a, b) = (first.instruction, second.instruction);
        let suits = [a, b].iter().all(|&it| {
            it.form().can_co_issue() && it.form().class() != Class::System && !is_nop(it)
        });
        let are_apart = writes(a) & reads(b) == 0 && a.clash(b).is_none();
        // Each is a line of its own, unlike the two of an `ldconst`, and both are of one macro or file.
        let source = |index: Option<usize>| items.get(index?)?.halves().last()?.source.as_ref();
        let are_lines =
            (first.source.as_ref().zip(second.source.as_ref())).is_some_and(|(a, b)| {
                (&a.file, &a.expansion) == (&b.file, &b.expansion)
                    && source(index.checked_sub(1)) != Some(a)
                    && source(Some(index + 2)) != Some(b)
            });
        let would_split_fetch =
            self.is_target[index] && !(item.keeps_alignment && item.address.is_multiple_of(8));
        let stay_together = a.form().class() == Class::Plain
            && !item.is_last
            && !self.is_target[index + 1]
            && !self.computed.contains(&*item.section);
        a.form().lane() != b.form().lane()
            && suits
            && are_apart
            && are_lines
            && stay_together
            && !would_split_fetch
    }

    /// What uses the accumulators or the random generator may be there for that alone.
    fn is_dead_write(&self, index: usize, half: &Half) -> bool {
        use AuxOp::*;
        let (form, written) = (half.instruction.form(), writes(half.instruction));
        let has_state = matches!(
            form.op(),
            Op::Aux(accumulator_ops!() | F16Grand | F16Rmask | F32Grand | F32Rmask | Urand)
        );
        form.class() == Class::Plain
            && !has_state
            && half.instruction.work().stored == 0
            && written != 0
            && written & self.live[index] == 0
    }

    /// `follows_pair` says whether the item is the second of a pair.
    fn of(
        &self,
        index: usize,
        half: &Half,
        follows_pair: bool,
    ) -> impl Iterator<Item = Lint> + use<> {
        let is_worker = self.analysis.mode(index) == Some(Mode::Worker);
        let is_main = matches!(half.instruction.form().op(), Op::Main(_));
        let verdicts = [
            (Lint::Padding, is_worker && self.is_padding(index)),
            (
                Lint::SplitFetch,
                is_worker && is_main && self.splits_fetch(index),
            ),
            (
                Lint::Pair,
                is_worker && !follows_pair && self.starts_pair(index),
            ),
            (Lint::DeadWrite, self.is_dead_write(index, half)),
        ];
        verdicts
            .into_iter()
            .filter_map(|(lint, holds)| holds.then_some(lint))
    }
}

pub(super) fn find(analysis: &Analysis, files: &dyn Files) -> Vec<Diagnostic> {
    let (linter, mut follows_pair) = (Linter::new(analysis), false);
    let (mut copies, mut holds, mut firsts) = (
        HashMap::<_, usize>::default(),
        HashMap::<_, usize>::default(),
        Vec::new(),
    );
    for (index, item) in analysis.items.iter().enumerate() {
        let is_second = std::mem::take(&mut follows_pair);
        for half in item.halves() {
            let Some(source) = &half.source else { continue };
            let place = (&*source.file, source.line, half.instruction.form().lane());
            *copies.entry(place).or_default() += 1;
            for lint in linter
                .of(index, half, is_second)
                .filter(|_| analysis.flow.is_reached[index])
            {
                follows_pair |= lint == Lint::Pair;
                let count = holds.entry((lint, place)).or_default();
                firsts.extend((*count == 0).then_some((lint, place, half, source)));
                *count += 1;
            }
        }
    }
    let mut texts = HashMap::<&str, Vec<String>>::default();
    let mut quote = |source: &'_ SourceLine, file| {
        let read = || {
            SourceLine::read_file(file, files)
                .unwrap_or_default()
                .lines()
                .map(str::to_owned)
                .collect()
        };
        let text = texts
            .entry(file)
            .or_insert_with(read)
            .get(source.line.checked_sub(1)? as usize)?
            .trim_end();
        Some(Excerpt::new(
            file,
            source.line,
            text,
            text.len() - text.trim_start().len()..text.len(),
        ))
    };
    let sure = firsts
        .into_iter()
        .filter(|&(lint, place, ..)| holds[&(lint, place)] == copies[&place]);
    let hint = |(lint, (file, ..), half, source): (Lint, (_, _, _), _, _)| {
        Some(lint.hint(half).at(quote(source, file)?))
    };
    sure.filter_map(hint).collect()
}
