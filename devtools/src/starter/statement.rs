//! The starter case of an inline statement.

use std::path::Path;

use ipu_asm::{
    AssembleError, CppFile, Diagnostic, Files, InlineOperand, InlineOptions, OperandLocation,
    Options, Variable, assemble_inline,
};
use ipu_isa::RegisterGroup;
use ipu_isa::abi::{FieldType, RegisterClass, Shape};

use super::{Starter, line, placeholder, quoted};
use crate::error::{Error, Result};

/// The numbers of the file's statements. If some do not assemble, the first is worth a try.
pub(super) fn numbers(path: &Path, options: &Options, files: &dyn Files) -> Vec<usize> {
    match assemble_inline(path, files, options, &InlineOptions::new()) {
        Ok(assembly) => assembly
            .object
            .statements()
            .iter()
            .map(|statement| statement.number)
            .collect(),
        Err(_) => vec![1],
    }
}

/// The case without its sources and options.
pub(super) fn body(
    path: &Path,
    number: usize,
    options: &Options,
    files: &dyn Files,
) -> Result<Starter> {
    let assembly = assemble_inline(path, files, options, &InlineOptions::new().only(number))
        .map_err(|error| match error {
            AssembleError::Invalid(errors) => Error::Code(errors),
            AssembleError::NoSuchStatement(error) => Error::Case(error),
            other => Diagnostic::error(other.to_string()).into(),
        })?;
    let mut statements = assembly.object.statements().iter();
    let statement = statements
        .rfind(|statement| statement.number == number)
        .ok_or_else(|| Diagnostic::error(format!("there is no asm statement {number}")))?;
    let file = CppFile::read(path, files, options).map_err(Error::Case)?;
    let variable = |name: &str| file.variable(name, statement.line);
    let mut text = format!("asm = {number}  # line {}\n\n[operands]\n", statement.line);
    let mut names: Vec<_> = statement
        .operands
        .iter()
        .map(|operand| operand.name.clone())
        .collect();
    for InlineOperand {
        name,
        constraint,
        expression,
        location,
        ..
    } in &statement.operands
    {
        let &OperandLocation::Register(registers) = location else {
            continue;
        };
        let declared = variable(expression);
        let packs = declared.iter().flat_map(|declared| &declared.packs);
        let pointers: Vec<_> = packs
            .map_while(|name| Some((name, variable(name)?)))
            .collect();
        let remark = format!("\"{constraint}\"({expression})");
        if pointers.is_empty() {
            let spelling = operand_type(declared.as_ref(), expression, registers);
            text += &line(name, &keys(&spelling), &remark);
            continue;
        }
        let packed: toml_edit::Array = pointers.iter().map(|pointer| pointer.0).collect();
        text += &line(name, &format!("type = \"uint2\", pack = {packed}"), &remark);
        for (name, pointer) in pointers {
            if !names.contains(name) {
                let spelling =
                    if pointer.spelling.contains('*') && parsed(&pointer.spelling).is_some() {
                        &pointer.spelling
                    } else {
                        "float*"
                    };
                text += &line(name, &keys(spelling), "");
                names.push(name.clone());
            }
        }
    }
    Ok(Starter {
        text,
        subject: format!("asm statement {number}"),
        choices: 1,
    })
}

fn parsed(spelling: &str) -> Option<FieldType> {
    spelling.parse().ok()
}

fn keys(spelling: &str) -> String {
    let data = parsed(spelling)
        .map(|ty| placeholder(&ty))
        .unwrap_or_default();
    format!("type = {}, {data}", quoted(spelling))
}

/// The declared type where it fits the registers, and else the plainest type that does.
pub(crate) fn operand_type(
    declared: Option<&Variable>,
    expression: &str,
    registers: RegisterGroup,
) -> String {
    let written = declared.map_or("", |declared| &declared.spelling);
    let class = RegisterClass::of_group(registers);
    let fits = parsed(written).is_some_and(|ty| {
        RegisterClass::of_type(&ty) == class
            && (ty.shape == Shape::Value(1) || written.contains('*'))
    });
    match class {
        Some(_) if fits => written,
        Some(RegisterClass::Main) if written.contains('*') || expression.starts_with('&') => {
            "float*"
        }
        Some(RegisterClass::Main) => "int",
        Some(RegisterClass::Aux) => "float",
        Some(RegisterClass::AuxPair) => "float2",
        Some(RegisterClass::AuxQuad) => "float4",
        _ => "uint2",
    }
    .to_owned()
}
