//! The case that a file stands for, whether it is a case file or code.

use std::path::Path;

use ipu_asm::{Diagnostic, Files};
use ipu_isa::abi::VertexKind;

use crate::case::{Case, Entry, Overrides, find_class};
use crate::error::Result;

impl Case {
    /// Reads a case file, or makes a case with no fields for a source, an object or an image.
    /// `entry` and `kind` replace the vertex and the way that it is launched.
    ///
    /// # Errors
    ///
    /// If the case is wrong, or if it has no vertex to replace.
    pub fn open(
        path: &Path,
        files: &dyn Files,
        overrides: &Overrides,
        entry: Option<&str>,
        kind: Option<VertexKind>,
    ) -> Result<Self> {
        let ends = |wanted| (path.extension()).is_some_and(|it| it.eq_ignore_ascii_case(wanted));
        let is_code = ends("s") || ends("o") || ends("elf") || ipu_asm::is_cpp(path);
        let vertex = |name, kind| Entry::Vertex { name, kind };
        let mut case = if !ends("toml") && (is_code || entry.is_some()) {
            let mut case = Self::bare(path, vertex(None, VertexKind::Worker));
            overrides.apply(&mut case);
            case
        } else {
            Self::read_with(path, files, overrides)?
        };
        if !case.steps.is_empty() && (entry.is_some() || kind.is_some()) {
            let message =
                "--entry and --kind are for one vertex, and this case runs a list of them";
            return Err(Diagnostic::error(message).into());
        }
        if let Entry::Vertex { kind: own, .. } = &mut case.entry.value {
            let old = *own;
            *own = kind.unwrap_or(old);
            if let Some(name) = entry {
                case.entry = vertex(Some(name.to_owned()), old).into();
                // The build reports whatever keeps the class from being found.
                let class = find_class(&case, &case.entry.with(name.to_owned()), files);
                let compiled = class.ok().flatten().filter(|class| class.is_compiled);
                let own = compiled.and_then(|class| class.kind.ok()).unwrap_or(old);
                case.entry.value = vertex(Some(name.to_owned()), kind.unwrap_or(own));
            }
        } else if entry.is_some() || kind.is_some() {
            let message = "--entry and --kind are for a vertex, and this case runs an asm statement or a function";
            return Err(Diagnostic::error(message).into());
        }
        Ok(case)
    }
}
