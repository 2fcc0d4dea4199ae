//! The other side: equivalent programs on QEMU and simavr, timed as whole processes. The time of
//! a run with one row is taken off, so that their start-up does not count against them.

use crate::Failure;
use crate::measure::{command, time};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// An emulator, and the tools that build its programs.
pub struct Machine {
    assembler: &'static [&'static str],
    linker: &'static [&'static str],
    emulator: &'static [&'static str],
    /// The instructions or cycles of a long run.
    work: f64,
}

pub const QEMU: Machine = Machine {
    assembler: &["riscv64-linux-gnu-as"],
    linker: &["riscv64-linux-gnu-ld", "--no-relax"],
    emulator: &["qemu-riscv64"],
    work: 6e7,
};

pub const SIMAVR: Machine = Machine {
    assembler: &["avr-as", "-mmcu=atmega328p"],
    linker: &["avr-ld", "-mavr5"],
    emulator: &["simavr", "-m", "atmega328p", "-f", "16000000"],
    work: 2e7,
};

/// A program for a peer, built with many rows and with one.
pub struct Peer {
    machine: &'static Machine,
    programs: [PathBuf; 2],
    work: f64,
    _directory: TempDir,
}

impl Machine {
    /// Makes `program` from a source, which may include the files beside it.
    pub fn build(
        &self,
        text: &str,
        program: &Path,
        symbols: &[(&str, u32)],
    ) -> Result<PathBuf, Failure> {
        let [source, object] = ["s", "o"].map(|end| program.with_extension(end));
        fs::write(&source, text)?;
        let mut assembler = command(self.assembler);
        for (name, value) in symbols {
            assembler.arg("--defsym").arg(format!("{name}={value}"));
        }
        assembler.arg("-I").arg(program.with_file_name(""));
        time(assembler.arg(source).arg("-o").arg(&object))?;
        time(command(self.linker).arg(object).arg("-o").arg(program))?;
        Ok(program.into())
    }

    /// The command that runs a program.
    pub fn run(&self, program: &Path) -> Command {
        let mut emulator = command(self.emulator);
        emulator.arg(program);
        emulator
    }

    /// `per_row` is the instructions of one row, or for simavr its cycles, as the source's header says.
    pub fn load(&'static self, text: &str, trips: u32, per_row: f64) -> Result<Peer, Failure> {
        let directory = TempDir::new()?;
        let rows = (self.work / per_row) as u32;
        let build = |name, rows| {
            let symbols = [("TRIPS", trips), ("ROWS", rows)];
            self.build(text, &directory.path().join(name), &symbols)
        };
        Ok(Peer {
            machine: self,
            programs: [build("long.elf", rows + 1)?, build("short.elf", 1)?],
            work: f64::from(rows) * per_row,
            _directory: directory,
        })
    }
}

impl Peer {
    /// Millions of instructions a second, or for simavr of cycles.
    pub fn rate(&self) -> Result<f64, Failure> {
        let programs = self.programs.each_ref();
        let [long, short] = programs.map(|program| time(&mut self.machine.run(program)));
        Ok(self.work / (long? - short?) / 1e6)
    }
}
