//! `ipu disasm`: an object or an image as assembly.

use std::path::PathBuf;

use ipu_asm::{Binary, DiskFiles};
use ipu_devtools::report::DisasmReport;

use crate::console::Console;
use crate::failure::Failure;
use crate::{Common, read_elf};

const EXAMPLES: &str = "\
Examples:
  ipu disasm axpy.o                 List each instruction with its words and source line
  ipu disasm axpy.elf > tile.S      Get source that assembles back to the same bytes";

/// List an object or an image as assembly
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// An object from `ipu asm`, or an image from `ipu link`
    file: PathBuf,
    /// Show each source line above its instructions
    #[arg(long)]
    source: bool,
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let binary = read_elf(&self.file, Binary::from_elf)?;
        common.check_target(&self.file, binary.target())?;
        let mut disassembly = match &binary {
            Binary::Object(object) => object.disassemble(),
            Binary::Image(image) => image.disassemble(),
        };
        if self.source {
            disassembly = disassembly.with_source(&DiskFiles);
        }
        match console.wants_json() {
            true => console.json(&DisasmReport::new(&binary, &disassembly)),
            false => console.print(&disassembly.to_string()),
        }
    }
}
