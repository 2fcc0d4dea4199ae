//! The starter case of a vertex.

use std::path::PathBuf;

use ipu_asm::{Binary, CppFile, Diagnostic, Files, Object, Options};
use ipu_isa::abi::{ENTRY_PREFIX, VertexKind, entry_symbol};
use ipu_isa::{Csr, Instruction, Mode, Target};

use super::{Starter, line, placeholder, quoted, record_placeholder};
use crate::build::cpp::{self, Units};
use crate::build::entry::plain_name;
use crate::build::{self, Program};
use crate::case::{Case, Declaration, Entry, find_class, scan_class, sources};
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
    let entry = |name: Option<&str>| Entry::Vertex {
        name: name.map(str::to_owned),
        kind: VertexKind::Worker,
    };
    let mut case = super::bare_case(sources, entry(None), options);
    let symbols = exports(&case, options.target, files)?;
    let has_cpp = cpp::sources(&case).next().is_some();
    let Classes {
        mut names,
        templates,
    } = match wanted {
        Some(_) => Classes::default(),
        None if has_cpp => Classes::of(&case, &symbols, options, files)?,
        None => Classes {
            names: Vec::from_iter(symbols.iter().map(|it| plain_name(it).to_owned())),
            templates: Vec::new(),
        },
    };
    let has_code = |name: &String| symbols.contains(&entry_symbol(name));
    if names.iter().any(has_code) {
        names.retain(has_code);
    }
    let Some(name) = wanted.or(names.first().map(String::as_str)) else {
        return Err(no_vertex(&templates, &symbols).into());
    };
    case.entry = entry(Some(name)).into();
    let located = name.to_owned().into();
    // A class that cannot be compiled still gets its case, whose trial then says why.
    let class = find_class(&case, &located, files)
        .or_else(|error| scan_class(&case, &located, files).map(Some).or(Err(error)))?;
    let (name, rest) = match class {
        Some(class) => (class.name.clone(), declared(&class)),
        None => {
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

/// Whether the C++ has a vertex class, or a template of one.
pub(super) fn has_classes(case: &Case, options: &Options, files: &dyn Files) -> bool {
    let classes = Classes::of(case, &[], options, files);
    classes.is_ok_and(|it| !(it.names.is_empty() && it.templates.is_empty()))
}

/// The vertex classes of the C++ files.
#[derive(Default)]
struct Classes {
    names: Vec<String>,
    templates: Vec<String>,
}

impl Classes {
    /// As clang sees them, unless the assembly has vertices or clang fails.
    fn of(case: &Case, symbols: &[String], options: &Options, files: &dyn Files) -> Result<Self> {
        let scanned = || {
            let mut all = Self::default();
            for source in cpp::sources(case) {
                let file = CppFile::read(&source.value, files, options).map_err(Error::Case)?;
                all.names.extend(file.vertices());
                all.templates.extend(file.templates());
            }
            Ok(all)
        };
        if symbols.iter().any(|it| it.starts_with(ENTRY_PREFIX)) {
            return scanned();
        }
        let compiled = Units::open(case, options.target, files).and_then(|units| {
            let (names, templates) = (units.vertices()?, units.templates()?);
            Ok(Self { names, templates })
        });
        compiled.or_else(|error| match scanned() {
            Ok(all) if !(all.names.is_empty() && all.templates.is_empty()) => Ok(all),
            _ => Err(error),
        })
    }
}

fn no_vertex(templates: &[String], symbols: &[String]) -> Diagnostic {
    let with_code = (templates.iter()).find_map(|it| Some((it, instance(it, symbols)?)));
    let (template, hint) = match (with_code, templates.first()) {
        (Some((template, symbol)), _) => (template, format!("; the code has `{symbol}`")),
        (None, Some(template)) => (template, String::new()),
        (None, None) => {
            return Diagnostic::error("the sources have no vertex, function or asm statement")
                .help("name a class or a label with `--vertex` or `--function`");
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
pub(super) fn exports(case: &Case, target: Target, files: &dyn Files) -> Result<Vec<String>> {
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

fn declared(class: &Declaration) -> String {
    let mut text = match class.kind {
        Ok(_) => String::new(),
        Err(_) => {
            "kind = \"worker\"  # the base class cannot be read: worker, multi or supervisor\n"
                .to_owned()
        }
    };
    text += "\n[fields]\n";
    for field in &class.members {
        text += &match &field.ty {
            Ok(ty) if field.record.is_some() => {
                let record = field.record.iter().map(|it| &*it.name);
                line(
                    &field.name,
                    &record_placeholder(ty),
                    &String::from_iter(record),
                )
            }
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

/// Every instruction of the program.
pub(super) fn instructions(program: &Program) -> Vec<Instruction> {
    let segments = program.image.segments().iter();
    let code = segments.filter(|segment| segment.is_code);
    let words = code.flat_map(|segment| segment.bytes.as_chunks().0);
    Vec::from_iter(words.filter_map(|&word| Instruction::decode(u32::from_le_bytes(word))))
}

/// Only a supervisor starts workers or ends without an exit, and a worker that asks for its
/// number is one of six.
fn likely_kind(program: &Program) -> VertexKind {
    let all = instructions(program);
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
