//! The copy of the sources and of our headers that clang reads. Each file keeps its own name.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;

use super::sources::{HEADERS, Source, Sources, location};
use super::tokens::quote;
use super::{Error, ErrorKind};
use crate::back::BUILT_IN;

/// The header that every file starts with.
const PRELUDE: &str = "ipu_prelude.h";

/// A copy on disk, which lasts as long as this value.
pub struct Copy {
    directory: TempDir,
    /// The arguments that make clang read it.
    pub arguments: Vec<OsString>,
}

impl Copy {
    pub fn of(sources: &Sources) -> Result<Self, Error> {
        Self::write(sources).map_err(|error| {
            let name = sources.name();
            ErrorKind::Io.saying(format!(
                "cannot copy {name} to a temporary directory: {error}"
            ))
        })
    }

    fn write(sources: &Sources) -> io::Result<Self> {
        let directory = tempfile::tempdir()?;
        let (ours, users) = (directory.path().join("ipu"), directory.path().join("files"));
        let write = |path: &Path, text: String| {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            fs::write(path, text)
        };
        for (name, text) in HEADERS {
            write(&ours.join(name), shielded(name, text))?;
        }
        for path in &sources.directories {
            fs::create_dir_all(users.join(path))?;
        }
        // A header that links lead to by two paths must stay one file, for its pragma to work.
        let mut once = BTreeMap::new();
        for (path, Source { name, text }) in &sources.files {
            let (path, identity) = (
                users.join(path),
                fs::canonicalize(name).ok().map(|it| (it, text)),
            );
            match identity.as_ref().and_then(|it| once.get(it)) {
                Some(first) => fs::hard_link(first, &path)?,
                None => write(&path, named(&name.to_string_lossy(), &rooted(text, &users)))?,
            }
            once.extend(identity.map(|it| (it, path)));
        }
        let prelude = ours.join(PRELUDE);
        let mut arguments = vec![
            "-include".into(),
            prelude.into(),
            "-isystem".into(),
            ours.into(),
        ];
        for path in &sources.include_dirs {
            arguments.extend(["-I".into(), users.join(location(path)).into()]);
        }
        arguments.push(users.join(location(sources.path())).into());
        Ok(Self {
            directory,
            arguments,
        })
    }

    /// Takes the name of the temporary directory out of clang's output.
    pub fn hide_directory(&self, text: &str) -> String {
        let escaped = quote(&self.directory.path().to_string_lossy());
        let text = text.replace(escaped.trim_matches('"'), &format!("{BUILT_IN}copy"));
        text.replace(&format!("'{BUILT_IN}copy/files"), "'")
    }
}

fn named(name: &str, text: &str) -> String {
    format!("#line 1 {}\n{text}", quote(name))
}

/// Leads an `#include` of an absolute path into the copy.
fn rooted(text: &str, root: &Path) -> String {
    let lines = text.split_inclusive('\n').map(|line| {
        let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
        match directive.and_then(|it| it.strip_prefix("include")?.trim_start().split_at_checked(1))
        {
            Some((mark @ ("\"" | "<"), path)) if path.starts_with('/') => {
                format!("#include {mark}{}{path}", root.display())
            }
            _ => line.into(),
        }
    });
    lines.collect()
}

/// One of our headers, whose template parameters are safe from a user's macros such as `N`.
fn shielded(name: &str, text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let is_short =
        |word: &&str| word.len() <= 2 && word.starts_with(|c: char| c.is_ascii_uppercase());
    let mut text = named(&format!("{BUILT_IN}{name}"), text);
    for word in BTreeSet::from_iter(words.filter(is_short)) {
        text.insert_str(
            0,
            &format!("#pragma push_macro(\"{word}\")\n#undef {word}\n"),
        );
        text += &format!("#pragma pop_macro(\"{word}\")\n");
    }
    text
}
