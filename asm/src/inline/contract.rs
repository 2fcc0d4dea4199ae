//! Checks the assembled words against what a statement promises the compiler.

use std::collections::HashSet;

use ipu_isa::{Instruction, Register, RegisterGroup};

use super::{InlineStatement, OperandLocation};
use crate::object::Section;

/// A write to a register that is neither an output nor clobbered.
pub(super) struct Breach {
    pub(super) line: u32,
    pub(super) message: String,
    pub(super) help: String,
}

/// The first breach for each register of a statement that fills `size` bytes of `section`.
pub(super) fn breaches(statement: &InlineStatement, section: &Section, size: u32) -> Vec<Breach> {
    let operands_in = |register: Register| {
        statement.operands.iter().filter(move |operand| {
            matches!(operand.location, OperandLocation::Register(group) if group.overlaps(register.into()))
        })
    };
    let is_declared = |register: Register| {
        !register.is_writable()
            || statement
                .clobbers
                .iter()
                .any(|clobber| clobber.overlaps(register.into()))
            || operands_in(register).any(|operand| operand.is_written())
    };
    let mut seen = HashSet::new();
    let mut breaches = Vec::new();
    for (offset, &word) in (0..size).step_by(4).zip(section.bytes.as_chunks().0) {
        for group in Instruction::decode(u32::from_le_bytes(word))
            .into_iter()
            .flat_map(Instruction::written)
        {
            let Some(register) = group
                .registers()
                .find(|&register| !is_declared(register) && !seen.contains(&register))
            else {
                continue;
            };
            seen.extend(group.registers());
            let line = section
                .line_at(offset)
                .map_or(statement.line, |source| source.line);
            breaches.push(breach(
                line,
                group,
                operands_in(register).next().map(|operand| &*operand.name),
            ));
        }
    }
    breaches
}

fn breach(line: u32, group: RegisterGroup, input: Option<&str>) -> Breach {
    let (message, help) = match input {
        Some(name) => (
            format!("this changes `{name}`, which is declared as an input only"),
            "a compiler may use the old value afterwards; make it an output with \"+r\"".to_owned(),
        ),
        None => (
            format!("this changes {group}, which is not in the clobber list"),
            format!("a compiler may keep a value there; add \"{group}\" to the clobbers"),
        ),
    };
    Breach {
        line,
        message,
        help,
    }
}
