//! The vertex class of a case, read from a C++ file among its sources.

use ipu_asm::{ClassDeclaration, CppFile, Diagnostic, Files};
use ipu_isa::abi::{Constraint, ConstraintError, VertexClass};

use super::document::{Node, Table};
use super::{Case, Entry, Located};
use crate::error::{Error, Result, choices};

const SPELL_OUT: &str =
    "or take the C++ file out of `sources`, and give `kind` and each field's `type`";

/// Reads the class, and gives the case's entry its full name and its kind.
pub(super) fn read(
    case: &mut Case,
    table: &Table,
    files: &dyn Files,
) -> Result<Option<ClassDeclaration>> {
    let mut sources = case
        .sources
        .iter()
        .filter(|source| ipu_asm::is_cpp(&source.value));
    let (Some(source), Some(vertex)) = (sources.next(), table.get("vertex")) else {
        table.forbid(&["class"], "without `vertex` and a C++ file in `sources`")?;
        return Ok(None);
    };
    if let Some(second) = sources.next() {
        return second.fail("a vertex takes one C++ file: the one that declares its class");
    }
    let options = case.options(super::sources::target_of(case, files)?);
    let file =
        CppFile::read(&source.value, files, &options).map_err(|error| cured(error, SPELL_OUT))?;
    let node = table.get("class").unwrap_or(vertex);
    let name = node.string()?;
    let class = file.class(name).map_err(|error| {
        if error.at.is_some() {
            return cured(error, SPELL_OUT);
        }
        let known = file.vertices();
        let known: Vec<_> = known.iter().map(String::as_str).collect();
        let error = node.error(format!("in {}: {}", source.value.display(), error.message));
        let error = error.help(choices(name, "vertex classes in it", &known));
        error
            .note("if `vertex` is a symbol, name its class with `class`", None)
            .into()
    })?;
    let kind = match table.read("kind", Node::parsed)? {
        Some(kind) => kind,
        None => class
            .kind
            .clone()
            .map_err(|error| cured(error, "or give `kind` in the case"))?,
    };
    let entry = if table.get("class").is_some() {
        vertex.string()?
    } else {
        &class.name
    };
    case.entry.value = Entry::Vertex {
        name: Some(entry.to_owned()),
        kind,
    };
    Ok(Some(class))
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
