//! A C++ file and every header that it might include, read once and without clang.
//!
//! Conditions are not evaluated, so some of the headers go unused. Clang works on a copy.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use ipu_asm::{Files, decode};

use super::cache::Key;
use super::{Error, ErrorKind, Options};
use crate::back::BUILT_IN;

/// Our headers, by the names that include them.
pub const HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

const MAX_FILES: usize = 10_000;
const MAX_MIB: usize = 64;

#[derive(Debug, Hash)]
pub struct Source {
    /// The path that messages and line tables give.
    pub name: PathBuf,
    pub text: String,
}

/// The files of one compile.
#[derive(Debug, Default, Hash)]
pub struct Sources {
    main: PathBuf,
    pub include_dirs: Vec<PathBuf>,
    /// By their [`location`]s.
    pub files: BTreeMap<PathBuf, Source>,
    /// The directories that some path passes through, if only to leave by `..`.
    pub directories: BTreeSet<PathBuf>,
}

impl Sources {
    pub fn read(path: &Path, files: &dyn Files, options: &Options) -> Result<Self, Error> {
        let unreadable =
            |error| ErrorKind::Io.saying(format!("cannot read {}: {error}", path.display()));
        let mut sources = Self {
            main: path.into(),
            include_dirs: options.include_dirs.clone(),
            ..Self::default()
        };
        let mut found = vec![(
            path.to_owned(),
            decode(&files.read(path).map_err(unreadable)?),
        )];
        let mut tried = BTreeSet::new();
        // A macro may give the name of a header: any such name, to any file that asks for one.
        let mut names = BTreeSet::from_iter(options.defines.iter().flat_map(|it| file_names(it)));
        let mut askers = BTreeSet::new();
        while !found.is_empty() {
            let mut paths = Vec::new();
            for (path, text) in found.drain(..) {
                let directory = path.parent().unwrap_or(Path::new("")).to_owned();
                if sources.add(path, &text)? {
                    for name in included(&text) {
                        match name {
                            Some(name) => paths.extend(sources.places(&directory, name)),
                            None => drop(askers.insert(directory.clone())),
                        }
                    }
                    names.extend(directives(&text).flat_map(file_names));
                }
            }
            for directory in &askers {
                paths.extend(
                    names
                        .iter()
                        .flat_map(|name| sources.places(directory, name)),
                );
            }
            for path in paths.into_iter().filter(|path| tried.insert(path.clone())) {
                found.extend(header(&path, files).map(|text| (path, text)));
            }
        }
        Ok(sources)
    }

    /// Gives whether the file is new.
    fn add(&mut self, path: PathBuf, text: &str) -> Result<bool, Error> {
        self.directories
            .extend(path.ancestors().skip(1).map(location));
        let problem = match self.files.get(&location(&path)) {
            Some(known) if known.text == text => return Ok(false),
            Some(known) => format!(
                "{} and {} differ only by a link; name that directory without `..`",
                known.name.display(),
                path.display()
            ),
            None => {
                let size = self
                    .files
                    .values()
                    .fold(text.len(), |sum, it| sum + it.text.len());
                if self.files.len() < MAX_FILES && size <= MAX_MIB << 20 {
                    let source = Source {
                        name: tidy(&path),
                        text: text.into(),
                    };
                    return Ok(self.files.insert(location(&path), source).is_none());
                }
                format!(
                    "{} includes over {MAX_FILES} files or {MAX_MIB} MiB",
                    self.name()
                )
            }
        };
        Err(ErrorKind::Invalid.saying(problem))
    }

    fn places(&self, directory: &Path, name: &str) -> Vec<PathBuf> {
        let others = self.include_dirs.iter().map(PathBuf::as_path);
        [directory]
            .into_iter()
            .chain(others)
            .map(|it| it.join(name))
            .collect()
    }

    pub fn path(&self) -> &Path {
        &self.main
    }

    pub fn name(&self) -> std::path::Display<'_> {
        self.main.display()
    }

    pub fn key(&self) -> Key {
        Key::of(self)
    }

    /// The text of a file or of one of our headers, by the name that clang gives it.
    pub fn text(&self, name: &str) -> Option<&str> {
        let ours = name
            .strip_prefix(BUILT_IN)
            .and_then(|name| HEADERS.iter().find(|it| it.0 == name));
        (ours.map(|it| it.1)).or_else(|| Some(&self.files.get(&location(name.as_ref()))?.text))
    }
}

impl Files for Sources {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let text = self.text(&path.to_string_lossy());
        Ok(text.ok_or(io::ErrorKind::NotFound)?.into())
    }
}

/// A file that is there and cannot be read is an error only if it is really included.
fn header(path: &Path, files: &dyn Files) -> Option<String> {
    use io::ErrorKind::{InvalidFilename, InvalidInput, IsADirectory, NotADirectory, NotFound};
    match files.read(path) {
        Ok(bytes) => Some(decode(&bytes)),
        Err(error) => match error.kind() {
            NotFound | IsADirectory | NotADirectory | InvalidFilename | InvalidInput => None,
            _ => Some(format!("#error cannot read this file: {error}\n")),
        },
    }
}

/// The path without its `.` and `..` steps, as far as it has names to cancel them.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(step),
        }
    }
    tidy
}

/// Where a file lies in the copy: its absolute path, without the root.
pub fn location(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or(path.into());
    let is_name = |step: &Component| matches!(step, Component::Normal(_));
    tidy(&absolute).components().filter(is_name).collect()
}

/// The name after each `#include`, `__has_include`, `.include` and the like; `None` for a macro.
fn included(text: &str) -> impl Iterator<Item = Option<&str>> {
    let words = ["include", "import", "incbin"].into_iter();
    words
        .flat_map(|word| text.match_indices(word))
        .filter_map(|(at, word)| {
            let before = text[..at].trim_end_matches([' ', '\t']);
            let mut rest = text[at + word.len()..].trim_start_matches("_next");
            loop {
                rest = rest.trim_start_matches([' ', '\t', '(', '\\', '\n']);
                match rest.strip_prefix("/*").and_then(|it| it.split_once("*/")) {
                    Some((_, after)) => rest = after,
                    None => break,
                }
            }
            match rest.strip_prefix(['"', '<']) {
                _ if !before.ends_with(['#', '_', '.', '/', '\n']) => None,
                Some(name) => Some(name.split(['"', '>', '\\', '\n']).next()),
                None => (before.ends_with('#') || before.ends_with("__has_")).then_some(None),
            }
        })
}

fn directives(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| line.trim_start().starts_with('#'))
}

/// The words that look like the names of files.
fn file_names(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-+./".contains(c));
    let has_suffix = |word: &&str| {
        word.rsplit_once('.')
            .is_some_and(|it| it.1.starts_with(char::is_alphabetic))
    };
    words.filter(has_suffix).map(String::from)
}
