//! What an editor shows of assembly and case files as they are typed. It knows no protocol.
//!
//! ```
//! use std::path::Path;
//! use ipu_devtools::editor::{Position, Settings, Workspace};
//!
//! let (mut workspace, path) = (Workspace::new(Settings::default()), Path::new("/unsaved/k.S"));
//! workspace.open(path, "#define sum m4\nadd $sum, $sum,".into());
//! assert_eq!(workspace.problems(path)[0].range.start.line, 1);
//! let hover = workspace.hover(path, Position { line: 1, column: 6 }).unwrap();
//! assert!(hover.markdown.contains("`$m4`"));
//! ```

mod buffers;
mod cases;
mod complete;
mod hints;
mod hover;
mod names;
mod problems;
mod project;
mod text;
mod unit;
mod words;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use ipu_asm::{Diagnostic, is_cpp};
use ipu_isa::Target;

use crate::suite::{is_case_text, is_toml};
use buffers::{Buffers, Reading};
pub use complete::{Completion, CompletionKind, Completions};
pub use hints::Hint;
pub use hover::Hover;
pub use problems::Problem;
use project::{Origin, Project, is_header};
use text::Text;
pub use text::{Location, Position};
use unit::Unit;

/// What holds for all files.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The directories in which to look for cases, and for the sources that include a header.
    pub roots: Vec<PathBuf>,
    /// Directories to search for the included files of a source that no case names.
    pub includes: Vec<PathBuf>,
    /// The macros of such a source, spelled as after `-D`.
    pub defines: Vec<String>,
    /// Its chip.
    pub target: Target,
}

/// What an open file was found to be.
enum Contents {
    Assembly(Box<Unit>),
    Case(Vec<Diagnostic>),
    Other,
}

struct Checked {
    contents: Contents,
    /// The files that were read or looked for.
    reads: HashSet<PathBuf>,
}

/// The open files, which take the place of those on disk. Each is checked when it is next asked
/// about, so a run of edits costs one check. Paths are absolute, and have no `..`.
pub struct Workspace {
    buffers: Buffers,
    project: Project,
    origins: HashMap<PathBuf, Origin>,
    checked: HashMap<PathBuf, Checked>,
}

impl Workspace {
    /// A workspace with no open file.
    pub fn new(settings: Settings) -> Self {
        Self {
            buffers: Buffers::default(),
            project: Project::new(settings),
            origins: HashMap::new(),
            checked: HashMap::new(),
        }
    }

    /// Opens a file with this text.
    pub fn open(&mut self, path: &Path, text: String) {
        self.buffers.0.insert(path.to_owned(), Text::new(text));
        // An open source is the better one to read a header through.
        self.origins.retain(|path, origin| origin.source == *path);
        self.checked
            .retain(|path, _| self.origins.contains_key(path) || is_toml(path));
        self.touch(path);
    }

    /// Replaces a range of an open file, or else all of it.
    pub fn edit(&mut self, path: &Path, range: Option<Range<Position>>, new: &str) {
        if let Some(text) = self.buffers.0.get_mut(path) {
            text.replace(range, new);
            self.touch(path);
        }
    }

    /// Gives a file back to the disk.
    pub fn close(&mut self, path: &Path) {
        self.buffers.0.remove(path);
        self.origins.remove(path);
        self.touch(path);
    }

    /// Forgets all that was read from the disk.
    pub fn reload(&mut self) {
        self.project.reload();
        self.origins.clear();
        self.checked.clear();
    }

    /// Drops the results that a change of this file may have outdated.
    fn touch(&mut self, changed: &Path) {
        if is_toml(changed) {
            self.origins.clear();
        }
        self.checked.retain(|path, checked| {
            let is_placed = is_toml(path) || self.origins.contains_key(path);
            is_placed && path != changed && !checked.reads.contains(changed)
        });
    }

    /// The open files that have not been checked since a change that bears on them.
    pub fn outdated(&self) -> impl Iterator<Item = &Path> {
        let paths = self.buffers.0.keys();
        paths
            .filter(|&path| !self.checked.contains_key(path))
            .map(PathBuf::as_path)
    }

    fn check(&mut self, path: &Path) -> Option<View<'_>> {
        let text = self.buffers.0.get(path)?;
        if !self.checked.contains_key(path) {
            let files = Reading::new(&self.buffers);
            let contents = if is_case_text(path, text.as_str()) {
                Contents::Case(cases::check(path, &files))
            } else if is_toml(path) || (is_cpp(path) && !is_header(path)) {
                Contents::Other
            } else {
                let known = self.origins.remove(path);
                let origin = known.or_else(|| self.project.origin(path, &self.buffers));
                // A header that no assembly includes is more likely C++.
                let has_assembly = |text: &str| text.contains('$') || text.contains(".macro");
                let is_ours = origin.is_some() || !is_cpp(path) || has_assembly(text.as_str());
                let read = || Unit::new(path, origin.as_ref(), self.project.settings(), &files);
                let unit = is_ours.then(read).flatten();
                self.origins.extend(origin.map(|it| (path.to_owned(), it)));
                unit.map_or(Contents::Other, |unit| Contents::Assembly(unit.into()))
            };
            let reads = files.into_paths();
            self.checked
                .insert(path.to_owned(), Checked { contents, reads });
        }
        let (path, checked) = self.checked.get_key_value(path)?;
        Some(View {
            path,
            text,
            contents: &checked.contents,
            buffers: &self.buffers,
        })
    }

    /// The errors, warnings and lints to show in a file.
    pub fn problems(&mut self, path: &Path) -> Vec<Problem> {
        self.check(path)
            .map(|view| problems::find(&view))
            .unwrap_or_default()
    }

    /// What the word at a position stands for.
    pub fn hover(&mut self, path: &Path, at: Position) -> Option<Hover> {
        let view = self.check(path)?;
        hover::find(&view, view.unit()?, at)
    }

    /// Where the name or the file at a position is defined.
    pub fn definition(&mut self, path: &Path, at: Position) -> Option<Location> {
        let view = self.check(path)?;
        match view.contents {
            Contents::Assembly(unit) => names::definition(&view, unit, at),
            Contents::Case(_) => cases::named_file(&view, at),
            Contents::Other => None,
        }
    }

    /// The words that could stand at a position.
    pub fn completions(&mut self, path: &Path, at: Position) -> Option<Completions> {
        let view = self.check(path)?;
        match view.contents {
            Contents::Assembly(unit) => complete::find(&view, unit, at),
            Contents::Case(_) => cases::keys(&view, at),
            Contents::Other => None,
        }
    }

    /// The costs of a file's lines and loops. Code that has errors has none.
    pub fn hints(&mut self, path: &Path) -> Vec<Hint> {
        let hints = |view: View| Some(hints::find(&view, view.unit()?.analysis.as_ref()?));
        self.check(path).and_then(hints).unwrap_or_default()
    }
}

/// An open file that has been checked.
struct View<'a> {
    path: &'a Path,
    text: &'a Text,
    contents: &'a Contents,
    buffers: &'a Buffers,
}

impl<'a> View<'a> {
    fn unit(&self) -> Option<&'a Unit> {
        match self.contents {
            Contents::Assembly(unit) => Some(unit),
            _ => None,
        }
    }

    /// Whether the assembler's name for a file means this one.
    fn is(&self, file: &str) -> bool {
        let file = Path::new(file);
        file.file_name() == self.path.file_name() && ipu_asm::normalize(file) == self.path
    }
}
