//! Finding loops, and what a pass of each costs and does.

use super::cost;
use super::flow::{Flow, is_jump, is_nop, repeated};
use ipu_asm::{CodeItem, SourceLine};
use ipu_host::numbers::counted;
use ipu_isa::{Lane, MainOp, Mode, Work};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

/// A longer stretch that ends in a branch to its start is not counted as a loop.
const MOST_ITEMS: usize = 4096;
/// So many of the branches to one start are tried as the end of its loop.
const MOST_TRIES: usize = 8;

/// What keeps a loop from being faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// Every slot has a load or a store.
    Memory,
    /// Every slot has work for the main lane.
    Main,
    /// Every slot has work for the aux lane, and most of it is arithmetic of one slot.
    Aux,
    /// The same, but most of those slots are of slow functions.
    SlowFunctions,
    /// Every slot has work for both lanes.
    Both,
    /// Its lanes wait for each other. If they never did, it would take so many slots.
    Pairing(u64),
    /// The supervisor issues one instruction in each cycle, but for its branches and CSRs.
    Issue,
    /// The supervisor waits so many cycles for its own results.
    Results(u64),
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory => f.write_str("loads and stores"),
            Self::Main => f.write_str("the main lane"),
            Self::Aux => f.write_str("the aux lane"),
            Self::SlowFunctions => f.write_str("slow functions"),
            Self::Both => f.write_str("both lanes"),
            Self::Pairing(slots) => write!(f, "pairing (the busier lane needs {slots})"),
            Self::Issue => f.write_str("issue"),
            Self::Results(cycles) => write!(f, "results that are not ready ({cycles} cycles)"),
        }
    }
}

/// An `rpt` body, or code that ends in a branch to its start. Its figures are for one pass along its
/// longest path, with one pass of each inner loop, and without what it calls or waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// Its part of [`Analysis::items`](super::Analysis::items).
    pub items: Range<usize>,
    /// The line of its first instruction.
    pub source: Option<SourceLine>,
    /// Whether an `rpt` repeats it.
    pub is_repeat: bool,
    /// Whether every pass runs all its items once, and calls and waits for nothing.
    pub is_straight: bool,
    /// Who runs it. Code that suits both counts as a worker's.
    pub mode: Mode,
    /// A worker's slots on ordinary operands, or the supervisor's cycles while no worker runs.
    pub cost: u64,
    /// The same along its shortest path, and on operands that slow functions are quick with.
    pub least_cost: u64,
    /// A worker's issues that have nothing for the main lane, and for the aux lane.
    pub empty: [u64; 2],
    /// Its bytes and FLOPs.
    pub work: Work,
    /// What keeps it from being faster.
    pub bound: Bound,
    /// Whether it has an inner loop, a call, a launch or a `sync`, whose time is not counted in full.
    pub has_more: bool,
}

impl Loop {
    /// The word for its [cost](Self::cost).
    pub fn unit(&self) -> &'static str {
        match self.mode {
            Mode::Worker => "slot",
            Mode::Supervisor => "cycle",
        }
    }

    /// Its cost and its bound, in words.
    pub fn headline(&self) -> String {
        let least = (self.least_cost < self.cost).then(|| format!("{} to ", self.least_cost));
        let (least, cost) = (least.unwrap_or_default(), counted(self.cost, self.unit()));
        match self.has_more {
            true => format!("{least}{cost} a pass, besides inner loops, calls and waits"),
            false => format!("{least}{cost} a pass, bound by {}", self.bound),
        }
    }

    /// Its empty halves, bytes and FLOPs, in words.
    pub fn details(&self) -> String {
        let ([main, aux], Work { loaded, stored, .. }) = (self.empty, self.work);
        let moved = format!("{} loaded, {stored} stored", counted(loaded, "byte"));
        match self.mode {
            Mode::Worker => format!(
                "{moved}; {}; empty halves: {main} main, {aux} aux",
                counted(self.work.all_flops(), "FLOP")
            ),
            Mode::Supervisor => moved,
        }
    }
}

pub(super) fn find(items: &[CodeItem], flow: &Flow) -> Vec<Loop> {
    let (mut branches, mut loops) = (BTreeMap::<usize, Vec<usize>>::new(), Vec::new());
    for (index, item) in items.iter().enumerate() {
        loops.extend(repeated(items, index).and_then(|body| measure(items, flow, body, true)));
        let is_back =
            |&start: &usize| is_jump(item) && start <= index && index - start < MOST_ITEMS;
        if let Some(start) = item.target.filter(is_back) {
            branches.entry(start).or_default().push(index);
        }
    }
    // Of several branches to one start, the last that the start leads to closes the loop.
    for (start, ends) in branches {
        let mut lasts = ends.into_iter().rev().take(MOST_TRIES);
        loops.extend(lasts.find_map(|last| measure(items, flow, start..last + 1, false)));
    }
    loops.sort_by_key(|it| (it.items.start, std::cmp::Reverse(it.items.end)));
    loops
}

