//! The vertex class of a case, read from a C++ file among its sources.
//!
//! The scanner reads the class of a vertex whose other sources link by themselves, so that assembly
//! needs no clang. Clang lays out every other class, and those that the scanner cannot read.

use ipu_asm::{Binary, CppFile, Diagnostic, Files, Object};
use ipu_isa::Target;
use ipu_isa::abi::{Constraint, ConstraintError, ENTRY_PREFIX, VertexClass, VertexKind};

use super::document::{Node, Table};
use super::{Case, Declaration, Entry, Located, members, sources};
use crate::build::cpp::{self, Units};
use crate::build::{self, entry};
use crate::error::{Error, Result, choices};

const SPELL_OUT: &str =
    "or take the C++ file out of `sources`, and give `kind` and each field's `type`";

/// The sources of a case that are not C++.
pub(super) struct Assembled {
    pub(super) target: Target,
    pub(super) objects: Vec<Object>,
}

impl Assembled {
    /// `None` if the source is a linked image.
    pub(super) fn of(case: &Case, files: &dyn Files) -> Result<Option<Self>> {
        let sources = sources::open(case, files)?;
        if (sources.iter()).any(|source| matches!(source.elf, Some(Binary::Image(_)))) {
            return Ok(None);
        }
        let target = sources::target(case, &sources)?;
        let (objects, _) = build::objects(case, sources, target, files)?;
        Ok(Some(Self { target, objects }))
    }
}

/// What a case file says that bears on its class.
#[derive(Default)]
struct Given<'a> {
    /// The entry's symbol, if `class` names the class.
    symbol: Option<&'a str>,
    has_kind: bool,
    /// The fields that have a `type`.
    typed: Vec<&'a str>,
}

/// The class `name`. `None` if the vertex is all assembly, and only calls the C++.
pub(crate) fn find(
    case: &Case,
    name: &Located<String>,
    files: &dyn Files,
) -> Result<Option<Declaration>> {
    match cpp::sources(case).next() {
        Some(_) => choose(case, name, &Given::default(), files),
        None => Ok(None),
    }
}

/// The same for the case file whose top level is `table`.
pub(super) fn of_case(
    case: &Case,
    name: &Located<String>,
    table: &Table,
    files: &dyn Files,
) -> Result<Option<Declaration>> {
    let fields = table.read("fields", Node::entries)?.unwrap_or_default();
    let symbol = table.get("class").and(table.get("vertex"));
    let given = Given {
        symbol: symbol.map(Node::string).transpose()?,
        has_kind: table.get("kind").is_some(),
        typed: fields
            .iter()
            .filter(|it| members::has_type(it))
            .map(|it| it.key)
            .collect(),
    };
    choose(case, name, &given, files)
}

fn choose(
    case: &Case,
    name: &Located<String>,
    given: &Given,
    files: &dyn Files,
) -> Result<Option<Declaration>> {
    let assembled = Assembled::of(case, files);
    if let Ok(Some(Assembled { target, objects })) = &assembled
        && objects.is_empty()
    {
        let units = Units::open(case, *target, files)?;
        let class = units.class(&name.value)?;
        return Ok(Some(class.ok_or_else(|| units.no_class(name))?.into()));
    }
    let scanned = scan(case, name, files);
    let is_read = scanned.as_ref().is_ok_and(|class| given.completes(class));
    let Assembled { target, objects } = match assembled {
        Ok(Some(assembled)) => assembled,
        // The build reports the errors of the assembly.
        Err(error) if !is_read => return Err(error),
        _ => return scanned.map(Some),
    };
    let full_name = scanned.as_ref().map_or(&name.value, |class| &class.name);
    let vertex = name.with(Entry::Vertex {
        name: Some(given.symbol.unwrap_or(full_name).to_owned()),
        kind: VertexKind::default(),
    });
    let symbol = entry::defined(&vertex, &objects);
    let links = |symbol| ipu_asm::link(&objects, &build::link_options(symbol)).is_ok();
    let is_whole = symbol.clone().is_some_and(links);
    if is_whole && is_read {
        return scanned.map(Some);
    }
    let units = Units::open(case, target, files)?;
    let mut exports = objects.iter().flat_map(Object::exports);
    let has_vertices = symbol.is_some() || exports.any(|it| it.starts_with(ENTRY_PREFIX));
    let only_calls = symbol.is_some() && !is_whole && given.symbol.is_none();
    match units.class(&name.value) {
        Ok(Some(class)) => Ok(Some(class.into())),
        _ if only_calls && scanned.is_err() => Ok(None),
        _ if has_vertices => scanned.map(Some),
        Ok(None) => Err(units.no_class(name)),
        Err(error) => Err(error),
    }
}

impl Given<'_> {
    /// Whether the case supplies all that the scanner could not read.
    fn completes(&self, class: &Declaration) -> bool {
        (class.kind.is_ok() || self.has_kind)
            && (class.members.iter()).all(|it| it.ty.is_ok() || self.typed.contains(&&*it.name))
    }
}

/// The class as the scanner reads it, from the first file that has it.
pub(crate) fn scan(case: &Case, name: &Located<String>, files: &dyn Files) -> Result<Declaration> {
    let options = case.options(sources::target_of(case, files)?);
    let (mut known, mut absent) = (Vec::new(), None);
    for source in cpp::sources(case) {
        let file = CppFile::read(&source.value, files, &options);
        let file = file.map_err(|error| cured(error, SPELL_OUT))?;
        match file.class(&name.value) {
            Ok(class) => return Ok(class.into()),
            Err(error) if error.at.is_some() => return Err(cured(error, SPELL_OUT)),
            Err(error) => {
                absent.get_or_insert(format!("in {}: {}", source.value.display(), error.message));
                known.extend(file.vertices());
            }
        }
    }
    let known = Vec::from_iter(known.iter().map(String::as_str));
    let error = name.error(absent.unwrap_or_default());
    let error = error.help(choices(&name.value, "vertex classes in it", &known));
    let note = "if `vertex` is a symbol, name its class with `class`";
    Err(error.note(note, None).into())
}

/// Adds the constraint that `text` spells.
pub(super) fn constrain(class: &mut VertexClass, text: &Located<String>) -> Result<Constraint> {
    class.constrain(&text.value).map_err(|problem| {
        let names = Vec::from_iter(class.fields().iter().map(|field| &*field.name));
        let error = text.error(problem.to_string());
        Error::from(match problem {
            ConstraintError::Unreadable(_) => {
                error.help("write `elem(*a) != elem(*b)`, with `**` for the rows of a field")
            }
            ConstraintError::UnknownField(name) => error.help(choices(&name, "fields", &names)),
            _ => error,
        })
    })
}

/// Adds a way round C++ that cannot be read.
pub(super) fn cured(mut error: Box<Diagnostic>, cure: &str) -> Error {
    error.help = Some(match &error.help {
        Some(help) => format!("{help}; {cure}"),
        None => cure.trim_start_matches("or ").to_owned(),
    });
    Error::Case(error)
}
