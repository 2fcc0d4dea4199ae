//! Which file beside the sources of a case defines a symbol that they lack.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ipu_asm::{Files, Options};
use ipu_isa::Target;

use crate::case::Case;

/// The most files that are searched, which bounds the delay of a failed link.
const MOST_FILES: usize = 200;

/// The assembly files in the directories of the sources. Each is assembled at most once.
pub(super) struct Neighbours<'a> {
    files: &'a dyn Files,
    options: Options,
    unread: Vec<PathBuf>,
    exports: HashMap<String, PathBuf>,
}

impl<'a> Neighbours<'a> {
    pub(super) fn new(case: &Case, target: Target, files: &'a dyn Files) -> Self {
        let sources: BTreeSet<&Path> = case.sources.iter().map(|path| &*path.value).collect();
        let directories: BTreeSet<_> = sources.iter().filter_map(|path| path.parent()).collect();
        let others: BTreeSet<_> = directories
            .into_iter()
            .flat_map(|directory| files.list(directory))
            .filter(|path| {
                path.extension()
                    .is_some_and(|e| e.eq_ignore_ascii_case("s"))
            })
            .filter(|path| !sources.contains(path.as_path()))
            .collect();
        Self {
            files,
            options: case.options(target),
            unread: others.into_iter().take(MOST_FILES).collect(),
            exports: HashMap::new(),
        }
    }

    /// Advice to add the file that exports `symbol`, if there is one.
    pub(super) fn cure(&mut self, symbol: &str) -> Option<String> {
        // A macro can build the name, so files that do not spell it are tried too, but later.
        self.unread.sort_by_cached_key(|path| {
            let text = self.files.read(path).unwrap_or_default();
            ipu_asm::decode(&text).contains(symbol)
        });
        while !self.exports.contains_key(symbol) {
            let path = self.unread.pop()?;
            if let Ok(assembly) = ipu_asm::assemble(&path, self.files, &self.options) {
                for name in assembly.object.exports() {
                    self.exports.insert(name.to_owned(), path.clone());
                }
            }
        }
        let path = self.exports[symbol].display();
        Some(format!(
            "{path} defines it; add that file to the case's `sources`"
        ))
    }
}
