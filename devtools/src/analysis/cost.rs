//! The time of a path through code, from the emulator's timing numbers.

use super::flow::is_jump;
use ipu_asm::CodeItem;
use ipu_emulator::{
    SUPERVISOR_RESULT, SUPERVISOR_RETRY, SupervisorCost, best_slots, supervisor_cost, worst_slots,
};
use ipu_isa::{Instruction, Lane, Op};

/// Whether a worker needs two fetches for a branch to it.
pub(super) fn splits_fetch(item: &CodeItem) -> bool {
    item.is_bundle() && item.address % 8 == 4
}

/// The slots of each lane of an item, on ordinary operands. An empty lane has none.
pub(super) fn lane_slots(items: &[CodeItem], index: usize, is_taken: bool) -> [u64; 2] {
    let item = &items[index];
    let is_split = is_taken
        && item
            .target
            .is_some_and(|target| splits_fetch(&items[target]));
    [&item.main, &item.aux].map(|half| match half.as_ref().map(|it| it.instruction.form()) {
        None => 0,
        Some(form) if form.lane() == Lane::Aux || is_split => worst_slots(form.op()).0,
        Some(form) => best_slots(form.op()).0,
    })
}

/// A worker's slots for an item: on special operands, and on ordinary ones.
pub(super) fn slots(items: &[CodeItem], index: usize, is_taken: bool) -> [u64; 2] {
    let [main, aux] = lane_slots(items, index, is_taken);
    let special = (items[index].aux.iter()).map(|it| best_slots(it.instruction.form().op()).0);
    [special.fold(main, u64::max), main.max(aux)]
}

/// The items of a loop's path, each with whether it is a branch that is taken.
pub(super) fn steps(items: &[CodeItem], path: &[usize]) -> impl Iterator<Item = (usize, bool)> {
    let nexts = path.iter().cycle().skip(1);
    (path.iter().zip(nexts)).map(|(&index, &next)| {
        (
            index,
            next != index + 1 || !is_jump(&items[index]) || items[index].is_last,
        )
    })
}

/// The supervisor's cycles for a pass while no worker runs, and those of them in which it waits for results.
pub(super) fn supervisor_cycles(items: &[CodeItem], path: &[usize]) -> [u64; 2] {
    let (mut now, mut waits, mut readable) = (0, 0, [0; 16]);
    for (index, is_taken) in steps(items, path) {
        for instruction in items[index].main.iter().map(|half| half.instruction) {
            let read = instruction
                .read()
                .flat_map(|group| group.registers())
                .filter(|it| it.is_writable());
            if read
                .into_iter()
                .any(|register| readable[usize::from(register.number())] > now)
            {
                (now, waits) = (now + SUPERVISOR_RETRY.0, waits + SUPERVISOR_RETRY.0);
            }
            for register in instruction.written().flat_map(|group| group.registers()) {
                readable[usize::from(register.number())] = now + SUPERVISOR_RESULT.0;
            }
            now += issue_cycles(instruction, is_taken);
        }
    }
    [now, waits]
}

fn issue_cycles(instruction: Instruction, is_taken: bool) -> u64 {
    let Op::Main(op) = instruction.form().op() else {
        return 0;
    };
    match supervisor_cost(op) {
        SupervisorCost::Fixed(cycles) | SupervisorCost::Sync(cycles) => cycles.0,
        SupervisorCost::Branch { taken, .. } if is_taken => taken.0,
        SupervisorCost::Branch { untaken, .. } => untaken.0,
        SupervisorCost::Delay(more) => more.0 + instruction.values().next().unwrap_or(0) as u64,
        _ => 0,
    }
}
