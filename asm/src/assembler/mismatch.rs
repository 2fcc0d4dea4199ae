//! Explains why no form of an instruction takes the operands that were written.

use std::cmp::Reverse;
use std::ops::Range;

use ipu_isa::{OperandKind, RegisterGroup, Spelling, Suffix};

use super::Assembler;
use super::operand::{Operand, Operands};
use super::register::no_such_register;
use super::statement::Statement;
use super::value::Value;
use crate::source::Problem;

impl Assembler<'_> {
    pub(super) fn mismatch(
        &mut self,
        spellings: &[Spelling],
        operands: &Operands,
        statement: &Statement,
    ) -> Problem {
        let written = operands.as_slice();
        let mut candidates: Vec<_> = spellings
            .iter()
            .filter(|one| one.operands().len() == operands.count)
            .collect();
        let misfits = |spelling: &Spelling| -> Vec<usize> {
            (0..written.len())
                .filter(|&index| !written[index].0.has_shape(spelling.operands()[index]))
                .collect()
        };
        // The closest forms have the fewest operands of the wrong sort, and have them latest.
        let distance = |spelling: &Spelling| {
            (
                misfits(spelling).len(),
                Reverse(misfits(spelling).first().copied()),
            )
        };
        let Some(least) = candidates.iter().map(|one| distance(one)).min() else {
            return wrong_count(spellings, operands, statement);
        };
        candidates.retain(|one| distance(one) == least);
        let kinds_at = |index: usize| -> Vec<_> {
            candidates.iter().map(|one| one.operands()[index]).collect()
        };
        if let (_, Reverse(Some(index))) = least {
            return self.wrong_sort(&written[index], &kinds_at(index), spellings, statement);
        }
        for (index, (operand, range)) in written.iter().enumerate() {
            let kinds = kinds_at(index);
            if !kinds
                .iter()
                .any(|&kind| kind.fits(operand.field(kind, false)))
            {
                return wrong_value(*operand, &kinds, range.clone(), statement);
            }
        }
        let problem = statement.error(
            statement.range(),
            "these operands are out of range for this instruction",
        );
        problem.help(forms(spellings))
    }

    fn wrong_sort(
        &mut self,
        (operand, range): &(Operand, Range<usize>),
        kinds: &[OperandKind],
        spellings: &[Spelling],
        statement: &Statement,
    ) -> Problem {
        let text = statement.slice(range.clone());
        let takes_value = kinds
            .iter()
            .any(|kind| !matches!(kind, OperandKind::Register { .. }));
        match *operand {
            Operand::Value(_, Some(_)) if takes_value => {
                return statement.error(
                    range.clone(),
                    "this operand has no room for that relocation",
                );
            }
            Operand::Value(value, None) => {
                if let Err(unknown) = self.symbols.number(value) {
                    let is_name =
                        matches!(value, Value::Offset(id, 0) if self.symbols[id].site.is_none());
                    let lacks_dollar = RegisterGroup::from_name(text).is_some();
                    if is_name && (text.starts_with('$') || lacks_dollar) {
                        return no_such_register(range.clone(), statement);
                    } else if takes_value {
                        return self
                            .symbols
                            .not_constant(unknown, statement.site(range.clone()));
                    }
                }
            }
            _ => {}
        }
        let wanted = either(kinds.iter().map(|&kind| describe(kind)));
        statement
            .error(range.clone(), format!("expected {wanted}, found `{text}`"))
            .help(forms(spellings))
    }
}

fn wrong_count(spellings: &[Spelling], operands: &Operands, statement: &Statement) -> Problem {
    let mut counts: Vec<_> = spellings
        .iter()
        .map(|spelling| spelling.operands().len())
        .collect();
    counts.sort_unstable();
    let most = counts.last().copied().unwrap_or(0);
    let range = operands
        .as_slice()
        .get(most)
        .map_or(statement.head().range(), |excess| excess.1.clone());
    let (counts, plural) = (
        either(counts.iter().map(usize::to_string)),
        if most == 1 { "" } else { "s" },
    );
    let message = format!(
        "`{}` takes {counts} operand{plural}, not {}",
        statement.head_text(),
        operands.count
    );
    statement.error(range, message).help(forms(spellings))
}

fn wrong_value(
    operand: Operand,
    kinds: &[OperandKind],
    range: Range<usize>,
    statement: &Statement,
) -> Problem {
    if let Operand::Register(group, _) = operand {
        let help = match group.count() {
            2 => "a pair starts at an even register",
            _ => "a group of four starts at a multiple of 4",
        };
        return statement
            .error(range, format!("`{group}` is not aligned"))
            .help(help);
    }
    let limits = either(kinds.iter().map(|&kind| match kind {
        OperandKind::Upper12 => "a 32-bit value whose low 20 bits are clear".to_owned(),
        _ => format!("{} to {}", kind.range().start(), kind.range().end()),
    }));
    let value = operand.field(kinds[0], false);
    let problem = statement.error(
        range,
        format!("{value} is out of range: this operand takes {limits}"),
    );
    match kinds[0] {
        OperandKind::Branch(_) => problem.help("a constant target counts words from address 0"),
        OperandKind::Absolute(20) => problem.help("`ldconst` loads any 32-bit constant"),
        _ => problem,
    }
}

fn describe(kind: OperandKind) -> String {
    match kind {
        OperandKind::Register {
            file,
            count,
            suffix,
        } => {
            let group = match count {
                1 => format!("an ${} register", file.letter()),
                2 => format!("a pair of ${} registers", file.letter()),
                _ => format!("a group of {count} ${} registers", file.letter()),
            };
            match suffix {
                Suffix::None => group,
                _ => format!("{group} with `{}`", suffix.text()),
            }
        }
        OperandKind::Branch(_) => "a label".to_owned(),
        _ => "a constant".to_owned(),
    }
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

fn either(items: impl Iterator<Item = String>) -> String {
    distinct(items).join(" or ")
}

fn forms(spellings: &[Spelling]) -> String {
    match distinct(spellings.iter().map(Spelling::to_string)).as_slice() {
        [only] => format!("the form is `{only}`"),
        several => format!("the forms are:\n  {}", several.join("\n  ")),
    }
}
