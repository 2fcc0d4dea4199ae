//! Finds the commands that may be clang, without running any.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The oldest version whose output we read.
pub const OLDEST: u32 = 14;
/// The highest `NN` of a `clang-NN` that is looked for.
const NEWEST: u32 = 40;

/// The programs of these names on the path: `clang`, and then each `clang-NN`, newest first.
pub fn installed() -> impl Iterator<Item = Vec<OsString>> {
    let numbered = (OLDEST..=NEWEST)
        .rev()
        .map(|version| format!("clang-{version}"));
    let names = std::iter::once("clang".to_owned()).chain(numbered);
    names.filter_map(|name| Some(vec![program(name.as_ref())?.into()]))
}

/// The program and arguments of a command such as `zig clang`. The whole may be a path with spaces.
pub fn named(command: &OsStr) -> Option<Vec<OsString>> {
    if let Some(whole) = program(command) {
        return Some(vec![whole.into()]);
    }
    let mut words = Vec::from_iter(command.to_str()?.split_whitespace().map(OsString::from));
    words[0] = program(words.first()?)?.into();
    Some(words)
}

fn program(name: &OsStr) -> Option<PathBuf> {
    let path = Path::new(name);
    if path.components().count() > 1 {
        return path.is_file().then(|| path.into());
    }
    let mut file = name.to_owned();
    file.push(env::consts::EXE_SUFFIX);
    let directories = env::var_os("PATH")?;
    env::split_paths(&directories)
        .map(|directory| directory.join(&file))
        .find(|path| path.is_file())
}
