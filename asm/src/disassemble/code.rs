//! One instruction as text, with names in place of its addresses and CSR numbers.

use ipu_isa::{Address, CO_ISSUE, Csr, Instruction, Lane, Mode, OperandKind, Target};

use crate::object::RelocationKind;

/// The operand that holds a branch's target, and that target.
pub(crate) fn branch_target(instruction: Instruction) -> Option<(usize, Address)> {
    let operand = instruction
        .form()
        .operands()
        .iter()
        .position(|kind| matches!(kind, OperandKind::Branch(_)))?;
    Some((
        operand,
        Address(instruction.values().nth(operand)? as u32 * 4),
    ))
}

/// The empty operand that a symbol would leave a relocation of this kind in.
pub(super) fn relocated_operand(
    instruction: Instruction,
    relocation: RelocationKind,
) -> Option<usize> {
    let mut operands = instruction
        .form()
        .operands()
        .iter()
        .zip(instruction.values());
    operands.position(|(kind, value)| {
        let kind = match kind {
            OperandKind::Absolute(8) => RelocationKind::ABS_8,
            OperandKind::Absolute(16) => RelocationKind::ABS_16,
            OperandKind::Absolute(_) => RelocationKind::ABS_20,
            OperandKind::Branch(_) => RelocationKind::ABS_19_S2,
            OperandKind::RunOffset => RelocationKind::RUN,
            _ => return false,
        };
        kind == relocation && value == 0
    })
}

/// The instruction with `name` for one operand. It takes no alias, which might hide that operand.
pub(super) fn with_name(instruction: Instruction, operand: usize, name: &str) -> String {
    let form = instruction.form();
    let mut operands: Vec<_> = form
        .operands()
        .iter()
        .zip(instruction.values())
        .map(|(kind, value)| kind.text(value))
        .collect();
    name.clone_into(&mut operands[operand]);
    format!("{} {}", form.mnemonic(), operands.join(", "))
}

/// The operand that names a CSR in this mode, and that name.
pub(super) fn csr(instruction: Instruction, mode: Mode, target: Target) -> Option<(usize, String)> {
    let (operand, space) = match instruction.form().mnemonic() {
        "get" => (1, 0),
        "put" => (0, 0),
        "uget" => (1, 0x100),
        "uput" => (0, 0x100),
        _ => return None,
    };
    let csr = Csr::from_index(
        space + instruction.values().nth(operand)? as u16,
        mode,
        target,
    )?;
    Some((operand, format!("${}", csr.name())))
}

/// The only kind of context that can run the instruction, if only one can.
pub(super) fn required_mode(instruction: Instruction) -> Option<Mode> {
    match [Mode::Worker, Mode::Supervisor].map(|mode| instruction.form().runs_in(mode)) {
        [true, false] => Some(Mode::Worker),
        [false, true] => Some(Mode::Supervisor),
        _ => None,
    }
}

/// Whether the word starts a bundle or ends one. In `sendpicp`, that bit is part of the opcode.
pub(crate) fn is_co_issued(instruction: Instruction, word: u32) -> bool {
    word & CO_ISSUE != 0 && instruction.form().can_co_issue()
}

/// Whether an assembler takes the two as a bundle.
pub(super) fn can_pair(main: Instruction, aux: Instruction) -> bool {
    (main.form().lane(), aux.form().lane()) == (Lane::Main, Lane::Aux)
        && main.form().runs_in(Mode::Worker)
        && main.clash(aux).is_none()
}
