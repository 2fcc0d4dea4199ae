//! Stand-ins for the routines of Graphcore's runtime, which a link takes in when it needs them.

use std::borrow::Cow;

use super::error::Problem;
use super::{LinkError, LinkOptions};
use crate::assemble::assemble;
use crate::files::MemoryFiles;
use crate::object::{Binding, Object, SymbolValue};
use crate::options::Options;

/// One routine. None calls another.
struct Routine {
    symbol: &'static str,
    path: &'static str,
    source: &'static str,
}

macro_rules! routine {
    ($symbol:literal, $file:literal) => {
        Routine {
            symbol: $symbol,
            path: concat!("<built-in>/", $file),
            source: include_str!(concat!("runtime/", $file)),
        }
    };
}

const ROUTINES: [Routine; 4] = [
    routine!("_Longmemcpy_entry", "memcpy.S"),
    routine!(
        "_ZN6popops32checkAccuracyWhenCastComputeImplIfDhEEbT_f",
        "check_accuracy.S"
    ),
    routine!("__st16f", "store_half.S"),
    routine!("_stackoverflow", "stack_overflow.S"),
];

/// The text of a routine, by the path that line tables give it.
pub(crate) fn source(path: &str) -> Option<&'static str> {
    let routine = ROUTINES.iter().find(|routine| routine.path == path)?;
    Some(routine.source)
}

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
