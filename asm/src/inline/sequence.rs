//! Joins several statements into one, in which the operands of one name share their registers.

use std::ops::RangeInclusive;

use ipu_isa::abi::RegisterClass;
use ipu_isa::{Mode, RegisterGroup};

use super::operands::{Surroundings, reserved};
use super::syntax::{OperandSyntax, StatementSyntax, TextLine};
use super::{InlineOperand, InlineStatement, OperandLocation, Place, class, template};
use crate::cpp::CppError;

/// A statement of a sequence, with the registers that it would get by itself.
pub(super) struct Part<'a> {
    pub(super) place: Place<'a>,
    pub(super) syntax: StatementSyntax,
    pub(super) alone: InlineStatement,
}

/// A value that stays in the same registers for as long as any statement needs it.
struct Value<'a> {
    /// The operands that stand for it, each with the position of its statement in the sequence.
    uses: Vec<(usize, &'a OperandSyntax)>,
    class: RegisterClass,
    pinned: Option<RegisterGroup>,
    registers: Option<RegisterGroup>,
}

/// A position says nothing about another statement, so operand 0 of statement 4 becomes `asm4_0`.
pub(super) fn name_positions(syntax: &mut StatementSyntax, number: usize) {
    for operand in &mut syntax.operands {
        if operand.name.starts_with(|c: char| c.is_ascii_digit()) {
            operand.name = format!("asm{number}_{}", operand.name);
        }
    }
}

/// The record and the text of `parts`, which must not be empty, as one statement.
pub(super) fn join(
    surroundings: &Surroundings,
    parts: &[&Part],
) -> Result<(InlineStatement, Vec<TextLine>), CppError> {
    let mode = mode(parts)?;
    let mut values = values(surroundings, parts)?;
    let taken = parts.iter().map(|part| {
        let marked = template::substitute(&part.syntax, 0, class::marker)?;
        reserved(&part.syntax, &marked, mode)
    });
    let taken = taken.collect::<Result<Vec<_>, _>>()?;
    // The debugger can show every operand throughout if none of them share.
    allocate(&mut values, parts, &taken, false)
        .or_else(|_| allocate(&mut values, parts, &taken, true))?;

    let (mut operands, mut lines) = (Vec::new(), Vec::new());
    for (step, part) in parts.iter().enumerate() {
        let mut own = part.alone.operands.clone();
        for operand in &mut own {
            let value = values.iter().find(|value| value.has(&operand.name));
            if let OperandLocation::Register(registers) = &mut operand.location {
                *registers = value.and_then(|it| it.registers).unwrap_or(*registers);
            }
        }
        // A statement may be repeated, and its labels must still be unique.
        let unique = part.alone.number + (step + 1) * 1_000_000;
        let spelled = |index: usize| own[index].location.to_string();
        lines.extend(template::substitute(&part.syntax, unique, spelled)?);
        own.into_iter().for_each(|it| merge(&mut operands, it));
    }
    let first = &parts[0].alone;
    let clobbers = parts.iter().flat_map(|part| &part.alone.clobbers);
    let statement = InlineStatement {
        symbol: format!("{}_sequence", first.symbol),
        mode,
        operands,
        clobbers: clobbers.copied().collect(),
        ..first.clone()
    };
    Ok((statement, lines))
}

fn mode(parts: &[&Part]) -> Result<Mode, CppError> {
    let first = &parts[0].alone;
    let Some(other) = parts.iter().find(|part| part.alone.mode != first.mode) else {
        return Ok(first.mode);
    };
    let message = format!(
        "statements {} and {} cannot run in one sequence: one is for the supervisor, and the other for a worker",
        first.number, other.alone.number
    );
    Err(CppError::new(other.place.keyword, message)
        .help("run the worker's statement, and give what the supervisor's sets under `[state]`"))
}

/// Adds an operand to those of the earlier statements.
fn merge(operands: &mut Vec<InlineOperand>, operand: InlineOperand) {
    match operands.iter_mut().find(|it| it.name == operand.name) {
        None => operands.push(operand),
        Some(known) if matches!(known.location, OperandLocation::Constant(_)) => *known = operand,
        Some(known) if known.is_read() && operand.is_written() => known.constraint = "+r".into(),
        Some(_) => {}
    }
}

