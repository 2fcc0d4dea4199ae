//! The starter case of a function.

use std::path::PathBuf;

use ipu_asm::{Diagnostic, Files, Options};
use ipu_isa::abi::ENTRY_PREFIX;
use ipu_isa::{Instruction, Mode};

use super::vertex::{self, exports, instructions};
use super::{Starter, line, placeholder, quoted, record_placeholder};
use crate::build::Program;
use crate::build::cpp::{self, Units};
use crate::case::{Case, Declaration, Entry, Returns, find_function};
use crate::error::Result;

const NO_RESULT: &str = "# returns = \"float\"  # the type of the result, if there is one\n";
const NO_ARGUMENTS: &str = "# List the arguments in order.
# x = { type = \"const float*\", data = [1, 2, 3, 4] }
# n = { type = \"unsigned\", data = 4 }\n";

fn calling(name: &str, sources: &[PathBuf], options: &Options) -> Case {
    let (name, mode) = (name.to_owned(), Mode::Worker);
    super::bare_case(sources, Entry::Function { name, mode }, options)
}

/// The symbols of the functions, if the sources have no vertex. A label of assembly is taken for a
/// function if its code neither exits nor starts workers.
pub(super) fn names(sources: &[PathBuf], options: &Options, files: &dyn Files) -> Vec<String> {
    let case = calling("", sources, options);
    let Ok(symbols) = exports(&case, options.target, files) else {
        return Vec::new();
    };
    let has_cpp = cpp::sources(&case).next().is_some();
    if symbols.iter().any(|it| it.starts_with(ENTRY_PREFIX))
        || has_cpp && vertex::has_classes(&case, options, files)
    {
        return Vec::new();
    }
    let is_of_vertex = |it: &Instruction| {
        let mnemonic = it.form().mnemonic();
        mnemonic.starts_with("exit") || mnemonic.starts_with("run")
    };
    let is_function = |symbol: &String| {
        let case = calling(symbol, sources, options);
        match Program::build(&case, files) {
            Ok(program) => Some(!instructions(&program).iter().any(is_of_vertex)),
            // Its case is still written, and the trial says what is missing.
            Err(_) => matches!(find_function(&case, files), Ok(Some(_))).then_some(true),
        }
    };
    let first = (symbols.iter().enumerate()).find_map(|(at, it)| Some((at, is_function(it)?)));
    match first {
        Some((at, true)) => symbols[at..].to_vec(),
        Some((_, false)) => Vec::new(),
        None => Units::open(&case, options.target, files)
            .and_then(|units| units.functions())
            .unwrap_or_default(),
    }
}

/// The case without its sources and options.
pub(super) fn body(
    sources: &[PathBuf],
    name: &str,
    options: &Options,
    files: &dyn Files,
) -> Result<Starter> {
    let case = calling(name, sources, options);
    let declaration = find_function(&case, files)?;
    let code = match (Program::build(&case, files), &declaration) {
        (Ok(program), _) => instructions(&program),
        (Err(_), Some(_)) => Vec::new(),
        (Err(error), None) => return Err(error),
    };
    let is_found = |name: &str| {
        let found = find_function(&calling(name, sources, options), files);
        found.is_ok_and(|it| it.is_some_and(|it| it.is_compiled))
    };
    let subject = declaration.as_ref().map_or(name, |it| &it.name);
    if declaration.as_ref().is_some_and(|it| !it.is_compiled)
        && code.is_empty()
        && !exports(&case, options.target, files)?
            .iter()
            .any(|it| it == name)
    {
        return Err(Diagnostic::error(format!("the sources define no function `{name}`")).into());
    }
    // An overloaded name does not find its function.
    let name = if is_found(subject) { subject } else { name };
    let mut text = format!("function = {}\n", quoted(name));
    if code.iter().any(|it| !it.form().runs_in(Mode::Worker)) {
        text += "kind = \"supervisor\"\n";
    }
    text += &match &declaration {
        Some(declaration) => declared(declaration),
        None => format!("{NO_RESULT}\n[arguments]\n{NO_ARGUMENTS}"),
    };
    Ok(Starter {
        text,
        subject: format!("the function {subject}"),
        choices: 1,
    })
}

fn declared(function: &Declaration) -> String {
    let mut text = match &function.result {
        Returns::Nothing => String::new(),
        Returns::Value(result) if result.ty.is_ok() => {
            format!("# It returns `{}`, as `result`.\n", result.spelling)
        }
        _ => NO_RESULT.to_owned(),
    };
    text += "\n[arguments]\n";
    for parameter in &function.members {
        let keys = match (&parameter.ty, &parameter.record) {
            (Ok(ty), Some(_)) => record_placeholder(ty),
            (Ok(ty), None) => placeholder(ty),
            (Err(_), _) => "data = 0".to_owned(),
        };
        text += &line(&parameter.name, &keys, &parameter.spelling);
    }
    text
}