/// The shortest and the longest way forwards from the first of these items to the last, if there is one.
fn paths(items: &[CodeItem], flow: &Flow, range: &Range<usize>) -> Option<[Vec<usize>; 2]> {
    let path = |sign: i64| {
        let mut best = vec![None; range.len()];
        best[0] = Some((0, range.start));
        for index in range.clone() {
            let Some((so_far, _)) = best[index - range.start] else {
                continue;
            };
            let skips_body =
                |next: usize| items[index].main_op() == Some(MainOp::Rpt) && next != index + 1;
            for &next in flow.successors[index]
                .iter()
                .filter(|&&next| index < next && next < range.end && !skips_body(next))
            {
                let way = (
                    so_far + sign * cost::slots(items, index, next != index + 1)[1] as i64,
                    index,
                );
                best[next - range.start] = best[next - range.start].max(Some(way));
            }
        }
        let mut path = vec![range.end - 1];
        while path[path.len() - 1] != range.start {
            path.push(best[path[path.len() - 1] - range.start]?.1);
        }
        path.reverse();
        Some(path)
    };
    Some([path(-1)?, path(1)?])
}

fn measure(items: &[CodeItem], flow: &Flow, range: Range<usize>, is_repeat: bool) -> Option<Loop> {
    use MainOp::{Call, Exchange, Rpt, Run, Runall, Sans, Sync, Trap};
    let [shortest, longest] = paths(items, flow, &range)?;
    let (mode, inner) = (
        flow.modes[range.start].unwrap_or(Mode::Worker),
        range.start..range.end - 1,
    );
    let has_more = range.clone().any(|index| {
        let is_inner_loop = inner.contains(&index)
            && flow.successors[index]
                .iter()
                .any(|&next| range.start < next && next <= index);
        is_inner_loop
            || matches!(
                items[index].main_op(),
                Some(Call | Exchange | Rpt | Run | Runall | Sans | Sync | Trap)
            )
    });
    let has_choice = inner.clone().any(|index| {
        flow.successors[index]
            .iter()
            .any(|next| *next != index + 1 && range.contains(next))
    });

    let (mut work, mut empty, mut busy, mut memory, mut slow) =
        (Work::default(), [0; 2], [0; 2], 0, 0);
    for (index, is_taken) in cost::steps(items, &longest) {
        let (item, slots) = (&items[index], cost::lane_slots(items, index, is_taken));
        for (lane, half) in [&item.main, &item.aux].into_iter().enumerate() {
            let Some(instruction) = half
                .as_ref()
                .map(|it| it.instruction)
                .filter(|&it| !is_nop(it))
            else {
                empty[lane] += 1;
                continue;
            };
            let own = instruction.work();
            (work, busy[lane]) = (work + own, busy[lane] + slots[lane]);
            memory += u64::from(own.loaded + own.stored != 0);
            slow +=
                slots[lane] * u64::from(instruction.form().lane() == Lane::Aux && slots[lane] > 1);
        }
    }
    let slots = |path, case: usize| {
        cost::steps(items, path)
            .map(|(index, is_taken)| cost::slots(items, index, is_taken)[case])
            .sum::<u64>()
    };
    let (least_cost, cost, bound) = match mode {
        Mode::Worker => {
            let cost = slots(&longest, 1);
            let bound = match busy.map(|busy| busy == cost) {
                [true, true] => Bound::Both,
                [true, false] if memory == cost => Bound::Memory,
                [true, false] => Bound::Main,
                [false, true] if 2 * slow > cost => Bound::SlowFunctions,
                [false, true] => Bound::Aux,
                [false, false] => Bound::Pairing(busy[0].max(busy[1])),
            };
            (slots(&shortest, 0), cost, bound)
        }
        Mode::Supervisor => {
            let ([one, _], [other, waits]) = (
                cost::supervisor_cycles(items, &shortest),
                cost::supervisor_cycles(items, &longest),
            );
            empty = [0; 2];
            (
                one.min(other),
                one.max(other),
                if waits == 0 {
                    Bound::Issue
                } else {
                    Bound::Results(waits)
                },
            )
        }
    };
    Some(Loop {
        source: items[range.start]
            .halves()
            .find_map(|half| half.source.clone()),
        items: range,
        is_repeat,
        is_straight: !has_more && !has_choice,
        mode,
        cost,
        least_cost,
        empty,
        work,
        bound,
        has_more,
    })
}
