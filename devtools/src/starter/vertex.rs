//! The starter case of a vertex.

use std::path::PathBuf;

use ipu_asm::{Binary, ClassDeclaration, CppFile, Diagnostic, Files, Object, Options};
use ipu_isa::abi::{ENTRY_PREFIX, VertexKind, entry_symbol};
use ipu_isa::{Csr, Instruction, Mode, Target};

use super::{Starter, line, placeholder, quoted};
use crate::build::entry::plain_name;
use crate::build::{self, Program};
use crate::case::{Case, Entry, sources};
use crate::error::{Error, Result};

const NO_FIELDS: &str =
    "# List the fields in declaration order, or add the class's C++ file to `sources`.
# x = { type = \"Input<Vector<float, ONE_PTR, 8>>\", data = [1, 2, 3, 4] }
# y = { type = \"Output<Vector<float>>\", len = 4 }
# a = { type = \"float\", data = 2 }\n";

/// The case without its sources and options.
pub(super) fn body(
    sources: &[PathBuf],
    wanted: Option<&str>,
    options: &Options,
    files: &dyn Files,
) -> Result<Starter> {
    let (cpp, code): (Vec<_>, Vec<_>) = sources.iter().partition(|path| ipu_asm::is_cpp(path));
    let entry = |name: Option<&str>| Entry::Vertex {
        name: name.map(str::to_owned),
        kind: VertexKind::Worker,
    };
    let code = code.into_iter().map(|path| path.clone().into());
    let mut case = Case::new(code.collect(), entry(None).into());
    (case.includes, case.defines) = (options.include_dirs.clone(), options.defines.clone());
    case.target = Some(options.target);
    let symbols = exports(&case, options.target, files)?;
    let file = cpp
        .first()
        .map(|path| CppFile::read(path, files, options))
        .transpose()
        .map_err(Error::Case)?;
    let mut names = match &file {
        _ if wanted.is_some() => Vec::new(),
        Some(file) => file.vertices(),
        None => symbols
            .iter()
            .map(|symbol| plain_name(symbol).to_owned())
            .collect(),
    };
    let has_code = |name: &String| symbols.contains(&entry_symbol(name));
    if names.iter().any(has_code) {
        names.retain(has_code);
    }
    let Some(name) = wanted.or(names.first().map(String::as_str)) else {
        return Err(no_vertex(file.as_ref(), &symbols).into());
    };
    let (name, rest) = match file {
        Some(file) => {
            let class = file.class(name).map_err(Error::Case)?;
            (class.name.clone(), declared(&class))
        }
        None => {
            case.entry = entry(Some(name)).into();
            let kind = likely_kind(&Program::build(&case, files)?);
            (
                name.to_owned(),
                format!(
                    "kind = \"{kind}\"  # a guess: worker, multi or supervisor\n\n[fields]\n{NO_FIELDS}"
                ),
            )
        }
    };
    let choices = if wanted.is_some() { 1 } else { names.len() };
    Ok(Starter {
        text: format!("vertex = {}\n{rest}", quoted(&name)),
        subject: name,
        choices,
    })
}

fn no_vertex(file: Option<&CppFile>, symbols: &[String]) -> Diagnostic {
    let templates = file.map(CppFile::templates).unwrap_or_default();
    let with_code = (templates.iter()).find_map(|it| Some((it, instance(it, symbols)?)));
    let (template, hint) = match (with_code, templates.first()) {
        (Some((template, symbol)), _) => (template, format!("; the code has `{symbol}`")),
        (None, Some(template)) => (template, String::new()),
        (None, None) => {
            return Diagnostic::error("the sources have no vertex and no asm statement")
                .help("name a class or a label with `--vertex`");
        }
    };
    Diagnostic::error(format!(
        "the vertex class `{template}` is a template, and nothing instantiates it"
    ))
    .help(format!(
        "give `--vertex '{template}'`, with arguments in place of the parameters{hint}"
    ))
}

/// The first entry symbol of an instance of `template`, in any namespace.
fn instance<'a>(template: &str, symbols: &'a [String]) -> Option<&'a String> {
    let start = entry_symbol(template.split_inclusive('<').next()?);
    let qualified = format!("__{}", start.strip_prefix(ENTRY_PREFIX)?);
    (symbols.iter()).find(|symbol| symbol.starts_with(&start) || symbol.contains(&qualified))
}

/// The global symbols of the code, with the entries of vertices first.
fn exports(case: &Case, target: Target, files: &dyn Files) -> Result<Vec<String>> {
    let mut sources = sources::open(case, files)?;
    sources.retain(|source| !matches!(source.elf, Some(Binary::Image(_))));
    let (objects, _) = build::objects(case, sources, target, files)?;
    let mut symbols = Vec::from_iter(objects.iter().flat_map(Object::exports).map(str::to_owned));
    if symbols
        .iter()
        .any(|symbol| symbol.starts_with(ENTRY_PREFIX))
    {
        symbols.retain(|symbol| symbol.starts_with(ENTRY_PREFIX));
    }
    Ok(symbols)
}

fn declared(class: &ClassDeclaration) -> String {
    let mut text = match class.kind {
        Ok(_) => String::new(),
        Err(_) => {
            "kind = \"worker\"  # the base class cannot be read: worker, multi or supervisor\n"
                .to_owned()
        }
    };
    text += "\n[fields]\n";
    for field in &class.fields {
        text += &match &field.ty {
            Ok(ty) => {
                let spelling = field
                    .spelling
                    .replace("poplar::VectorLayout::", "")
                    .replace("poplar::VectorListLayout::", "");
                line(&field.name, &placeholder(ty), &spelling)
            }
            Err(error) => line(&field.name, "type = \"?\"", &error.message),
        };
    }
    text
}

/// Only a supervisor starts workers or ends without an exit, and a worker that asks for its
/// number is one of six.
fn likely_kind(program: &Program) -> VertexKind {
    let code = program
        .image
        .segments()
        .iter()
        .filter(|segment| segment.is_code);
    let words = code.flat_map(|segment| segment.bytes.as_chunks().0);
    let all: Vec<_> = words
        .filter_map(|&word| Instruction::decode(u32::from_le_bytes(word)))
        .collect();
    let needs = |mode| {
        all.iter()
            .any(|instruction| !instruction.form().runs_in(mode))
    };
    let asks_number = |instruction: &Instruction| {
        instruction.form().mnemonic() == "get"
            && instruction.values().last() == Some(Csr::Wsr.index().into())
    };
    if needs(Mode::Worker) || !needs(Mode::Supervisor) {
        VertexKind::Supervisor
    } else if all.iter().any(asks_number) {
        VertexKind::Multi
    } else {
        VertexKind::Worker
    }
}
