//! Finding how a file is assembled: the case that names it, or the source that includes it.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use ipu_asm::{DiskFiles, Files, Options, decode, normalize};

use super::Settings;
use super::buffers::Buffers;
use crate::case::{Case, CaseFile};
use crate::suite::{holds_builds, is_passed_over, is_toml};

/// The entries of directories that a search of the workspace looks at, nearest the roots first.
const MOST_ENTRIES: usize = 50_000;
/// The sources that are assembled to see whether they include a file.
const MOST_TRIES: usize = 8;

/// The assembly that a file is part of.
pub(super) struct Origin {
    /// The file itself, or one that includes it.
    pub(super) source: PathBuf,
    /// The case that names that.
    pub(super) case: Option<PathBuf>,
}

impl Origin {
    pub(super) fn options(&self, settings: &Settings, files: &dyn Files) -> Options {
        match self.case.as_ref().and_then(|path| read_case(path, files)) {
            Some(case) => case.options(case.target.unwrap_or_default()),
            None => settings.options(),
        }
    }
}

impl Settings {
    pub(super) fn options(&self) -> Options {
        let mut options = Options::new(self.target);
        options.include_dirs.clone_from(&self.includes);
        options.defines.clone_from(&self.defines);
        options
    }
}

/// While a case is half typed, its saved version serves.
fn read_case(path: &Path, files: &dyn Files) -> Option<Case> {
    let saved = |_| CaseFile::code(path, &DiskFiles);
    CaseFile::code(path, files).or_else(saved).ok()
}

/// Whether a file's name says that it is only there to be included.
pub(super) fn is_header(path: &Path) -> bool {
    let is_marked = |it: &Path| {
        ["h", "hpp", "inc"]
            .iter()
            .any(|end| it.extension() == Some(end.as_ref()))
    };
    is_marked(path) || is_marked(&path.with_extension(""))
}

fn is_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("s"))
}

/// The last parts of the names in a file's `#include` and `.include` lines.
fn included_names(text: &str) -> Vec<OsString> {
    let name = |line: &str| {
        let directive = line.trim_start().strip_prefix(['#', '.'])?.trim_start();
        let name = directive
            .strip_prefix("include")?
            .split(['"', '<', '>'])
            .nth(1)?;
        Path::new(name).file_name().map(OsStr::to_owned)
    };
    text.lines().filter_map(name).collect()
}

pub(super) struct Project {
    settings: Settings,
    /// The saved cases, sources and headers under the roots.
    listed: OnceCell<Vec<PathBuf>>,
    /// The names that each saved file includes.
    includes: HashMap<PathBuf, Vec<OsString>>,
}

impl Project {
    pub(super) fn new(settings: Settings) -> Self {
        let (listed, includes) = Default::default();
        Self {
            settings,
            listed,
            includes,
        }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(super) fn reload(&mut self) {
        *self = Self::new(std::mem::take(&mut self.settings));
    }

    /// A header that no source includes has no origin.
    pub(super) fn origin(&mut self, path: &Path, buffers: &Buffers) -> Option<Origin> {
        let own = self.of_source(path, buffers);
        if own.case.is_some() && !ipu_asm::is_cpp(path) {
            return Some(own);
        }
        let includers = self.includers(path, buffers).into_iter().take(MOST_TRIES);
        let mut origins = includers.map(|source| self.of_source(&source, buffers));
        let includer = origins.find(|origin| {
            let survey = ipu_asm::survey(
                &origin.source,
                buffers,
                &origin.options(&self.settings, buffers),
            );
            survey.is_ok_and(|survey| survey.includes().any(|it| normalize(it) == path))
        });
        includer.or((!is_header(path)).then_some(own))
    }

    fn of_source(&self, path: &Path, buffers: &Buffers) -> Origin {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let may_name = |case: &Path| {
            let mentions = |bytes: Vec<u8>| decode(&bytes).contains(&*name);
            case.parent() == path.parent() || buffers.read(case).is_ok_and(mentions)
        };
        let names = |case: Case| case.sources.iter().any(|it| normalize(&it.value) == path);
        let mut cases = self.files_near(path, buffers);
        cases.retain(|it| is_toml(it) && !is_passed_over(it));
        cases.sort_by_key(|case| *case != path.with_extension("toml"));
        let mut cases = cases.into_iter();
        Origin {
            source: path.to_owned(),
            case: cases.find(|case| may_name(case) && read_case(case, buffers).is_some_and(names)),
        }
    }

    /// The sources that seem to include a file, at any depth, with the likeliest first.
    fn includers(&mut self, path: &Path, buffers: &Buffers) -> Vec<PathBuf> {
        let mut files = self.files_near(path, buffers);
        files.retain(|it| !is_toml(it) && it != path);
        let mut includers = HashMap::<OsString, Vec<usize>>::new();
        for (index, file) in files.iter().enumerate() {
            let saved = || included_names(&decode(&buffers.read(file).unwrap_or_default()));
            let names = match buffers.0.get(file) {
                Some(text) => included_names(text.as_str()),
                None => self
                    .includes
                    .entry(file.clone())
                    .or_insert_with(saved)
                    .clone(),
            };
            for name in names {
                includers.entry(name).or_default().push(index);
            }
        }
        let of = |file: &Path| includers.get(file.file_name()?);
        let (mut found, mut pending) = (BTreeSet::new(), vec![path]);
        while let Some(file) = pending.pop() {
            let new = of(file)
                .into_iter()
                .flatten()
                .filter(|&&it| found.insert(it));
            pending.extend(new.map(|&it| &*files[it]));
        }
        let mut sources = Vec::from_iter(found.into_iter().map(|it| files[it].clone()));
        sources.retain(|it| is_source(it) && !is_header(it));
        sources.sort_by_key(|it| (of(it).is_some(), !buffers.0.contains_key(it)));
        sources
    }

    /// The files that are open, beside `path` or under the roots, with the nearest first.
    fn files_near(&self, path: &Path, buffers: &Buffers) -> Vec<PathBuf> {
        let listed = self.listed.get_or_init(|| list(&self.settings.roots));
        let beside = DiskFiles.list(path.parent().unwrap_or(path));
        let all = listed.iter().chain(&beside).chain(buffers.0.keys());
        let mut files = Vec::from_iter(HashSet::<_>::from_iter(
            all.filter(|it| matters(it)).cloned(),
        ));
        files.sort_by_cached_key(|file| {
            let shared = file.iter().zip(path).take_while(|(a, b)| a == b).count();
            (Reverse(shared), file.iter().count(), file.clone())
        });
        files
    }
}

fn matters(path: &Path) -> bool {
    is_toml(path) || is_source(path) || is_header(path)
}

/// Links to directories are not followed.
fn list(roots: &[PathBuf]) -> Vec<PathBuf> {
    let (mut files, mut pending, mut seen) = (Vec::new(), VecDeque::from(roots.to_vec()), 0);
    while let Some(directory) = pending.pop_front() {
        for entry in directory.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            seen += 1;
            if seen > MOST_ENTRIES {
                return files;
            } else if !entry.file_type().is_ok_and(|it| it.is_dir()) {
                files.extend(matters(&path).then_some(path));
            } else if !(is_passed_over(&path)
                || holds_builds(&path)
                || path.ends_with("node_modules"))
            {
                pending.push_back(path);
            }
        }
    }
    files
}
