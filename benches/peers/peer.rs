//! The other side: equivalent programs on QEMU, timed as whole processes. The time of a run with
//! one row is taken off, so that its start-up does not count against it.

use crate::Failure;
use crate::measure::{command, time};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A loop in RISC-V assembly.
#[derive(Clone, Copy)]
pub enum Loop {
    Axpy { trips: u32 },
    Dot { trips: u32 },
    Diverging,
}

/// A loop that is built with many rows and with one.
pub struct Peer {
    programs: [PathBuf; 2],
    instructions: f64,
    _directory: TempDir,
}

/// Makes `program` from a source, which may include the files beside it.
pub fn build(text: &str, program: &Path, symbols: &[(&str, u32)]) -> Result<PathBuf, Failure> {
    let [source, object] = ["s", "o"].map(|end| program.with_extension(end));
    fs::write(&source, text)?;
    let mut assembler = command(&["riscv64-linux-gnu-as"]);
    for (name, value) in symbols {
        assembler.arg("--defsym").arg(format!("{name}={value}"));
    }
    assembler.arg("-I").arg(program.with_file_name(""));
    time(assembler.arg(source).arg("-o").arg(&object))?;
    let mut linker = command(&["riscv64-linux-gnu-ld", "--no-relax"]);
    time(linker.arg(object).arg("-o").arg(program))?;
    Ok(program.into())
}

/// The command that runs a program.
pub fn qemu(program: &Path) -> Command {
    let mut emulator = command(&["qemu-riscv64"]);
    emulator.arg(program);
    emulator
}

impl Peer {
    pub fn new(code: Loop) -> Result<Self, Failure> {
        // The instructions of a row are as each source's header says. A run takes about 0.1 s.
        let (text, trips, per_row, total) = match code {
            Loop::Axpy { trips } => (
                include_str!("other/axpy.riscv.s"),
                trips,
                f64::from(6 + 16 * trips),
                3e7,
            ),
            Loop::Dot { trips } => (
                include_str!("other/dot.riscv.s"),
                trips,
                f64::from(7 + 14 * trips),
                3e7,
            ),
            // Half of the shift register's states are odd.
            Loop::Diverging => (include_str!("other/diverging.riscv.s"), 0, 8.5, 1e8),
        };
        let directory = TempDir::new()?;
        let rows = (total / per_row) as u32;
        let build = |name, rows| {
            build(
                text,
                &directory.path().join(name),
                &[("TRIPS", trips), ("ROWS", rows)],
            )
        };
        Ok(Self {
            programs: [build("long.elf", rows + 1)?, build("short.elf", 1)?],
            instructions: f64::from(rows) * per_row,
            _directory: directory,
        })
    }

    /// Millions of instructions a second.
    pub fn rate(&self) -> Result<f64, Failure> {
        let [long, short] = (self.programs.each_ref()).map(|program| time(&mut qemu(program)));
        Ok(self.instructions / (long? - short?) / 1e6)
    }
}
