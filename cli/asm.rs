//! `ipu asm`: from source files to an object, or just to their errors.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use ipu_asm::{
    AssembleError, Diagnostic, InlineOperand, InlineOptions, InlineStatement, Object,
    OperandLocation, Options,
};
use serde_json::{Value, json};

use crate::console::{Console, diagnostics_json};
use crate::failure::Failure;
use crate::files::Inputs;
use crate::preprocessor::Preprocessor;
use crate::{Common, files, values};

const EXAMPLES: &str = "\
Examples:
  ipu asm axpy.S -o axpy.o           Assemble a kernel
  ipu asm axpy.S --list              Show the words that each line makes
  ipu asm -I include kernels/*.S     Check many files
  ipu asm codelets.cpp -o inline.o   Assemble the asm statements; show their registers
  ipu asm -E -D WIDTH=4 axpy.S       Print the source with its macros expanded";

/// Assemble a source file, or the inline asm of a C++ file, to an ELF object
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Assembly (.S, .s) or C++ (.cpp, .hpp) files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the object here; without this, the files are only checked
    #[arg(short, long, value_name = "OUT.o")]
    output: Option<PathBuf>,
    #[command(flatten)]
    preprocessor: Preprocessor,
    /// Print the source with its includes, macros and conditionals expanded
    #[arg(short = 'E')]
    expand: bool,
    /// Print a listing: each source line, with its instructions, their offsets and their words
    #[arg(long, conflicts_with = "expand")]
    list: bool,
    /// Take only the Nth asm statement of a C++ file
    #[arg(long, value_name = "N", conflicts_with = "expand")]
    statement: Option<usize>,
    /// Give an integer or an enumerator to a constant operand or a template parameter of a C++ file
    #[arg(long, value_name = "NAME=VALUE", value_parser = constant)]
    constant: Vec<(String, Constant)>,
}

#[derive(Clone, Debug)]
enum Constant {
    Integer(i64),
    Enumerator(String),
}

fn constant(text: &str) -> Result<(String, Constant), String> {
    match text.split_once('=') {
        Some((name, value)) if value.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') => {
            Ok((name.to_owned(), Constant::Enumerator(value.to_owned())))
        }
        _ => values::assignment(text).map(|(name, value)| (name, Constant::Integer(value))),
    }
}

/// What one file came to.
enum Product {
    Object(Object),
    /// An object that is only to be saved.
    Elf(Vec<u8>),
    Text(String),
    /// The source has errors. Of a C++ file, these statements still got their operands.
    Nothing(Vec<InlineStatement>),
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        self.check_usage()?;
        self.check_output(&self.files)?;
        let options = self.preprocessor.options(common.target);
        let inputs = Inputs::default();
        let (mut diagnostics, mut reports) = (Vec::new(), Vec::new());
        for path in &self.files {
            let (product, found) = self.translate(path, &inputs, &options, console)?;
            console.diagnostics(&found);
            if let Some(output) = self.output.as_ref().filter(|_| !has_errors(&found)) {
                self.check_output(&inputs.paths())?;
                files::write(output, &product.bytes())?;
            }
            let listing = match &product {
                Product::Object(object) if self.list => {
                    Some(object.disassemble().with_source(&inputs))
                }
                _ => None,
            };
            if console.wants_json() {
                let mut report = product.json(path, !has_errors(&found));
                if let Some(listing) = listing {
                    let rows = listing.rows.iter().filter(|row| !row.text.is_empty());
                    report["rows"] = rows.map(crate::disasm::row_json).collect();
                }
                reports.push(report);
            } else {
                console.print(&product.text(path, self.output.is_some()))?;
                console.print(
                    &listing
                        .map(|listing| listing.to_string())
                        .unwrap_or_default(),
                )?;
            }
            diagnostics.extend(found);
        }
        if console.wants_json() {
            let target = options.target.name();
            console.json(&json!({ "target": target, "files": reports, "diagnostics": diagnostics_json(&diagnostics) }))?;
        }
        if has_errors(&diagnostics) {
            Err(Failure::Reported)
        } else {
            Ok(())
        }
    }

    fn check_output(&self, inputs: &[PathBuf]) -> Result<(), Failure> {
        let kind = match self.expand {
            true => files::Kind::Expansion,
            false => files::Kind::Object,
        };
        (self.output.iter()).try_for_each(|path| files::check_output(path, kind, inputs))
    }

    fn check_usage(&self) -> Result<(), Failure> {
        let problem = if self.output.is_some() && self.files.len() > 1 {
            "-o takes one source file; assemble each, then join the objects with `ipu link`"
        } else if self.expand && self.files.iter().any(ipu_asm::is_cpp) {
            "-E takes assembly; for C++, write an object with -o and list it with `ipu disasm`"
        } else if (self.statement.is_some() || !self.constant.is_empty())
            && !self.files.iter().all(ipu_asm::is_cpp)
        {
            "--statement and --constant take C++ files"
        } else {
            return Ok(());
        };
        Err(Failure::Usage(problem.to_owned()))
    }

    fn inline_options(&self) -> InlineOptions {
        let inline = self
            .statement
            .into_iter()
            .fold(InlineOptions::new(), InlineOptions::only);
        self.constant
            .iter()
            .fold(inline, |inline, (name, value)| match value {
                Constant::Integer(value) => inline.constant(name, *value),
                Constant::Enumerator(value) => inline.enumerator(name, value),
            })
    }

    fn translate(
        &self,
        path: &Path,
        inputs: &Inputs,
        options: &Options,
        console: &Console,
    ) -> Result<(Product, Vec<Diagnostic>), Failure> {
        if files::is_elf(path) {
            let path = path.display();
            return Err(Failure::Usage(format!(
                "{path} is an ELF file, not source; give it to `ipu link` or `ipu disasm`"
            )));
        }
        let outcome = if self.expand {
            ipu_asm::expand(path, inputs, options)
                .map(|expanded| (Product::Text(expanded.text), expanded.diagnostics))
        } else if ipu_asm::is_cpp(path) {
            ipu_asm::assemble_inline(path, inputs, options, &self.inline_options())
                .map(|done| (Product::Object(done.object), done.warnings))
        } else if self.output.is_some() && !self.list && !console.wants_json() {
            ipu_asm::assemble_to_elf(path, inputs, options)
                .map(|(bytes, warnings)| (Product::Elf(bytes), warnings))
        } else {
            ipu_asm::assemble(path, inputs, options)
                .map(|done| (Product::Object(done.object), done.warnings))
        };
        outcome.or_else(|error| match error {
            AssembleError::Invalid(diagnostics) if ipu_asm::is_cpp(path) => {
                let statements =
                    ipu_asm::inline_statements(path, inputs, options, &self.inline_options());
                Ok((
                    Product::Nothing(statements.unwrap_or_default()),
                    diagnostics,
                ))
            }
            AssembleError::Invalid(diagnostics) => Ok((Product::Nothing(Vec::new()), diagnostics)),
            AssembleError::Unreadable { path, source } => Err(Failure::read(path, source)),
            AssembleError::NoSuchStatement(diagnostic) => Err(Failure::Input(diagnostic)),
            other => Err(Failure::Usage(other.to_string())),
        })
    }
}

fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics
        .iter()
        .any(|diagnostic| diagnostic.severity == ipu_asm::Severity::Error)
}

impl Product {
    fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Object(object) => object.to_elf().into(),
            Self::Elf(bytes) => bytes.into(),
            Self::Text(text) => text.as_bytes().into(),
            Self::Nothing(_) => Cow::default(),
        }
    }

    /// What to print, given whether the product went to a file.
    fn text(&self, path: &Path, is_saved: bool) -> String {
        let statements = match self {
            Self::Object(object) => object.statements(),
            Self::Nothing(statements) => statements,
            Self::Elf(_) => &[],
            Self::Text(_) if is_saved => &[],
            Self::Text(text) => return text.clone(),
        };
        let file = path.display().to_string();
        statements
            .iter()
            .map(|statement| statement_text(&file, statement))
            .collect()
    }

    fn json(&self, path: &Path, is_valid: bool) -> Value {
        let mut report = json!({ "file": path.display().to_string(), "ok": is_valid });
        match self {
            Self::Object(object) => {
                report["code_bytes"] = json!(object.code_size());
                report["data_bytes"] = json!(object.data_size());
                report["symbols"] = object.exports().collect();
                report["statements"] = object.statements().iter().map(statement_json).collect();
            }
            Self::Elf(_) => {}
            Self::Text(text) => report["text"] = json!(text),
            Self::Nothing(statements) => {
                report["statements"] = statements.iter().map(statement_json).collect()
            }
        }
        report
    }
}

fn statement_text(file: &str, statement: &InlineStatement) -> String {
    let InlineStatement {
        number,
        symbol,
        line,
        mode,
        operands,
        ..
    } = statement;
    let mut text = format!("asm {number} at {file}:{line}: {symbol} ({mode})\n");
    let width = operands
        .iter()
        .map(|operand| operand.name.len())
        .max()
        .unwrap_or(0)
        .min(40);
    for InlineOperand {
        name,
        constraint,
        expression,
        location,
        ..
    } in operands
    {
        let _ = writeln!(
            text,
            "  {name:width$}  {:7}  \"{constraint}\"({expression})",
            location.to_string()
        );
    }
    text
}

fn statement_json(statement: &InlineStatement) -> Value {
    let operand_json = |operand: &InlineOperand| {
        let (register, value) = match operand.location {
            OperandLocation::Register(group) => (Some(group.to_string()), None),
            OperandLocation::Constant(value) => (None, Some(value)),
        };
        json!({
            "name": operand.name,
            "constraint": operand.constraint,
            "expression": operand.expression,
            "register": register,
            "value": value,
        })
    };
    json!({
        "number": statement.number,
        "symbol": statement.symbol,
        "line": statement.line,
        "context": statement.mode.to_string(),
        "operands": statement.operands.iter().map(operand_json).collect::<Value>(),
        "clobbers": statement.clobbers.iter().map(ToString::to_string).collect::<Value>(),
    })
}
