//! `ipu link`: from objects to a tile image.

use std::path::{Path, PathBuf};

use ipu_asm::{DiskFiles, LinkError, LinkOptions, Object};
use ipu_devtools::files;
use ipu_devtools::report::LinkReport;
use ipu_isa::Address;
use ipu_isa::abi::entry_symbol;

use crate::console::Console;
use crate::failure::Failure;
use crate::{Common, read_elf, values};

const EXAMPLES: &str = "\
Examples:
  ipu link axpy.o -o axpy.elf                       Keep every section
  ipu link *.o -o tile.elf --entry Axpy --map       Keep what `Axpy` needs; show where it went
  ipu link axpy.o -o a.elf --defsym buffer=0x80000  Give a symbol its address";

/// Link objects into an image of a tile's memory
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Objects from `ipu asm` or `ipu cc`
    #[arg(required = true, value_name = "OBJ")]
    objects: Vec<PathBuf>,
    /// Write the image here
    #[arg(short, long, value_name = "OUT.elf")]
    output: PathBuf,
    /// Start at this vertex class or symbol, and drop the sections that no entry leads to; may be repeated
    #[arg(long, value_name = "NAME")]
    entry: Vec<String>,
    /// Define a symbol; may be repeated
    #[arg(long, value_name = "SYM=VALUE", value_parser = values::assignment::<u32>)]
    defsym: Vec<(String, u32)>,
    /// Where code starts [default: the start of tile memory]
    #[arg(long, value_name = "ADDRESS", value_parser = values::integer::<u32>)]
    base: Option<u32>,
    /// Where data starts [default: the memory element after the code]
    #[arg(long, value_name = "ADDRESS", value_parser = values::integer::<u32>)]
    data_base: Option<u32>,
    /// Print where each section went
    #[arg(long)]
    map: bool,
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        files::check_output(&self.output, files::Kind::Image, &self.objects)?;
        let objects = self
            .objects
            .iter()
            .map(|path| read_object(path, common))
            .collect::<Result<Vec<_>, _>>()?;
        let mut options = LinkOptions::new();
        options.entries = self
            .entry
            .into_iter()
            .map(|name| symbol(name, &objects))
            .collect();
        options.defines = self.defsym;
        options.base = self.base.map(Address);
        options.data_base = self.data_base.map(Address);
        let linked = ipu_asm::link_with_map(&objects, &options);
        let (image, map) = linked.map_err(failure)?;
        files::write(&self.output, &image.to_elf())?;
        if console.wants_json() {
            console.json(&LinkReport::new(&image, &map))
        } else if self.map {
            console.print(&map.to_string())
        } else {
            Ok(())
        }
    }
}

/// The entry symbol of the class `name`, or else `name` itself.
fn symbol(name: String, objects: &[Object]) -> String {
    let entry = entry_symbol(&name);
    let mut exports = objects.iter().flat_map(Object::exports);
    if exports.any(|symbol| symbol == entry) {
        entry
    } else {
        name
    }
}

fn failure(error: LinkError) -> Failure {
    let diagnostics = error.diagnostics(&DiskFiles);
    match diagnostics.first() {
        Some(first) if error.blames_options() => Failure::Input(Box::new(first.clone())),
        _ => Failure::Code(diagnostics),
    }
}

fn read_object(path: &Path, common: &Common) -> Result<Object, Failure> {
    let object = read_elf(path, Object::from_elf)?;
    common.check_target(path, object.target())?;
    Ok(object)
}
