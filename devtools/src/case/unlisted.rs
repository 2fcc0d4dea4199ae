//! The inline statements of a case, and their outputs that it does not list.

use ipu_asm::{CppFile, Files, InlineOptions, InlineStatement, OperandLocation};

use super::{Case, Entry, Field, field, sources};
use crate::build::inline;
use crate::starter::operand_type;

/// `None` if the case runs no statement, or one with a mistake, which the build then reports.
pub(super) fn statement(case: &Case, files: &dyn Files) -> Option<InlineStatement> {
    let Entry::Statement(number) = case.entry.value else {
        return None;
    };
    let statements = read(case, files, &inline::options(case))?;
    statements.into_iter().rfind(|it| it.number == number)
}

/// Each statement of a list by itself, in order.
pub(super) fn of_sequence(case: &Case, files: &dyn Files) -> Vec<InlineStatement> {
    let alone = |&number| read(case, files, &inline::options(case).sequence(&[number]))?.pop();
    case.statements.sequence.iter().filter_map(alone).collect()
}

fn read(case: &Case, files: &dyn Files, inline: &InlineOptions) -> Option<Vec<InlineStatement>> {
    let source = case.sources.iter().find(|it| ipu_asm::is_cpp(&it.value))?;
    let options = case.options(sources::target_of(case, files).ok()?);
    ipu_asm::inline_statements(&source.value, files, &options, inline).ok()
}

pub(super) fn outputs(case: &Case, files: &dyn Files) -> Option<Vec<Field>> {
    let statement = statement(case, files)?;
    let source = case.sources.iter().find(|it| ipu_asm::is_cpp(&it.value))?;
    let options = case.options(sources::target_of(case, files).ok()?);
    let is_listed = |name: &String| case.fields.iter().any(|field| field.name.value == *name);
    let unlisted = statement
        .operands
        .iter()
        .filter(|it| !it.is_read() && !is_listed(&it.name));
    let mut unlisted = unlisted.peekable();
    unlisted.peek()?;
    let file = CppFile::read(&source.value, files, &options).ok();
    // In a sequence, a variable is declared where the first statement that has it stands.
    let sequence = of_sequence(case, files);
    let line_of = |name: &str| {
        let has_it = |own: &&InlineStatement| own.operands.iter().any(|it| it.name == name);
        sequence.iter().find(has_it).map(|own| own.line)
    };
    let fields = unlisted.filter_map(|operand| {
        let OperandLocation::Register(registers) = operand.location else {
            return None;
        };
        let line = line_of(&operand.name).unwrap_or(statement.line);
        let declared = (file.as_ref()).and_then(|it| it.variable(&operand.expression, line));
        let spelling = operand_type(declared.as_ref(), &operand.expression, registers);
        let value = if spelling.contains('*') {
            "unsigned"
        } else {
            &spelling
        };
        Some(field::returned(
            operand.name.clone().into(),
            value.parse().ok()?,
        ))
    });
    Some(fields.collect())
}
