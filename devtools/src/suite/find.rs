//! Telling case files from other TOML. In doubt a file is a case, so that a broken one fails.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ipu_asm::{Diagnostic, DiskFiles, Files};
use toml_edit::{Document, Table};

use super::Suite;
use crate::error::{Error, cannot_read};

/// The settings of other tools, which are passed over without a word.
const FOREIGN: &[&str] = &[
    "Cargo.toml",
    "clippy.toml",
    "deny.toml",
    "pyproject.toml",
    "rust-toolchain.toml",
    "rustfmt.toml",
];
/// Any one of these keys makes a file a case.
const MARKS: &[&str] = &[
    "sources",
    "vertex",
    "function",
    "asm",
    "fields",
    "operands",
    "arguments",
    "sweep",
    "expect",
];

#[derive(Default)]
struct Search {
    cases: Vec<PathBuf>,
    others: Vec<PathBuf>,
    /// Links can lead to a directory twice.
    visited: HashSet<PathBuf>,
}

pub(super) fn suite(paths: Vec<PathBuf>) -> Result<Suite, Error> {
    let (mut cases, mut others) = (Vec::new(), Vec::new());
    for path in paths {
        if !fs::metadata(&path).map_err(unreadable(&path))?.is_dir() {
            cases.push(path);
            continue;
        }
        let mut search = Search::default();
        search.directory(&path)?;
        if search.cases.is_empty() {
            // Among other paths that hold cases, this would go unnoticed.
            let path = path.display();
            let message = format!("there is no case file in {path}; `ipu init` writes one");
            return Err(Diagnostic::error(message).into());
        }
        cases.append(&mut search.cases);
        others.append(&mut search.others);
    }
    if cases.is_empty() {
        let message = "there is no case file: name one, or a directory of them";
        return Err(Diagnostic::error(message).into());
    }
    Ok(Suite {
        cases: in_order(cases),
        others: in_order(others),
    })
}

/// Sorted, with each file once. Paths in a case are relative to where it is named, so a link to
/// one is a case of its own.
fn in_order(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let bare = |path: PathBuf| path.strip_prefix(".").map_or(path.clone(), Path::to_owned);
    let mut paths: Vec<_> = paths.into_iter().map(bare).collect();
    paths.sort();
    let mut seen = HashSet::new();
    paths.retain(|path| {
        let directory = Path::new(".").join(path).with_file_name("").canonicalize();
        let real = directory.ok().zip(path.file_name()).map(|(a, b)| a.join(b));
        seen.insert(real.unwrap_or_else(|| path.clone()))
    });
    paths
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |reason| Diagnostic::error(cannot_read(path, reason)).into()
}

impl Search {
    fn directory(&mut self, directory: &Path) -> Result<(), Error> {
        let unreadable = unreadable(directory);
        if !(self.visited).insert(directory.canonicalize().map_err(&unreadable)?) {
            return Ok(());
        }
        let entries = fs::read_dir(directory).map_err(&unreadable)?;
        let paths: io::Result<Vec<_>> = entries.map(|entry| Ok(entry?.path())).collect();
        let mut paths = paths.map_err(&unreadable)?;
        paths.sort();
        for path in paths {
            if is_passed_over(&path) {
                continue;
            }
            if path.is_dir() {
                if !holds_builds(&path) {
                    self.directory(&path)?;
                }
            } else if is_toml(&path) {
                match is_something_else(&path) {
                    true => self.others.push(path),
                    false => self.cases.push(path),
                }
            }
        }
        Ok(())
    }
}

/// Whether a search of its directory would take this file for a case.
pub fn is_case(path: &Path) -> bool {
    is_toml(path) && !is_passed_over(path) && !is_something_else(path)
}

pub(crate) fn is_toml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("toml"))
}

/// Cargo, among others, marks the directory of its builds so.
pub(crate) fn holds_builds(directory: &Path) -> bool {
    directory.join("CACHEDIR.TAG").exists()
}

pub(crate) fn is_passed_over(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || FOREIGN.contains(&&*name)
}

/// Whether `path` is no regular file, or is sound TOML about something else.
fn is_something_else(path: &Path) -> bool {
    if path.exists() && !path.is_file() {
        return true;
    }
    let bytes = DiskFiles.read(path).unwrap_or_default();
    Document::parse(ipu_asm::decode(&bytes))
        .is_ok_and(|document| !document.is_empty() && !is_marked(&document))
}

fn is_marked(document: &Table) -> bool {
    MARKS.iter().any(|key| document.contains_key(key))
}

/// Whether a file that is being typed is a case. Here doubt speaks against it, so broken TOML needs
/// a line above its tables that gives `sources`.
pub(crate) fn is_case_text(path: &Path, text: &str) -> bool {
    let gives_sources = |line: &str| line.split('=').next().map(str::trim) == Some("sources");
    let mut top = text.lines().take_while(|line| !line.starts_with('['));
    is_toml(path)
        && !is_passed_over(path)
        && Document::parse(text).map_or_else(|_| top.any(gives_sources), |it| is_marked(&it))
}
