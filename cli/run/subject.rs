//! The arguments that say what to run or to debug.

use std::path::PathBuf;

use ipu_asm::Files;
use ipu_devtools::{Case, Entry, Point};
use ipu_isa::Cycles;
use ipu_isa::abi::VertexKind;

use crate::Common;
use crate::failure::Failure;
use crate::preprocessor::Preprocessor;

#[derive(Debug, clap::Args)]
pub(crate) struct Subject {
    /// A case file (.toml), or a source, object or image to run with no fields
    pub(crate) file: PathBuf,
    /// The vertex class or symbol to start at
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// How to launch it: worker, multi or supervisor [default: the case's, or else worker]
    #[arg(long)]
    kind: Option<VertexKind>,
    /// The point of the case's sweep to run, such as n=13,target=ipu1 [default: the first]
    #[arg(long, value_name = "NAME=VALUE,...")]
    point: Option<Point>,
    #[command(flatten)]
    preprocessor: Preprocessor,
    /// Stop after this many cycles [default: the case's, or else 1000000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_cycles: Option<u64>,
}

impl Subject {
    /// The case, with the command's options in place of its own.
    pub(crate) fn case(&self, common: &Common, inputs: &dyn Files) -> Result<Case, Failure> {
        let mut overrides = self.preprocessor.overrides(common.target);
        overrides.point = self.point.clone().unwrap_or_default();
        let extension = self.file.extension().unwrap_or_default();
        let is_code = ["s", "o", "elf"]
            .iter()
            .any(|code| extension.eq_ignore_ascii_case(code));
        let is_case = extension.eq_ignore_ascii_case("toml");
        let mut case =
            if !is_case && (is_code || self.entry.is_some() || ipu_asm::is_cpp(&self.file)) {
                let mut case = Case::bare(
                    &self.file,
                    Entry::Vertex {
                        name: None,
                        kind: VertexKind::Worker,
                    },
                );
                overrides.apply(&mut case);
                case
            } else {
                Case::read_with(&self.file, inputs, &overrides)?
            };
        if let Entry::Vertex { name, kind } = &case.entry.value {
            let kind = self.kind.unwrap_or(*kind);
            match &self.entry {
                Some(name) => {
                    case.entry = Entry::Vertex {
                        name: Some(name.clone()),
                        kind,
                    }
                    .into()
                }
                None => {
                    case.entry.value = Entry::Vertex {
                        name: name.clone(),
                        kind,
                    }
                }
            }
        } else if self.entry.is_some() || self.kind.is_some() {
            let message = "--entry and --kind are for a vertex, and this case runs an asm statement or a function";
            return Err(Failure::Usage(message.to_owned()));
        }
        case.max_cycles = self.max_cycles.map_or(case.max_cycles, Cycles);
        Ok(case)
    }
}
