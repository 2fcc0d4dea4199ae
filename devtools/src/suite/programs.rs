//! Assembling once for all the points of a case that share a program.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ipu_asm::DiskFiles;
use ipu_isa::abi::FieldType;
use ipu_isa::{Address, Target};

use crate::build::Program;
use crate::case::{Case, Entry, Field};
use crate::error::Result;
use crate::place::code_base;

type Slot = Arc<OnceLock<Result<Arc<Program>>>>;

/// The programs that have been built.
#[derive(Default)]
pub(super) struct Programs(Mutex<Vec<(Recipe, Slot)>>);

/// All that [`Program::build`] reads of a case.
#[derive(Clone, PartialEq)]
struct Recipe {
    target: Option<Target>,
    defines: Vec<String>,
    entry: Entry,
    sources: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    /// Without a target in the case, any chip's tells two bases apart.
    base: Option<Address>,
    /// The registers and immediates of an inline statement follow from its operands.
    operands: Vec<(FieldType, Option<i64>)>,
}

impl Recipe {
    fn of(case: &Case) -> Self {
        let is_inline = matches!(case.entry.value, Entry::Statement(_));
        let operands = case.fields.iter().filter(|_| is_inline);
        Self {
            target: case.target,
            defines: case.defines.clone(),
            entry: case.entry.value.clone(),
            sources: case.sources.iter().map(|path| path.value.clone()).collect(),
            base: code_base(case, case.target.unwrap_or_default()),
            includes: case.includes.clone(),
            operands: operands.map(|it: &Field| (it.ty, it.constant())).collect(),
        }
    }
}

impl Programs {
    pub(super) fn get(&self, case: &Case) -> Result<Arc<Program>> {
        let build = || Program::build(case, &DiskFiles).map(Arc::new);
        self.slot(Recipe::of(case)).get_or_init(build).clone()
    }

    /// Whether programs were built with different `defines`, and none of those changed a byte.
    pub(super) fn ignore_defines(&self) -> bool {
        let slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut firsts: Vec<(Recipe, &Program)> = Vec::new();
        for (recipe, slot) in slots.iter() {
            let Some(Ok(program)) = slot.get() else {
                return false;
            };
            let rest = Recipe {
                defines: Vec::new(),
                ..recipe.clone()
            };
            match firsts.iter().find(|first| first.0 == rest) {
                Some(first) if first.1.image.segments() != program.image.segments() => {
                    return false;
                }
                Some(_) => {}
                None => firsts.push((rest, program)),
            }
        }
        firsts.len() < slots.len()
    }

    fn slot(&self, recipe: Recipe) -> Slot {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, slot)) = slots.iter().find(|known| known.0 == recipe) {
            return slot.clone();
        }
        let slot = Slot::default();
        slots.push((recipe, slot.clone()));
        slot
    }
}
