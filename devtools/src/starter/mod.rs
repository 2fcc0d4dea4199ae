//! Writing a first case for a vertex, a function or an inline statement.

mod function;
mod statement;
mod vertex;
mod write;

use std::path::{Path, PathBuf};

use ipu_asm::{Files, Options};
use ipu_isa::abi::{FieldType, Shape};
use toml_edit::{Array, Key};

use crate::case::{Case, Entry};
use crate::error::Result;
use crate::save::spelling::quoted;
pub(crate) use statement::operand_type;
pub use write::InitReport;

/// The elements of each vector, and the rows of each field that has rows.
const LENGTH: usize = 64;
const ROWS: usize = 4;

/// What a starter case is to run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Subject {
    /// The first vertex of the assembly, or else the first statement or class of the C++, or else
    /// the first function.
    #[default]
    First,
    /// The vertex with this class name or symbol.
    Vertex(String),
    /// The function with this name or symbol.
    Function(String),
    /// The inline statement with this number.
    Statement(usize),
}

/// The text of a new case file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Starter {
    /// The TOML.
    pub text: String,
    /// What it runs, in words.
    pub subject: String,
    /// How many vertices, functions or statements there were to choose from.
    pub choices: usize,
}

impl Starter {
    /// Makes a case with placeholder data. `relative` spells a path as seen from the new file.
    ///
    /// # Errors
    ///
    /// If the sources cannot be read or assembled, or do not have the subject.
    pub fn new(
        sources: &[PathBuf],
        subject: &Subject,
        options: &Options,
        files: &dyn Files,
        relative: &dyn Fn(&Path) -> PathBuf,
    ) -> Result<Self> {
        let only_cpp = sources
            .first()
            .filter(|first| sources.len() == 1 && ipu_asm::is_cpp(first));
        let body = match (subject, only_cpp) {
            (Subject::Vertex(name), _) => vertex::body(sources, Some(name), options, files)?,
            (Subject::Function(name), _) => function::body(sources, name, options, files)?,
            (&Subject::Statement(number), Some(path)) => {
                statement::body(path, number, options, files)?
            }
            (Subject::Statement(_), None) => {
                return Err(ipu_asm::Diagnostic::error(
                    "an inline statement takes one C++ file, and no other source",
                )
                .into());
            }
            (Subject::First, _) => {
                match only_cpp.map(|path| (path, statement::numbers(path, options, files))) {
                    Some((path, numbers)) if !numbers.is_empty() => Self {
                        choices: numbers.len(),
                        ..statement::body(path, numbers[0], options, files)?
                    },
                    _ => match &function::names(sources, options, files)[..] {
                        [] => vertex::body(sources, None, options, files)?,
                        names => Self {
                            choices: names.len(),
                            ..function::body(sources, &names[0], options, files)?
                        },
                    },
                }
            }
        };
        let paths = |paths: &[PathBuf]| {
            paths
                .iter()
                .map(|path| relative(path).display().to_string())
                .collect::<Array>()
        };
        let mut text = format!("sources = {}\n", paths(sources));
        for (key, list) in [
            ("includes", paths(&options.include_dirs)),
            ("defines", options.defines.iter().collect()),
        ] {
            if !list.is_empty() {
                text += &format!("{key} = {list}\n");
            }
        }
        text += &format!("target = \"{}\"\n{}", options.target, body.text);
        text += "\n[expect]\n# cycles = 96\n# fields.NAME = [1, 2, 3]\n";
        Ok(Self { text, ..body })
    }
}

/// A case with no data, for finding out about the code.
fn bare_case(sources: &[PathBuf], entry: Entry, options: &Options) -> Case {
    let sources = sources.iter().map(|path| path.clone().into());
    let mut case = Case::new(sources.collect(), entry.into());
    (case.includes, case.defines) = (options.include_dirs.clone(), options.defines.clone());
    case.target = Some(options.target);
    case
}

/// The line of one field or operand.
fn line(name: &str, keys: &str, remark: &str) -> String {
    let remark = if remark.is_empty() {
        String::new()
    } else {
        format!("  # {}", remark.replace(['\n', '\r'], " "))
    };
    format!("{} = {{ {keys} }}{remark}\n", Key::new(name))
}

/// Data of the right shape. Counts are small, so that a loop over them stays within the vectors.
fn placeholder(ty: &FieldType) -> String {
    let is_count = !ty.element.scalar.is_float() && ty.element.size() > 1;
    match ty.shape {
        Shape::Value(_) | Shape::Scalar => format!("data = {}", if is_count { 2 } else { 1 }),
        Shape::Vector(_) => format!("len = {LENGTH}, data = 1"),
        _ => format!("len = {:?}, data = 1", [LENGTH; ROWS]),
    }
}

/// The same for a field of structs.
fn record_placeholder(ty: &FieldType) -> String {
    let random = "random = { seed = 1, min = 0, max = 1 }";
    placeholder(ty)
        .replace("data = 1", random)
        .replace("data = 2", random)
}
