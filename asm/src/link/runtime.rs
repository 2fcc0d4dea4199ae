//! Taking in the runtime's routines that a link needs.

use std::borrow::Cow;

use super::error::Problem;
use super::{LinkError, LinkOptions};
use crate::assemble::assemble;
use crate::files::MemoryFiles;
use crate::object::{Binding, Object, SymbolValue};
use crate::options::Options;
use crate::routines::{ROUTINES, Routine};

/// `objects`, followed by the routines that they use and do not define.
pub(super) fn complete<'a>(
    objects: &'a [Object],
    options: &LinkOptions,
) -> Result<Cow<'a, [Object]>, LinkError> {
    let mut all = Cow::Borrowed(objects);
    for routine in &ROUTINES {
        if routine.is_needed(objects, options) {
            let files = MemoryFiles::new().with(routine.path, routine.source);
            let assembly = assemble(routine.path, &files, &Options::new(objects[0].target))
                .map_err(|error| Problem::new(error.to_string()))?;
            all.to_mut().push(assembly.object);
        }
    }
    Ok(all)
}

impl Routine {
    /// As with an archive, a weak reference does not bring a routine in.
    fn is_needed(&self, objects: &[Object], options: &LinkOptions) -> bool {
        let symbols = objects.iter().flat_map(|object| &object.symbols);
        let mut named = symbols.filter(|symbol| symbol.name == self.symbol);
        named
            .clone()
            .any(|symbol| symbol.value == SymbolValue::Undefined && symbol.binding != Binding::Weak)
            && !named.any(|symbol| symbol.is_exported())
            && options.defines.iter().all(|(name, _)| name != self.symbol)
    }
}
