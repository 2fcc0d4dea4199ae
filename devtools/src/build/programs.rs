//! Compiling and assembling once for all the cases that share their code.

use std::sync::Arc;

use ipu_asm::Files;
use ipu_isa::Address;

use super::{Code, Program, Recipe};
use crate::case::{Case, ReferenceProgram};
use crate::error::Result;
use crate::memo::Memo;
use crate::place::code_base;

/// The programs that have been built.
#[derive(Default)]
pub(crate) struct Programs {
    code: Memo<Recipe, Result<Arc<Code>>>,
    references: Memo<Recipe, Result<Option<Arc<ReferenceProgram>>>>,
    /// A placement may move the code.
    placed: Memo<(Recipe, Option<Address>), Result<Arc<Program>>>,
}

impl Programs {
    pub(crate) fn code(&self, case: &Case, files: &dyn Files) -> Result<Arc<Code>> {
        (self.code).get(Recipe::of(case), || Code::build(case, files).map(Arc::new))
    }

    pub(crate) fn get(&self, case: &Case, files: &dyn Files) -> Result<Arc<Program>> {
        let code = self.code(case, files)?;
        code.check(case)?;
        let base = code_base(case, code.image.target());
        (self.placed).get((Recipe::of(case), base), || {
            let mut program = code.program(case)?;
            let build = || ReferenceProgram::build(case, &program, files);
            program.reference = self.references.get(Recipe::of(case), build)?;
            Ok(Arc::new(program))
        })
    }

    /// Whether programs were built with different `defines`, and none of those changed a byte.
    pub(crate) fn ignore_defines(&self) -> bool {
        let all = self.code.entries();
        let mut firsts: Vec<(Recipe, &Code)> = Vec::new();
        for (recipe, code) in &all {
            let Ok(code) = code else {
                return false;
            };
            let mut rest = recipe.clone();
            rest.defines.clear();
            match firsts.iter().find(|first| first.0 == rest) {
                Some(first) if first.1.image.segments() != code.image.segments() => return false,
                Some(_) => {}
                None => firsts.push((rest, code)),
            }
        }
        firsts.len() < all.len()
    }
}
