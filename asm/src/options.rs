//! What to assemble, and for which chip.

use std::path::PathBuf;

use ipu_isa::Target;

/// The settings of one assembly.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The chip to assemble for.
    pub target: Target,
    /// Directories to search for included files, in order.
    pub include_dirs: Vec<PathBuf>,
    /// Preprocessor macros, each spelled as after `-D`: `NAME`, `NAME=VALUE` or `NAME(x)=BODY`.
    pub defines: Vec<String>,
}

impl Options {
    /// Settings for `target`, with no include directories and no macros.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            include_dirs: Vec::new(),
            defines: Vec::new(),
        }
    }

    /// Adds a directory to search for included files.
    #[must_use]
    pub fn include_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(dir.into());
        self
    }

    /// Adds a preprocessor macro, spelled as after `-D`.
    #[must_use]
    pub fn define(mut self, definition: impl Into<String>) -> Self {
        self.defines.push(definition.into());
        self
    }
}

/// Assembly text lifted out of another file, such as the `asm` statements of a C++ source.
///
/// Diagnostics and line tables name the lines of that file. The C preprocessor does not run on a
/// fragment; assembler macros do.
#[derive(Clone, Debug)]
pub struct Fragment {
    pub(crate) file: PathBuf,
    pub(crate) text: String,
    /// For each line of `text`, its line in `file`.
    pub(crate) lines: Vec<u32>,
}

impl Fragment {
    /// An empty fragment of `file`.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            text: String::new(),
            lines: Vec::new(),
        }
    }

    /// Appends `text`, every line of which stands for `line` (counted from 1) of the file.
    pub fn push(&mut self, line: u32, text: &str) {
        for piece in text.lines().flat_map(|piece| piece.split('\r')) {
            self.text.push_str(piece);
            self.text.push('\n');
            self.lines.push(line);
        }
    }
}
