//! `ipu init`: a first case file for a vertex, a function or an inline statement.

use std::path::PathBuf;

use ipu_devtools::{Starter, Subject};

use crate::Common;
use crate::console::Console;
use crate::failure::Failure;
use crate::preprocessor::Preprocessor;

const EXAMPLES: &str = "\
Examples:
  ipu init axpy.S axpy.cpp -o mine.toml    With the fields of the C++ class
  ipu init axpy.S --vertex Axpy -o a.toml  From assembly alone; you add the fields
  ipu init dot.S --function _Z3dotPfS_j    A function and its arguments
  ipu init codelets.cpp --statement 3      An asm statement and its operands";

/// Write a starter case for a vertex, a function or an inline asm statement
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Assembly files, C++ files, or both
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The vertex class or symbol [default: the first]
    #[arg(long, alias = "entry", value_name = "NAME")]
    vertex: Option<String>,
    /// The function, by its C++ name or its symbol
    #[arg(long, value_name = "NAME", conflicts_with_all = ["vertex", "statement"])]
    function: Option<String>,
    /// The asm statement, counted from 1
    #[arg(long, value_name = "N", conflicts_with = "vertex")]
    statement: Option<usize>,
    /// The case file, which must not exist [default: the first FILE, with .toml]
    #[arg(short, value_name = "CASE.toml")]
    output: Option<PathBuf>,
    #[command(flatten)]
    preprocessor: Preprocessor,
}

impl Arguments {
    /// Writes the case, and says whether it runs.
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let path = self
            .output
            .unwrap_or_else(|| self.files[0].with_extension("toml"));
        let options = self.preprocessor.options(common.target);
        let subject = self
            .vertex
            .map(Subject::Vertex)
            .or(self.function.map(Subject::Function))
            .or(self.statement.map(Subject::Statement));
        let starter = Starter::write(&path, &self.files, &subject.unwrap_or_default(), &options)?;
        if console.wants_json() {
            return console.json(&starter);
        }
        let shown = &starter.case;
        let mut report = format!("Wrote {shown}, for {}.\n", starter.subject);
        if starter.choices > 1 {
            report += &format!(
                "It is the first of {}; --vertex, --function or --statement takes another.\n",
                starter.choices
            );
        }
        report += &match &starter.problem {
            None => format!("Its data are placeholders. Run it with `ipu run {shown}`.\n"),
            Some(problem) => format!("It needs editing before it runs: {problem}\n"),
        };
        console.print(&report)
    }
}
