//! Reads the operands of an instruction, and compares them with what a form takes.

use std::ops::Range;

use ipu_isa::{Form, MAX_OPERANDS, OperandKind, Register, RegisterGroup, Suffix};

use super::Assembler;
use super::lexer::{Kind, Token};
use super::register::no_such_register;
use super::statement::Statement;
use super::value::Value;
use crate::object::{RelocationKind, note_use};
use crate::source::Outcome;

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(RegisterGroup, Suffix),
    /// With the relocation that its suffix asks for.
    Value(Value, Option<&'static RelocationKind>),
}

/// The operands of one statement, each with its bytes.
#[derive(Clone)]
pub(super) struct Operands {
    /// One more than any form takes, so that an excess can be pointed at.
    items: [(Operand, Range<usize>); MAX_OPERANDS + 1],
    pub(super) count: usize,
}

impl Operands {
    /// Operands that the statement implies rather than spells.
    pub(super) fn of(operands: &[Operand], statement: &Statement) -> Self {
        let blank = Operand::Value(Value::Number(0), None);
        let item = |index| {
            (
                operands.get(index).copied().unwrap_or(blank),
                statement.head().range(),
            )
        };
        Self {
            items: std::array::from_fn(item),
            count: operands.len(),
        }
    }

    /// Published code has `$azero` as the delta of a load, where the two zero registers encode alike.
    /// Returns the operands with `$mzero` there, and the bytes of the slip.
    pub(super) fn with_main_zero(&self, form: &Form) -> Option<(Self, Range<usize>)> {
        let [_, _, (Operand::Register(delta, Suffix::None), range), _] = self.as_slice() else {
            return None;
        };
        let is_access = ["ld", "st"]
            .iter()
            .any(|prefix| form.mnemonic().starts_with(prefix));
        (is_access && *delta == Register::a(15).into()).then(|| {
            let mut corrected = self.clone();
            corrected.items[2].0 = Operand::Register(Register::m(15).into(), Suffix::None);
            (corrected, range.clone())
        })
    }

    pub(super) fn as_slice(&self) -> &[(Operand, Range<usize>)] {
        &self.items[..self.count.min(self.items.len())]
    }
}

impl Operand {
    /// Whether it is the sort of thing that `kind` takes, whatever its value.
    pub(super) fn has_shape(self, kind: OperandKind) -> bool {
        // `:B` and `:BL` encode alike, and stand for each other.
        let canonical = |suffix| {
            if suffix == Suffix::BroadcastLow {
                Suffix::Broadcast
            } else {
                suffix
            }
        };
        match (self, kind) {
            (
                Self::Register(group, written),
                OperandKind::Register {
                    file,
                    count,
                    suffix,
                },
            ) => {
                group.first().file() == file
                    && group.count() == count
                    && canonical(written) == canonical(suffix)
            }
            (Self::Register(..), _) | (_, OperandKind::Register { .. }) => false,
            (Self::Value(Value::Number(_), None), _) => true,
            (Self::Value(..), _) => self.relocation(kind).is_some(),
        }
    }

    /// How the operand gets into a field of this kind, if it is not a plain number.
    pub(super) fn relocation(self, kind: OperandKind) -> Option<&'static RelocationKind> {
        let usual = match kind {
            OperandKind::Absolute(8) => &RelocationKind::ABS_8,
            OperandKind::Absolute(16) => &RelocationKind::ABS_16,
            OperandKind::Absolute(_) => &RelocationKind::ABS_20,
            OperandKind::Branch(_) => &RelocationKind::ABS_19_S2,
            OperandKind::RunOffset => &RelocationKind::RUN,
            _ => return None,
        };
        match self {
            Self::Register(..) | Self::Value(Value::Number(_), None) => None,
            Self::Value(_, None) => Some(usual),
            Self::Value(_, Some(asked)) => (asked.mask & !usual.mask == 0).then_some(asked),
        }
    }

    /// What goes into a field of this kind for now. `is_lax` cuts a register or a branch to fit.
    pub(super) fn field(self, kind: OperandKind, is_lax: bool) -> i64 {
        match (self, kind) {
            (Self::Register(group, _), _) if is_lax => {
                i64::from(group.first().number()) & -kind.granule()
            }
            (Self::Register(group, _), _) => group.first().number().into(),
            (Self::Value(Value::Number(number), None), OperandKind::Branch(_)) if is_lax => {
                number & kind.range().end()
            }
            (Self::Value(Value::Number(number), None), _) => number,
            (Self::Value(..), _) => 0,
        }
    }
}

