//! What the code of a case depends on.

use std::path::PathBuf;

use ipu_isa::Target;
use ipu_isa::abi::FieldType;

use crate::case::{Case, Entry, Statements};

/// Cases with equal recipes have the same code.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Recipe {
    target: Option<Target>,
    pub(crate) defines: Vec<String>,
    entry: Entry,
    statements: Statements,
    steps: Vec<Entry>,
    sources: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    optimize: bool,
    reference: Option<String>,
    /// The registers and immediates of an inline statement follow from its operands.
    operands: Vec<(FieldType, Option<i64>)>,
}

impl Recipe {
    pub(crate) fn of(case: &Case) -> Self {
        let is_inline = matches!(case.entry.value, Entry::Statement(_));
        let operands = case.fields.iter().filter(|_| is_inline);
        Self {
            target: case.target,
            defines: case.defines.clone(),
            entry: case.entry.value.clone(),
            statements: case.statements.clone(),
            steps: Vec::from_iter(case.steps.iter().map(|it| it.case.entry.value.clone())),
            sources: case.sources.iter().map(|path| path.value.clone()).collect(),
            includes: case.includes.clone(),
            optimize: case.optimize,
            reference: (case.expect.reference.as_ref()).map(|it| it.name.value.clone()),
            operands: operands.map(|it| (it.ty, it.constant())).collect(),
        }
    }
}
