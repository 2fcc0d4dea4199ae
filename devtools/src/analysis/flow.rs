//! Where control can go from each item, and which kind of context runs it.

use ipu_asm::CodeItem;
use ipu_isa::{Instruction, MainOp, Mode, spellings};
use std::ops::Range;
use std::sync::LazyLock;

pub(crate) fn is_nop(instruction: Instruction) -> bool {
    static NOPS: LazyLock<[Option<Instruction>; 2]> =
        LazyLock::new(|| ["nop", "fnop"].map(|name| spellings(name)[0].instruction(&[]).ok()));
    NOPS.contains(&Some(instruction))
}

/// Whether the next item can follow it, perhaps after a call.
pub(super) fn falls_through(item: &CodeItem) -> bool {
    use MainOp::*;
    let ends = matches!(
        item.main_op(),
        Some(Br | Bri | Exitneg | Exitnz | Exitpos | Exitz)
    );
    !ends && !item.is_last && item.halves().next().is_some()
}

/// Whether it is a branch, other than a call, to a fixed address.
pub(super) fn is_jump(item: &CodeItem) -> bool {
    use MainOp::*;
    matches!(
        item.main_op(),
        Some(Bri | Brneg | Brnz | Brnzdec | Brpos | Brz)
    )
}

/// The bundles that an `rpt` repeats, if they are all there.
pub(super) fn repeated(items: &[CodeItem], index: usize) -> Option<Range<usize>> {
    let main = items[index]
        .main
        .as_ref()
        .filter(|_| items[index].main_op() == Some(MainOp::Rpt))?;
    let body = index + 1..index + 2 + main.instruction.values().last()? as usize;
    let is_whole = items.get(body.clone())?.iter().all(CodeItem::is_bundle)
        && !items[index..body.end - 1].iter().any(|it| it.is_last);
    is_whole.then_some(body)
}

#[derive(Clone, Debug)]
pub(super) struct Flow {
    /// The items that can come next, not counting what is called.
    pub(super) successors: Vec<Vec<usize>>,
    pub(super) predecessors: Vec<Vec<usize>>,
    /// Whether code that is not among its successors can come next.
    pub(super) escapes: Vec<bool>,
    pub(super) modes: Vec<Option<Mode>>,
    /// Whether an entry leads to it.
    pub(super) is_reached: Vec<bool>,
}

impl Flow {
    pub(super) fn new(items: &[CodeItem]) -> Self {
        let (mut successors, mut escapes) = (vec![Vec::new(); items.len()], Vec::new());
        for (index, item) in items.iter().enumerate() {
            successors[index].extend(falls_through(item).then_some(index + 1));
            successors[index].extend(item.target.filter(|_| is_jump(item)));
            let body = repeated(items, index);
            let leaves = match (item.main_op(), &body) {
                (Some(MainOp::Rpt), Some(body)) => items[body.end - 1].is_last,
                (Some(MainOp::Rpt | MainOp::Call | MainOp::Trap), _) => true,
                _ => is_jump(item) && item.target.is_none(),
            };
            escapes.push(leaves || !falls_through(item) && item.main_op() != Some(MainOp::Bri));
            if let Some(body) = body {
                successors[index].extend((!leaves).then_some(body.end));
                successors[body.end - 1].push(body.start);
            }
        }
        let mut predecessors = vec![Vec::new(); items.len()];
        for (index, next) in successors.iter().enumerate() {
            next.iter().for_each(|&next| predecessors[next].push(index));
        }

        let onward = |index: usize| successors[index].iter().copied().chain(items[index].target);
        let is_reached = spread(items, |item| item.is_entry, onward);
        let [not_workers, not_supervisors] = [Mode::Worker, Mode::Supervisor].map(|mode| {
            let excludes = |item: &CodeItem| {
                item.halves()
                    .any(|half| !half.instruction.form().runs_in(mode))
                    || item.is_bundle() && mode == Mode::Supervisor
            };
            spread(items, excludes, |index| {
                successors[index]
                    .iter()
                    .chain(&predecessors[index])
                    .copied()
            })
        });
        let mode = |excluded| match excluded {
            (false, true) => Some(Mode::Worker),
            (true, false) => Some(Mode::Supervisor),
            _ => None,
        };
        let modes = not_workers
            .into_iter()
            .zip(not_supervisors)
            .map(mode)
            .collect();
        Self {
            successors,
            predecessors,
            escapes,
            modes,
            is_reached,
        }
    }

    /// Marks those items of a loop that lie on a way from its first to its last.
    pub(super) fn mark_cycle(&self, items: Range<usize>, marks: &mut [bool]) {
        let within = |links: &[Vec<usize>], seed: usize| {
            let neighbours = |at: usize| {
                links[items.start + at]
                    .iter()
                    .filter(|it| items.contains(it))
                    .map(|it| it - items.start)
            };
            spread(
                &Vec::from_iter(items.clone()),
                |&index| index == seed,
                neighbours,
            )
        };
        let (from_first, to_last) = (
            within(&self.successors, items.start),
            within(&self.predecessors, items.end - 1),
        );
        for (mark, (a, b)) in marks[items.clone()]
            .iter_mut()
            .zip(from_first.into_iter().zip(to_last))
        {
            *mark |= a && b;
        }
    }
}

/// Marks some items, and all that they lead to.
fn spread<T, I: Iterator<Item = usize>>(
    items: &[T],
    is_seed: impl Fn(&T) -> bool,
    neighbours: impl Fn(usize) -> I,
) -> Vec<bool> {
    let mut marks = Vec::from_iter(items.iter().map(is_seed));
    let mut pending = Vec::from_iter((0..items.len()).filter(|&index| marks[index]));
    while let Some(index) = pending.pop() {
        pending
            .extend(neighbours(index).filter(|&next| !std::mem::replace(&mut marks[next], true)));
    }
    marks
}