impl Assembler<'_> {
    /// Fills `operands`, which is too large to return cheaply.
    pub(super) fn read_operands(
        &mut self,
        statement: &mut Statement,
        operands: &mut Operands,
    ) -> Outcome {
        statement.list(|statement| {
            let mark = statement.mark();
            if self.sources.has_operand_names() {
                self.note_register_name(statement);
            }
            let operand = match register(statement)? {
                Some(register) => register,
                None => {
                    let (value, variant) = self.immediate(statement)?;
                    if statement.peek() == Some(Kind::Colon) {
                        return Err(no_such_register(statement.since(mark), statement));
                    }
                    Operand::Value(value, variant)
                }
            };
            if let Some(slot) = operands.items.get_mut(operands.count) {
                *slot = (operand, statement.since(mark));
            }
            operands.count += 1;
            Ok(())
        })
    }

    /// If the next operand is a register that a `#define` names, records that for debuggers.
    fn note_register_name(&mut self, statement: &Statement) -> Option<()> {
        let name_of = |token: &Token| {
            let origin = statement.text.origin(token.end - 1..token.end);
            self.sources.operand_name(origin)
        };
        let (first, rest) = statement.rest().split_first()?;
        let mut group = RegisterGroup::from_name(statement.spelling(*first).strip_prefix('$')?)?;
        let name = name_of(first)?;
        if let Some(last) = group_end(rest)
            && name_of(&last) == Some(name)
        {
            group = span(group, statement.spelling(last).parse().ok()?)?;
        }
        let offset = self.sections.place().offset;
        let names = &mut self.sections.current().section.register_names;
        note_use(names, name, group, offset);
        Some(())
    }
}

/// Reads a register or a group with its suffix, if one is next.
fn register(statement: &mut Statement) -> Outcome<Option<Operand>> {
    let mark = statement.mark();
    let Some(&name) = statement
        .rest()
        .first()
        .filter(|token| token.kind == Kind::Name)
    else {
        return Ok(None);
    };
    let Some(mut group) = statement
        .spelling(name)
        .strip_prefix('$')
        .and_then(RegisterGroup::from_name)
    else {
        // What has the suffix of a register was meant for one.
        let has_suffix = suffix(&statement.rest()[1..], statement)
            .is_some_and(|(suffix, _)| suffix != Suffix::None);
        return match has_suffix {
            true => Err(no_such_register(name.range(), statement)),
            false => Ok(None),
        };
    };
    statement.advance(1);
    if let Some(last) = group_end(statement.rest()) {
        statement.advance(2);
        let last = statement.spelling(last).parse().ok();
        group = last.and_then(|last| span(group, last)).ok_or_else(|| {
            let range = statement.since(mark);
            let message = format!(
                "`{}` is not a group of registers",
                statement.slice(range.clone())
            );
            statement
                .error(range, message)
                .help("a group gives its first and last number, as in `$a0:1` or `$a4:7`")
        })?;
    }
    let Some((suffix, length)) = suffix(statement.rest(), statement) else {
        let problem = statement.expected("a comma");
        return Err(match statement.peek() {
            Some(Kind::Colon | Kind::Plus | Kind::Minus) => problem.help(
                "a register can be followed only by `:B`, `:BL`, `:BU`, `+=`, `++`, `>>` or `@`",
            ),
            _ => problem,
        });
    };
    statement.advance(length);
    Ok(Some(Operand::Register(group, suffix)))
}

/// The number in the `:3` that ends a group, if that comes first.
fn group_end(tokens: &[Token]) -> Option<Token> {
    let &[colon, last] = tokens.first_chunk()?;
    (colon.kind == Kind::Colon && last.kind == Kind::Number).then_some(last)
}

fn span(first: RegisterGroup, last: u8) -> Option<RegisterGroup> {
    let start = first.first();
    let count = last.checked_sub(start.number())?.checked_add(1)?;
    RegisterGroup::new(start, count).filter(|_| first.count() == 1 && count > 1)
}

/// The suffix that is all there is up to the next comma, and how many tokens it has.
fn suffix(rest: &[Token], statement: &Statement) -> Option<(Suffix, usize)> {
    let length = rest
        .iter()
        .take(3)
        .take_while(|token| token.kind != Kind::Comma)
        .count();
    let suffix = match rest[..length] {
        [] => Suffix::None,
        [only] if only.kind == Kind::ShiftRight => Suffix::Shift,
        [only] if only.kind == Kind::At => Suffix::At,
        [first, second] => match (first.kind, statement.spelling(second)) {
            (Kind::Plus, "=") => Suffix::Step,
            (Kind::Plus, "+") => Suffix::Increment,
            (Kind::Colon, "B") => Suffix::Broadcast,
            (Kind::Colon, "BL") => Suffix::BroadcastLow,
            (Kind::Colon, "BU") => Suffix::BroadcastHigh,
            _ => return None,
        },
        _ => return None,
    };
    Some((suffix, length))
}
