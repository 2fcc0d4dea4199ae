//! Taking in the runtime's routines that a link needs.

use std::borrow::Cow;

use ipu_isa::Target;

use super::error::Problem;
use super::{LinkError, LinkOptions};
use crate::assemble::assemble;
use crate::files::MemoryFiles;
use crate::object::{Binding, Object, SymbolValue};
use crate::options::Options;
use crate::routines::{ROUTINES, Routine, SOURCES};

/// `objects`, followed by the routines that they use and do not define.
pub(super) fn complete<'a>(
    objects: &'a [Object],
    options: &LinkOptions,
) -> Result<Cow<'a, [Object]>, LinkError> {
    let mut all = Cow::Borrowed(objects);
    for routine in ROUTINES {
        if is_lacking(routine.symbol, objects, options) {
            all.to_mut().push(routine.assemble(objects[0].target)?);
        }
    }
    Ok(all)
}

/// Whether the objects use `name` and nothing defines it. As with an archive, a weak reference
/// does not count.
pub(super) fn is_lacking(name: &str, objects: &[Object], options: &LinkOptions) -> bool {
    let symbols = objects.iter().flat_map(|object| &object.symbols);
    let mut named = symbols.filter(|symbol| symbol.name == name);
    named
        .clone()
        .any(|symbol| symbol.value == SymbolValue::Undefined && symbol.binding != Binding::Weak)
        && !named.any(|symbol| symbol.is_exported())
        && options.defines.iter().all(|define| define.0 != name)
}

impl Routine {
    fn assemble(&self, target: Target) -> Result<Object, Problem> {
        let files = (SOURCES.iter()).fold(MemoryFiles::new(), |files, &(path, text)| {
            files.with(path, text)
        });
        let mut options = Options::new(target).define(format!("NAME={}", self.symbol));
        for &define in self.defines {
            options = options.define(define);
        }
        let assembly = assemble(self.path, &files, &options);
        Ok(assembly
            .map_err(|error| Problem::new(error.to_string()))?
            .object)
    }
}
