//! The arguments that say what to run or to debug.

use std::path::PathBuf;

use ipu_asm::Files;
use ipu_devtools::{Case, Point};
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
    /// The point of the case's sweep to run, such as n=13,target=ipu1. The sweep need not list the values [default: the first]
    #[arg(long, value_name = "NAME=VALUE,...")]
    point: Option<Point>,
    #[command(flatten)]
    preprocessor: Preprocessor,
    /// Stop after this many cycles [default: the case's, or else 1000000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub(crate) max_cycles: Option<u64>,
}

impl Subject {
    /// Whether an option says how to build or to launch the code.
    pub(crate) fn has_build_options(&self) -> bool {
        let launches = self.entry.is_some() || self.kind.is_some() || self.point.is_some();
        launches || self.preprocessor != Preprocessor::default()
    }

    /// The case, with the command's options in place of its own.
    pub(crate) fn case(&self, common: &Common, inputs: &dyn Files) -> Result<Case, Failure> {
        let mut overrides = self.preprocessor.overrides(common.target);
        overrides.point = self.point.clone().unwrap_or_default();
        let mut case = Case::open(
            &self.file,
            inputs,
            &overrides,
            self.entry.as_deref(),
            self.kind,
        )?;
        case.max_cycles = self.max_cycles.map_or(case.max_cycles, Cycles);
        Ok(case)
    }
}
