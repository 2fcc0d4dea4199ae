//! `ipu cc`: from a C++ file to an object, or to assembly.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use ipu_compiler::{Compiled, Options, Unit, Wanted};
use ipu_devtools::files::{self, Inputs, Kind};
use ipu_devtools::report::CompileReport;
use ipu_host::numbers::counted;

use crate::console::Console;
use crate::failure::Failure;
use crate::preprocessor::Preprocessor;
use crate::{Common, values};

const EXAMPLES: &str = "\
Examples (blur.cpp is in examples/blur):
  ipu cc blur.cpp -o blur.o                  Compile every vertex of a file
  ipu cc blur.cpp -S --vertex 'Blur<float>'  Print the assembly of one
  ipu cc blur.cpp -O0 -S -o blur.s           Write assembly that is not optimised

It needs clang 14 or later, on the path or in IPU_CLANG. docs/cpp.md has more.";

/// Compile a C++ file to an ELF object, or to assembly
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The C++ file
    #[arg(value_name = "FILE.cpp")]
    file: PathBuf,
    /// Write the object or the assembly here; without this or -S, the file is only checked
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Make assembly, and print it unless -o is given
    #[arg(short = 'S')]
    assembly: bool,
    /// The level of optimisation
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = values::one_of(LEVELS))]
    #[arg(action = clap::ArgAction::Set, overrides_with = "optimize")]
    optimize: bool,
    #[command(flatten)]
    preprocessor: Preprocessor,
    /// Compile only this vertex class; may be repeated [default: all that the file defines]
    #[arg(long, value_name = "CLASS")]
    vertex: Vec<String>,
    /// Print the output of a pass of the compiler; may be repeated
    #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(ipu_compiler::passes()))]
    dump: Vec<String>,
}

const LEVELS: &[(&[&str], bool)] = &[(&["0"], false), (&["2"], true)];

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        if !ipu_asm::is_cpp(&self.file) {
            let file = self.file.display();
            let problem = format!("{file} is not named as a C++ file; `ipu asm` takes assembly");
            return Err(Failure::Usage(problem));
        }
        let mut options = Options::from(&self.preprocessor.options(common.target));
        (options.optimize, options.dumps) = (self.optimize, self.dump.clone());
        let inputs = Inputs::default();
        let unit = Unit::open(&self.file, &inputs, &options)?;
        let kind = match self.assembly {
            true => Kind::Listing,
            false => Kind::Object,
        };
        if let Some(path) = &self.output {
            files::check_output(path, kind, &inputs.paths())?;
        }
        let compiled = match &self.vertex[..] {
            [] => unit.compile_all()?,
            names => unit.compile(&Vec::from_iter(names.iter().cloned().map(Wanted::Vertex)))?,
        };
        console.diagnostics(&compiled.warnings);
        match &self.output {
            Some(path) if self.assembly => files::write(path, compiled.assembly.as_bytes())?,
            Some(path) => files::write(path, &compiled.object.to_elf())?,
            None => {}
        }
        match console.wants_json() {
            true => console.json(&CompileReport::new(
                &compiled,
                &ipu_compiler::compiler_name()?,
            )),
            false => console.print(&(compiled.dumps.clone() + &self.text(&compiled))),
        }
    }

    fn text(&self, compiled: &Compiled) -> String {
        match &self.output {
            None if self.assembly => compiled.assembly.clone(),
            None if self.dump.is_empty() => format!(
                "{} compiles to {} of code; -o writes the object, and -S prints the assembly.\n",
                self.file.display(),
                counted(compiled.object.code_size(), "byte")
            ),
            _ => String::new(),
        }
    }
}
