//! Reads the text of a module, which has one statement to a line, as clang writes it.

mod attributes;
mod body;
mod flow;
mod globals;
mod instructions;
mod numbers;
mod operations;
mod records;
mod tokens;
mod types;
mod values;

use foldhash::HashMap;

use super::Module;
use body::Scope;
use tokens::Tokens;
pub(super) use tokens::unescape_text;
use types::NamedType;

/// How deep types and constants may nest.
const DEEPEST: usize = 100;

/// Text that is not the IR that we know.
#[derive(Debug, thiserror::Error)]
#[error("line {line} of the IR: {problem}")]
pub struct ReadError {
    line: usize,
    problem: String,
}

impl ReadError {
    fn new(line: usize, problem: impl Into<String>) -> Self {
        Self {
            line,
            problem: problem.into(),
        }
    }
}

type Result<T> = std::result::Result<T, ReadError>;

/// Lines that are still to be read, each with its number.
type Lines<'t> = std::vec::IntoIter<(usize, &'t str)>;

#[derive(Default)]
struct Reader<'t> {
    module: Module,
    types: HashMap<&'t str, NamedType<'t>>,
    /// The names in the function that is being read.
    scope: Scope<'t>,
    /// How many types and constants are open.
    depth: usize,
}

/// Reads the text of a module.
pub fn read(text: &str) -> Result<Module> {
    let mut reader = Reader::default();
    let mut lines = reader.index(text);
    while let Some((number, line)) = lines.next() {
        reader.statement(&mut Tokens::new(number, line)?, &mut lines)?;
    }
    Ok(reader.module)
}

impl<'t> Reader<'t> {
    /// Notes the metadata and the named types, and returns the other lines that matter.
    fn index(&mut self, text: &'t str) -> Lines<'t> {
        const IGNORED: [&str; 6] = [
            ";",
            "$",
            "attributes ",
            "target ",
            "source_filename ",
            "uselistorder",
        ];
        let mut lines = Vec::new();
        for (number, line) in (1..).zip(text.lines().map(str::trim_ascii)) {
            if let Some((name, node)) = line.strip_prefix('!').and_then(|it| it.split_once('=')) {
                self.module
                    .metadata
                    .define(name.trim_ascii(), node.trim_ascii());
            } else if let Some((name, body)) = types::definition(line) {
                self.types.insert(name, NamedType::Unread(number, body));
            } else if !line.is_empty() && !IGNORED.iter().any(|start| line.starts_with(start)) {
                lines.push((number, line));
            }
        }
        self.module.metadata.sort();
        lines.into_iter()
    }

    /// Reads something that can hold others of its kind.
    fn nested<T>(&mut self, line: usize, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return Err(ReadError::new(
                line,
                format!("nested more than {DEEPEST} deep"),
            ));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}
