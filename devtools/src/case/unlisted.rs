//! The outputs of an inline statement that its case does not list.

use ipu_asm::{CppFile, Files, InlineStatement, OperandLocation};

use super::{Case, Entry, Field, field, sources};
use crate::build::inline;
use crate::starter::operand_type;

/// `None` if the case runs no statement, or one with a mistake, which the build then reports.
pub(super) fn statement(case: &Case, files: &dyn Files) -> Option<InlineStatement> {
    let Entry::Statement(number) = case.entry.value else {
        return None;
    };
    let source = case.sources.iter().find(|it| ipu_asm::is_cpp(&it.value))?;
    let options = case.options(sources::target_of(case, files).ok()?);
    let inline = inline::options(case);
    let statements = ipu_asm::inline_statements(&source.value, files, &options, &inline).ok()?;
    statements.into_iter().rfind(|it| it.number == number)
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
    let line_of = |name: &str| {
        case.statements.sequence.iter().find_map(|&number| {
            let only = inline::options(case).sequence(&[number]);
            let all = ipu_asm::inline_statements(&source.value, files, &options, &only).ok()?;
            let own = all.into_iter().next_back()?;
            own.operands
                .iter()
                .any(|it| it.name == name)
                .then_some(own.line)
        })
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
