//! Which registers may be read again. All may be once control leaves the code that is known: a
//! worker's registers even outlast its exit.

use super::flow::Flow;
use ipu_asm::CodeItem;
use ipu_isa::{Instruction, MainOp, Op, RegisterFile, RegisterGroup};

/// A bit for each register that has storage.
pub(super) type Registers = u32;

fn registers(groups: impl Iterator<Item = RegisterGroup>) -> Registers {
    let stored = groups
        .flat_map(RegisterGroup::registers)
        .filter(|it| it.is_writable());
    stored.fold(0, |all, it| {
        all | 1 << (it.number() + 16 * u8::from(it.file() == RegisterFile::Aux))
    })
}

pub(super) fn reads(instruction: Instruction) -> Registers {
    registers(instruction.read())
}

pub(super) fn writes(instruction: Instruction) -> Registers {
    registers(instruction.written())
}

/// What it is sure to overwrite.
fn kills(instruction: Instruction) -> Registers {
    match instruction.form().op() {
        Op::Main(MainOp::Movz | MainOp::Ld64a32) => 0,
        _ => writes(instruction),
    }
}

/// For each item, the registers whose values after it may be read.
pub(super) fn live_after(items: &[CodeItem], flow: &Flow) -> Vec<Registers> {
    let mut live = Vec::from_iter(
        flow.escapes
            .iter()
            .map(|&escapes| if escapes { Registers::MAX } else { 0 }),
    );
    let mut pending = Vec::from_iter(0..items.len());
    while let Some(index) = pending.pop() {
        let of_halves = |which: fn(Instruction) -> Registers| {
            (items[index].halves()).fold(0, |all, half| all | which(half.instruction))
        };
        let before = live[index] & !of_halves(kills) | of_halves(reads);
        for &earlier in &flow.predecessors[index] {
            if before & !live[earlier] != 0 {
                live[earlier] |= before;
                pending.push(earlier);
            }
        }
    }
    live
}
