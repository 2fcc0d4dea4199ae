//! What a link still needs from other objects.

use super::names::Names;
use super::{LinkOptions, SectionId, stack};
use crate::object::Object;
use crate::routines::ROUTINES;

/// The entries of `options` that nothing defines, and then the undefined symbols that the others
/// lead to. Those that the linker or a loader supplies are left out.
///
/// ```
/// use ipu_asm::{LinkOptions, MemoryFiles, Options, assemble, lacking_symbols};
/// use ipu_isa::Target;
///
/// let source = "a: call $lr, f; call $lr, memcpy\n.section .text.b\nb: call $lr, g";
/// let files = MemoryFiles::new().with("k.S", source);
/// let objects = [assemble("k.S", &files, &Options::new(Target::Ipu2))?.object];
/// assert_eq!(lacking_symbols(&objects, &LinkOptions::new()), ["f", "g"]);
/// assert_eq!(lacking_symbols(&objects, &LinkOptions::new().entry("a").entry("c")), ["c", "f"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn lacking_symbols(objects: &[Object], options: &LinkOptions) -> Vec<String> {
    let names = Names::new(objects, options, &mut Vec::new());
    let (mut lacking, mut roots) = (Vec::new(), Vec::new());
    for entry in &options.entries {
        match names.entry(entry) {
            Ok(place) => roots.extend(place.section),
            Err(_) => lacking.push(entry.clone()),
        }
    }
    if options.entries.is_empty() {
        roots.extend(SectionId::loaded(objects));
    }
    let is_supplied = |name: &str| {
        stack::SYMBOLS.contains(&name) || ROUTINES.iter().any(|routine| routine.symbol == name)
    };
    let used = names.follow(roots).1.into_iter().map(|(.., name)| name);
    lacking.extend(used.filter(|name| !is_supplied(name)).map(String::from));
    lacking
}
