//! The files of one assembly, and the trail from any piece of text back into them.

mod cursor;
mod index;
mod location;
mod names;
mod problem;
mod raw_bytes;
mod report;
mod text;

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use index::{Defined, Index, Use};
pub(crate) use location::LocationId;
pub(crate) use names::{Name, Names};
pub(crate) use problem::{Outcome, Problem};
pub(crate) use report::Report;
pub(crate) use text::Text;

pub(crate) use crate::suggest::correction;

use ipu_isa::Target;

use crate::diagnostic::Excerpt;
use crate::files::{self, Files, decode};
use crate::limits;
use crate::object::{Expansion, ExpansionKind, SourceLine};
use crate::options::{Fragment, Options};
use crate::sdk;
use cursor::Cursor;

/// What a file is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Assembly,
    Cpp,
}

/// One reading of a file: a file that is included twice has two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileId(u32);

/// A place in a list. It counts from 1, so that an `Option` of it is no larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Ordinal(NonZeroU32);

impl Ordinal {
    fn of_last<T>(list: &[T]) -> Self {
        Self(NonZeroU32::MIN.saturating_add(list.len() as u32 - 1))
    }

    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// One substitution of text, by a `#define` or for a macro's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SubstitutionId(Ordinal);

/// One call of an assembler macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CallId(Ordinal);

/// Bytes of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub(crate) file: FileId,
    start: u32,
    end: u32,
}

/// Where text stands in a file, and the substitution that put it there if it was not written there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub(crate) span: Span,
    pub(crate) via: Option<SubstitutionId>,
}

/// An origin, with the macro call that it was reached through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub(crate) origin: Origin,
    pub(crate) call: Option<CallId>,
    /// The `.loc` that it stands under.
    pub(crate) location: Option<LocationId>,
}

impl From<Origin> for Site {
    fn from(origin: Origin) -> Self {
        Self {
            origin,
            call: None,
            location: None,
        }
    }
}

impl From<Span> for Site {
    fn from(span: Span) -> Self {
        Origin { span, via: None }.into()
    }
}

/// How substituted text came to be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Substitution {
    /// From the `#define` with this name, which `outer` brought into play.
    Define {
        name: Span,
        outer: Option<SubstitutionId>,
        /// It has no parameters and stands for one operand, so it can be a register's name.
        is_operand: bool,
    },
    /// From an argument of an assembler macro.
    Argument(Origin),
    /// A number that the assembler worked out, such as `\@`.
    Computed,
}

/// A macro call or an include.
#[derive(Debug)]
struct Entry {
    at: Site,
    expansion: Arc<Expansion>,
}

#[derive(Debug)]
struct File {
    path: PathBuf,
    name: Arc<str>,
    text: Rc<String>,
    /// The offset of each U+FFFD in `text`, and the bytes that it stands for.
    replaced: Vec<(usize, Vec<u8>)>,
    line_starts: Vec<u32>,
    cursor: Cursor,
    /// For a fragment, the number that each of its lines goes by.
    line_numbers: Vec<u32>,
    /// What its `#line` directives say, in order.
    renumberings: Vec<Renumbering>,
    included: Option<Entry>,
}

/// From the line at `index` on, a file goes by another name and other numbers.
#[derive(Debug)]
struct Renumbering {
    index: usize,
    number: u32,
    name: Arc<str>,
}

impl File {
    fn line_index(&self, offset: u32) -> usize {
        self.cursor.seek(&self.line_starts, offset, |&start| start)
    }

    /// The file name and the number that a line goes by.
    fn position(&self, index: usize) -> (&Arc<str>, u32) {
        let count = self
            .renumberings
            .partition_point(|from| from.index <= index);
        if let Some(from) = self.renumberings[..count].last() {
            return (&from.name, from.number + (index - from.index) as u32);
        }
        let mapped = self.line_numbers.get(index).or(self.line_numbers.last());
        (&self.name, mapped.copied().unwrap_or(index as u32 + 1))
    }

    fn excerpt(&self, span: Span) -> Excerpt {
        /// Every diagnostic holds a copy of its line, so a huge one is cut short.
        const SHOWN_CHARS: usize = 4096;
        let index = self.line_index(span.start);
        let start = self.line_starts[index];
        let rest = self.text[start as usize..].chars();
        let text: String = rest.take(SHOWN_CHARS).take_while(|&c| c != '\n').collect();
        let range = (span.start - start) as usize..(span.end - start) as usize;
        let (name, line) = self.position(index);
        Excerpt::new(&**name, line, &text, range)
    }
}

/// The files that were read, kept to quote from.
#[derive(Debug, Default)]
pub(crate) struct Texts(Vec<File>);

impl Texts {
    pub(crate) fn excerpt(&self, span: Span) -> Excerpt {
        self.0[span.file.0 as usize].excerpt(span)
    }
}

