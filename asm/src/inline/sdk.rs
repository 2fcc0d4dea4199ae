//! The macros that a vertex file gets from its compiler and from the SDK's headers.

use std::cell::RefCell;
use std::collections::HashMap;

use ipu_isa::Target;

use crate::assemble::assemble;
use crate::files::MemoryFiles;
use crate::options::Options;

/// Asks the assembler for each value, so that C++ and assembly cannot disagree.
pub(super) struct SdkConstants {
    target: Target,
    known: RefCell<HashMap<String, Option<i64>>>,
}

impl SdkConstants {
    pub(super) fn new(target: Target) -> Self {
        Self {
            target,
            known: RefCell::default(),
        }
    }

    /// The value of the integer macro `name`.
    pub(super) fn get(&self, name: &str) -> Option<i64> {
        let mut known = self.known.borrow_mut();
        *known
            .entry(name.to_owned())
            .or_insert_with(|| self.assemble(name))
    }

    fn assemble(&self, name: &str) -> Option<i64> {
        let source = format!(
            "#include <poplar/TileConstants.hpp>\n#include <poplar/AvailableVTypes.h>\n\
             #ifdef {name}\n.section .rodata.value, \"a\"\n.quad {name}\n#endif\n"
        );
        let files = MemoryFiles::new().with("value.S", source);
        let object = assemble("value.S", &files, &Options::new(self.target))
            .ok()?
            .object;
        let section = object
            .sections
            .iter()
            .find(|section| section.name == ".rodata.value")?;
        let bytes = section.bytes[..]
            .try_into()
            .ok()
            .filter(|_| section.relocations.is_empty())?;
        Some(i64::from_le_bytes(bytes))
    }
}