fn values<'a>(surroundings: &Surroundings, parts: &[&'a Part]) -> Result<Vec<Value<'a>>, CppError> {
    let mut values: Vec<Value> = Vec::new();
    for (step, part) in parts.iter().enumerate() {
        for (operand, alone) in part.syntax.operands.iter().zip(&part.alone.operands) {
            let OperandLocation::Register(registers) = alone.location else {
                continue;
            };
            let class = RegisterClass::of_group(registers).unwrap_or(RegisterClass::Main);
            let pinned =
                (surroundings.is_pinned(operand, part.place.position)).then_some(registers);
            let tied = (operand.constraint.parse().ok())
                .and_then(|output: usize| part.syntax.operands.get(output));
            let find = |name: &str| values.iter().position(|value| value.has(name));
            let (own, output) = (find(&operand.name), tied.and_then(|it| find(&it.name)));
            let Some(index) = own.or(output) else {
                values.push(Value {
                    uses: vec![(step, operand)],
                    class,
                    pinned,
                    registers: None,
                });
                continue;
            };
            let value = &mut values[index];
            let name = &operand.name;
            if value.class != class || value.pinned.zip(pinned).is_some_and(|(a, b)| a != b) {
                let message =
                    format!("`{name}` needs other registers here than in an earlier statement");
                return Err(CppError::new(&operand.at, message)
                    .help("operands of one name are one value; rename one of them"));
            }
            // A tied input and its output overwrite each other, so only one name can live on.
            let is_stale = |&(at, other): &(usize, &OperandSyntax)| {
                at < step && other.name != *name && !other.constraint.starts_with('=')
            };
            let is_output = |&(_, it): &(usize, &OperandSyntax)| {
                it.name == *name && it.constraint.starts_with('=')
            };
            let is_lost = own.is_some()
                && (value.uses.iter()).any(|&(_, it)| it.name == *name && is_tied(it))
                && !value.uses.iter().any(is_output);
            if is_lost
                || output.is_some_and(|output| output != index)
                || tied.is_some() && value.uses.iter().any(is_stale)
            {
                let message = format!(
                    "`{name}` is tied to an output, and cannot be shared with another statement"
                );
                return Err(
                    CppError::new(&operand.at, message).help("make the two one \"+r\" operand")
                );
            }
            value.pinned = value.pinned.or(pinned);
            value.uses.push((step, operand));
        }
    }
    Ok(values)
}

fn is_tied(operand: &OperandSyntax) -> bool {
    operand.constraint.parse::<usize>().is_ok()
}

impl Value<'_> {
    fn has(&self, name: &str) -> bool {
        self.uses.iter().any(|(_, operand)| operand.name == name)
    }

    /// The statements during which it must be kept. An input is there from the start, and an
    /// output stays to the end.
    fn life(&self, steps: usize) -> RangeInclusive<usize> {
        let (first, last) = (self.uses[0].0, self.uses[self.uses.len() - 1].0);
        let constraints = || self.uses.iter().map(|(step, it)| (*step, &it.constraint));
        let is_input = constraints().any(|(step, it)| step == first && !it.starts_with('='));
        let is_output = constraints().any(|(_, it)| it.starts_with(['=', '+']));
        (if is_input { 0 } else { first })..=(if is_output { steps - 1 } else { last })
    }
}

/// `taken` has the registers that each statement keeps for itself.
fn allocate(
    values: &mut [Value],
    parts: &[&Part],
    taken: &[Vec<RegisterGroup>],
    may_share: bool,
) -> Result<(), CppError> {
    let steps = parts.len();
    values.iter_mut().for_each(|value| value.registers = None);
    values.sort_by_key(|it| std::cmp::Reverse((it.pinned.is_some(), it.class.shape().1)));
    for index in 0..values.len() {
        let value = &values[index];
        let life = if may_share {
            value.life(steps)
        } else {
            0..=steps - 1
        };
        let meets = |other: &&Value| {
            let other = other.life(steps);
            life.start() <= other.end() && other.start() <= life.end()
        };
        let held = values.iter().filter(meets).filter_map(|it| it.registers);
        // A statement may name the register that its own operand is pinned to.
        let is_own = |step| value.pinned.is_some() && value.uses.iter().any(|it| it.0 == step);
        let kept = life.clone().flat_map(|step| match is_own(step) {
            true => &parts[step].alone.clobbers,
            false => &taken[step],
        });
        let barred = Vec::from_iter(held.chain(kept.copied()));
        let is_free = |group: &RegisterGroup| !barred.iter().any(|it| it.overlaps(*group));
        let found = match value.pinned {
            Some(group) => Some(group).filter(is_free),
            None => value.class.groups().find(is_free),
        };
        if found.is_none() {
            let operand = value.uses[0].1;
            let message = format!(
                "no register can hold `{}` throughout the sequence",
                operand.name
            );
            return Err(CppError::new(&operand.at, message).help(
                "the other statements' operands and clobbers leave none; run fewer of them, and give the rest under `[state]`",
            ));
        }
        values[index].registers = found;
    }
    Ok(())
}