/// Every file, substitution and macro call of one assembly.
pub(crate) struct Sources<'a> {
    provider: &'a dyn Files,
    include_dirs: &'a [PathBuf],
    target: Target,
    pub(crate) language: Language,
    files: Vec<File>,
    bytes: usize,
    searches: usize,
    /// The bytes that were read to find the files that `.file` names.
    probed_bytes: usize,
    substitutions: Vec<Substitution>,
    has_operand_names: bool,
    calls: Vec<Entry>,
    /// What each `.loc` says. Line 0 is no line.
    locations: Vec<Option<SourceLine>>,
    /// What the preprocessor defines and expands, and the files that are found, if an editor wants them.
    pub(crate) index: Option<Index>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(provider: &'a dyn Files, options: &'a Options, language: Language) -> Self {
        let (files, substitutions, calls) = Default::default();
        Self {
            provider,
            include_dirs: &options.include_dirs,
            target: options.target,
            language,
            files,
            bytes: 0,
            searches: 0,
            probed_bytes: 0,
            substitutions,
            has_operand_names: false,
            calls,
            locations: Vec::new(),
            index: None,
        }
    }

    /// Takes in a file, which the directive at `included` asked for.
    pub(crate) fn add(
        &mut self,
        path: &Path,
        bytes: Vec<u8>,
        included: Option<Site>,
    ) -> Outcome<FileId> {
        let refusal = if bytes.len() > limits::FILE_BYTES {
            format!(
                "{} is over {} MiB",
                path.display(),
                limits::FILE_BYTES >> 20
            )
        } else if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            format!("{} is in UTF-16; save it as UTF-8", path.display())
        } else if memchr::memchr(0, &bytes).is_some() {
            format!("{} is not a text file", path.display())
        } else {
            let text = decode(&bytes);
            let replaced = raw_bytes::replaced(&text, &bytes);
            let file = self.add_text(path, text, included);
            self.files[file.0 as usize].replaced = replaced;
            return Ok(file);
        };
        Err(Problem::unplaced(refusal).at(included).fatal())
    }

    pub(crate) fn add_fragment(&mut self, fragment: &Fragment) -> FileId {
        let file = self.add_text(&fragment.file, fragment.text.clone(), None);
        self.files[file.0 as usize]
            .line_numbers
            .clone_from(&fragment.lines);
        file
    }

    pub(crate) fn add_text(&mut self, path: &Path, text: String, included: Option<Site>) -> FileId {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        self.files.push(File {
            path: path.to_owned(),
            name: path.to_string_lossy().into(),
            line_starts: std::iter::once(0).chain(breaks).collect(),
            cursor: Cursor::default(),
            text: text.into(),
            replaced: Vec::new(),
            line_numbers: Vec::new(),
            renumberings: Vec::new(),
            included: included.map(|at| self.entry(ExpansionKind::Include, at)),
        });
        FileId(self.files.len() as u32 - 1)
    }

    /// Gives the line after the one of `end` a number, and perhaps the file a name.
    pub(crate) fn renumber(&mut self, end: Span, number: u32, name: Option<&str>) {
        let file = &mut self.files[end.file.0 as usize];
        let index = file.line_index(end.start) + 1;
        let name = name.map_or_else(|| Arc::clone(file.position(index).0), Arc::from);
        file.renumberings.push(Renumbering {
            index,
            number,
            name,
        });
    }

    fn directories(&self, beside: bool, site: Site) -> impl Iterator<Item = &Path> {
        let own = beside.then(|| self.path(site.origin.span.file));
        let listed = self.include_dirs.iter().map(PathBuf::as_path);
        own.and_then(Path::parent).into_iter().chain(listed)
    }

    /// Looks for the file that the directive at `site` names: next to the directive's own file if
    /// `beside` is set, then in the include directories, then among the built-in files.
    /// C++ has none of those, and a header of its that cannot be read counts as missing.
    pub(crate) fn search(
        &mut self,
        name: &str,
        beside: bool,
        site: Site,
    ) -> Outcome<Option<(PathBuf, Vec<u8>)>> {
        let refuse = |message| Problem::error(site, message).fatal();
        self.searches += 1;
        if self.searches > limits::INCLUDES {
            return Err(refuse(format!("more than {} includes", limits::INCLUDES)));
        }
        let is_cpp = self.language == Language::Cpp;
        let most = if is_cpp {
            limits::CPP_SOURCE_BYTES
        } else {
            limits::SOURCE_BYTES
        };
        let paths = self.directories(beside, site).map(|dir| dir.join(name));
        for path in Vec::from_iter(paths) {
            let bytes = match self.provider.read(&path) {
                Ok(bytes) => bytes,
                Err(error) if is_cpp || matches!(error.kind(), NotFound | NotADirectory) => {
                    continue;
                }
                Err(error) => {
                    return Err(refuse(format!("cannot read {}: {error}", path.display())));
                }
            };
            self.bytes += bytes.len();
            if self.bytes > most {
                return Err(refuse(format!(
                    "the included files come to over {} MiB",
                    most >> 20
                )));
            }
            if let Some(index) = &mut self.index {
                index.includes.push((site.origin.span, path.clone()));
            }
            return Ok(Some((path, bytes)));
        }
        let built_in = sdk::header(name, self.target).filter(|_| !is_cpp);
        Ok(built_in.map(|text| (Path::new(sdk::BUILT_IN).join(name), text.into())))
    }

    /// Like [`Self::search`], for a file that must exist.
    pub(crate) fn find(
        &mut self,
        name: &str,
        beside: bool,
        site: Site,
    ) -> Outcome<(PathBuf, Vec<u8>)> {
        if let Some(found) = self.search(name, beside, site)? {
            return Ok(found);
        }
        let shown = |dir: &Path| match dir.as_os_str().is_empty() {
            true => "the current directory".to_owned(),
            false => dir.display().to_string(),
        };
        let searched: Vec<_> = self.directories(beside, site).map(shown).collect();
        let help = match searched.is_empty() {
            true => "name its directory with `-I`".to_owned(),
            false => format!(
                "it is not in {}; name its directory with `-I`",
                searched.join(" or ")
            ),
        };
        Err(Problem::error(site, format!("cannot find `{name}`"))
            .missing_file()
            .help(help))
    }

    fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub(crate) fn path(&self, file: FileId) -> &Path {
        &self.file(file).path
    }

    pub(crate) fn has_read(&self, path: &Path) -> bool {
        let path = files::normalize(path);
        let is_same = |file: &File| {
            file.path.file_name() == path.file_name() && files::normalize(&file.path) == path
        };
        self.files.iter().any(is_same)
    }

    pub(crate) fn contents(&self, file: FileId) -> Rc<String> {
        Rc::clone(&self.file(file).text)
    }

    pub(crate) fn line_count(&self, file: FileId) -> usize {
        self.file(file).line_starts.len()
    }

    pub(crate) fn substitute(&mut self, substitution: Substitution) -> SubstitutionId {
        self.has_operand_names |= matches!(
            substitution,
            Substitution::Define {
                is_operand: true,
                ..
            }
        );
        self.substitutions.push(substitution);
        SubstitutionId(Ordinal::of_last(&self.substitutions))
    }

    pub(crate) fn call(&mut self, name: Arc<str>, at: Site) -> CallId {
        self.calls.push(self.entry(ExpansionKind::Macro(name), at));
        CallId(Ordinal::of_last(&self.calls))
    }

    fn entry(&self, kind: ExpansionKind, at: Site) -> Entry {
        Entry {
            at,
            expansion: Arc::new(Expansion {
                kind,
                at: self.line(at),
            }),
        }
    }

    /// The macro call or include that led to a site.
    fn entered_by(&self, site: Site) -> Option<&Entry> {
        match site.call {
            Some(call) => Some(&self.calls[call.0.index()]),
            None => self.file(site.origin.span.file).included.as_ref(),
        }
    }

    /// The line that holds a site.
    pub(crate) fn line(&self, site: Site) -> SourceLine {
        let file = self.file(site.origin.span.file);
        let (name, line) = file.position(file.line_index(site.origin.span.start));
        SourceLine {
            file: Arc::clone(name),
            line,
            column: 0,
            expansion: self
                .entered_by(site)
                .map(|entry| Arc::clone(&entry.expansion)),
        }
    }

    /// Whether [`Self::operand_name`] can find any.
    pub(crate) fn has_operand_names(&self) -> bool {
        self.has_operand_names
    }

    /// The `#define` that the author wrote for the operand at `origin`, even as a macro's argument.
    pub(crate) fn operand_name(&self, origin: Origin) -> Option<&str> {
        let (mut via, mut found) = (origin.via, None);
        while let Some(substitution) = via {
            via = match self.substitutions[substitution.0.index()] {
                Substitution::Argument(argument) => argument.via,
                Substitution::Define {
                    name,
                    outer,
                    is_operand: true,
                } => {
                    found = Some(name);
                    outer
                }
                Substitution::Define { .. } | Substitution::Computed => None,
            };
        }
        found.map(|name| self.spelling(name))
    }

    fn spelling(&self, span: Span) -> &str {
        let text = &self.file(span.file).text;
        text.get(span.start as usize..span.end as usize)
            .unwrap_or_default()
    }

    fn excerpt(&self, span: Span) -> Excerpt {
        self.file(span.file).excerpt(span)
    }

    pub(crate) fn into_texts(self) -> Texts {
        Texts(self.files)
    }
}
