//! Pairs main and aux instructions into bundles, and overlaps the passes of `rpt` loops.
//!
//! A worker never waits for a result, so the only cost is the number of slots.

use foldhash::HashMap;

use super::code::{Memory, Registers, Unit};
use super::line::Line;

/// The most instructions that are ordered together, since the work grows with their square.
const WINDOW: usize = 200;
/// The most instructions that start one pass early.
const LONGEST_HEAD: usize = 32;

/// One issue: a bundle, or an instruction alone.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slot<'a> {
    pub(super) main: Option<&'a Line>,
    pub(super) aux: Option<&'a Line>,
}

impl<'a> Slot<'a> {
    pub(super) const fn alone(line: &'a Line) -> Self {
        Self {
            main: Some(line),
            aux: None,
        }
    }
}

/// The slots by which `later` must follow `earlier`. Both halves of a bundle read before either writes.
fn delay(earlier: &Line, later: &Line, may_pass_store: bool) -> Option<usize> {
    let shares_memory = match (&earlier.slots, &later.slots, earlier.memory, later.memory) {
        (.., Memory::None, _) | (.., Memory::None) | (.., Memory::Load, Memory::Load) => false,
        (Some(a), Some(b), ..) => a.start < b.end && b.start < a.end,
        (None, None, Memory::Store, Memory::Load) => !may_pass_store,
        (a, b, ..) => a.is_none() && b.is_none(),
    };
    let has_result = earlier.writes.overlaps(later.reads) || earlier.writes.overlaps(later.writes);
    match has_result || shares_memory || (earlier.has_state && later.has_state) {
        true => Some(1),
        false => earlier.reads.overlaps(later.writes).then_some(0),
    }
}

/// The slots for lines with no barrier, and the lines in an order that gives the same results.
/// Loads from `next_pass` on may pass the stores before it.
fn order<'a>(lines: &[&'a Line], next_pass: usize) -> (Vec<Slot<'a>>, Vec<&'a Line>) {
    let mut followers = vec![Vec::new(); lines.len()];
    let (mut waiting, mut heights) = (vec![0; lines.len()], vec![0; lines.len()]);
    for early in (0..lines.len()).rev() {
        for late in early + 1..lines.len() {
            if let Some(slots) = delay(
                lines[early],
                lines[late],
                early < next_pass && late >= next_pass,
            ) {
                followers[early].push((late, slots));
                waiting[late] += 1;
                heights[early] = heights[early].max(heights[late] + slots);
            }
        }
    }
    let attempt = |priority: &dyn Fn(usize) -> usize| {
        let (mut waiting, mut earliest) = (waiting.clone(), vec![0; lines.len()]);
        let mut ready: Vec<_> = (0..lines.len())
            .filter(|&index| waiting[index] == 0)
            .collect();
        let (mut slots, mut sequence, mut slot) = (Vec::new(), Vec::new(), Slot::default());
        while !ready.is_empty() {
            let is_aux = |index: usize| lines[index].unit == Unit::Aux;
            let fits = |&index: &usize| {
                earliest[index] <= slots.len()
                    && (if is_aux(index) { slot.aux } else { slot.main }).is_none()
            };
            let Some(index) = ready
                .iter()
                .copied()
                .filter(fits)
                .min_by_key(|&index| (priority(index), index))
            else {
                slots.push(std::mem::take(&mut slot));
                continue;
            };
            *(if is_aux(index) {
                &mut slot.aux
            } else {
                &mut slot.main
            }) = Some(lines[index]);
            sequence.push(lines[index]);
            ready.retain(|&other| other != index);
            for &(follower, delay) in &followers[index] {
                earliest[follower] = earliest[follower].max(slots.len() + delay);
                waiting[follower] -= 1;
                ready.extend((waiting[follower] == 0).then_some(follower));
            }
        }
        slots.extend((!lines.is_empty()).then_some(slot));
        (slots, sequence)
    };
    let (in_order, by_height) = (
        attempt(&|_| 0),
        attempt(&|index| usize::MAX - heights[index]),
    );
    if by_height.0.len() < in_order.0.len() {
        by_height
    } else {
        in_order
    }
}

pub(super) fn schedule(lines: &[Line]) -> Vec<Slot<'_>> {
    let mut slots = Vec::new();
    for run in lines.chunk_by(|a, b| a.unit != Unit::Barrier && b.unit != Unit::Barrier) {
        for window in run.chunks(WINDOW) {
            match window.iter().any(|line| line.unit == Unit::Aux) {
                true => slots.extend(order(&Vec::from_iter(window), 0).0),
                false => slots.extend(window.iter().map(Slot::alone)),
            }
        }
    }
    slots
}

/// Gives whatever runs before an earlier store the place of that store. In code that is not
/// optimised, a source line then starts only when those before it have set their variables.
pub(super) fn keep_lines_in_order(lines: &mut [Line]) {
    let mut slots = HashMap::default();
    for (position, slot) in schedule(lines).into_iter().enumerate() {
        let both = slot.main.into_iter().chain(slot.aux);
        slots.extend(both.map(|line| (std::ptr::from_ref(line), position)));
    }
    // Stores keep their order.
    let mut stores: Vec<(usize, usize)> = Vec::new();
    for line in lines {
        let slot = slots[&std::ptr::from_ref(line)];
        if let Some(&(_, place)) = stores.get(stores.partition_point(|it| it.0 < slot)) {
            line.place = place;
        }
        if matches!(line.memory, Memory::Store | Memory::Volatile) && line.slots.is_none() {
            stores.push((slot, line.place));
        }
    }
}

/// A loop in which the head of each pass runs beside the tail of the pass before it.
pub(super) struct Overlapped<'a> {
    pub(super) head: Vec<Slot<'a>>,
    /// It runs once less than the loop did.
    pub(super) kernel: Vec<Slot<'a>>,
    pub(super) tail: Vec<Slot<'a>>,
}

/// The best way to cut the body of a loop, if any saves a slot. The head must keep `count`.
pub(super) fn overlap(
    body: &[Line],
    is_independent: bool,
    count: Registers,
) -> Option<Overlapped<'_>> {
    let aux = body.iter().filter(|line| line.unit == Unit::Aux).count();
    if aux == 0 || body.len() > WINDOW {
        return None;
    }
    let (plain, sequence) = order(&Vec::from_iter(body), 0);
    let (mut best, mut fewest) = (None, plain.len());
    for cut in 1..sequence.len().min(LONGEST_HEAD) {
        let (head, tail) = sequence.split_at(cut);
        if fewest == aux.max(body.len() - aux) || head[cut - 1].writes.overlaps(count) {
            break;
        }
        let kernel = order(
            &[tail, head].concat(),
            if is_independent { tail.len() } else { 0 },
        )
        .0;
        if kernel.len() < fewest {
            fewest = kernel.len();
            best = Some(Overlapped {
                head: order(head, 0).0,
                kernel,
                tail: order(tail, 0).0,
            });
        }
    }
    best
}
