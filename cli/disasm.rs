//! `ipu disasm`: an object or an image as assembly.

use std::path::PathBuf;

use ipu_asm::{Binary, DiskFiles, Row};
use serde_json::{Value, json};

use crate::console::Console;
use crate::failure::Failure;
use crate::{Common, files};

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
        let binary = Binary::from_elf(&files::read(&self.file)?)
            .map_err(|error| Failure::elf(&self.file, &error))?;
        common.check_target(&self.file, binary.target())?;
        let (kind, mut disassembly) = match &binary {
            Binary::Object(object) => ("object", object.disassemble()),
            Binary::Image(image) => ("image", image.disassemble()),
        };
        if self.source {
            disassembly = disassembly.with_source(&DiskFiles);
        }
        if !console.wants_json() {
            return console.print(&disassembly.to_string());
        }
        let rows = disassembly
            .rows
            .iter()
            .filter(|row| !row.text.is_empty())
            .map(row_json);
        console.json(&json!({ "target": binary.target().name(), "kind": kind, "rows": rows.collect::<Value>() }))
    }
}

pub fn row_json(row: &Row) -> Value {
    let Some(contents) = &row.contents else {
        return json!({ "text": row.text });
    };
    let source = contents.source.as_ref();
    json!({
        "text": row.text,
        "section": &*contents.section,
        "address": contents.address,
        "size": contents.size,
        "words": contents.words,
        "file": source.map(|source| &*source.file),
        "line": source.map(|source| source.line),
    })
}
