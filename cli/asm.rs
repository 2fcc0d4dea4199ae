//! `ipu asm`: from source files to an object, or just to their errors.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ipu_asm::{AssembleError, Diagnostic, InlineOptions, InlineStatement, Options, Severity};
use ipu_devtools::analysis::Analysis;
use ipu_devtools::files::{self, Inputs, OutputError};
use ipu_devtools::report::{AsmReport, Product};

use crate::console::Console;
use crate::failure::Failure;
use crate::preprocessor::Preprocessor;
use crate::{Common, values};

const EXAMPLES: &str = "\
Examples:
  ipu asm axpy.S -o axpy.o           Assemble a kernel
  ipu asm axpy.S --list              Show the words of each line, and the cost of each loop
  ipu asm axpy.S --lint              Show hints for faster code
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
    /// Print a listing: each source line, with its instructions, their offsets and their words, and the cost of each loop
    #[arg(long, conflicts_with = "expand")]
    list: bool,
    /// Print hints: wasted slots, and writes that nothing reads
    #[arg(long, conflicts_with = "expand")]
    lint: bool,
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

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        self.check_usage()?;
        self.check_output(&self.files)?;
        let options = self.preprocessor.options(common.target);
        let inputs = Inputs::default();
        let (mut report, mut has_failed) = (AsmReport::new(options.target), false);
        for path in &self.files {
            let (product, mut found) = self.translate(path, &inputs, &options, console)?;
            let analysis = match &product {
                Product::Object(object) if self.list || self.lint => Analysis::new(object.code()),
                _ => Analysis::new(Vec::new()),
            };
            if self.lint {
                found.extend(analysis.lints(&inputs));
            }
            console.diagnostics(&found);
            let has_errors = found.iter().any(|it| it.severity == Severity::Error);
            has_failed |= has_errors;
            if let Some(output) = self.output.as_ref().filter(|_| !has_errors) {
                self.check_output(&inputs.paths())?;
                files::write(output, &bytes(&product))?;
            }
            let listing = match &product {
                Product::Object(object) if self.list => {
                    let mut listing = object.disassemble().with_source(&inputs);
                    analysis.annotate(&mut listing);
                    Some(listing)
                }
                _ => None,
            };
            match &product {
                _ if console.wants_json() => {
                    report.add(path, &product, &found, listing.as_ref());
                    if listing.is_some() {
                        report.add_loops(&analysis);
                    }
                }
                Product::Text(text) if self.output.is_none() => console.print(text)?,
                _ => {
                    let statements = product.statements().unwrap_or_default().iter();
                    let texts = statements.map(|statement| statement_text(path, statement));
                    console.print(&String::from_iter(
                        texts.chain(listing.map(|it| it.to_string())),
                    ))?;
                }
            }
        }
        if console.wants_json() {
            console.json(&report)?;
        }
        Failure::reported_if(has_failed)
    }

    fn check_output(&self, inputs: &[PathBuf]) -> Result<(), OutputError> {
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
        if is_elf(path) {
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
        } else if self.output.is_some() && !self.list && !self.lint && !console.wants_json() {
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

/// Whether `path` is a regular file that starts like an ELF file. A pipe is left unread.
fn is_elf(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = |mut file: File| file.read_exact(&mut start);
    path.is_file() && File::open(path).and_then(read).is_ok() && start == *b"\x7fELF"
}

fn bytes(product: &Product) -> Cow<'_, [u8]> {
    match product {
        Product::Object(object) => object.to_elf().into(),
        Product::Elf(bytes) => bytes.into(),
        Product::Text(text) => text.as_bytes().into(),
        Product::Nothing(_) => Cow::default(),
    }
}

fn statement_text(path: &Path, statement: &InlineStatement) -> String {
    let (number, symbol, mode) = (statement.number, &statement.symbol, statement.mode);
    let (file, line, operands) = (path.display(), statement.line, &statement.operands);
    let mut text = format!("asm {number} at {file}:{line}: {symbol} ({mode})\n");
    let widths = operands.iter().map(|operand| operand.name.len());
    let width = widths.max().unwrap_or(0).min(40);
    for operand in operands {
        let (name, location) = (&operand.name, operand.location.to_string());
        let (constraint, expression) = (&operand.constraint, &operand.expression);
        text += &format!("  {name:width$}  {location:7}  \"{constraint}\"({expression})\n");
    }
    text
}
