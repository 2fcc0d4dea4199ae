//! The other side: equivalent programs on QEMU and simavr, timed as whole processes. The time of
//! a run with one row is taken off, so that their start-up does not count against them.

use crate::Failure;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use tempfile::TempDir;

/// An emulator, and the tools that build its programs.
pub struct Machine {
    pub name: &'static str,
    assembler: &'static [&'static str],
    linker: &'static [&'static str],
    emulator: &'static [&'static str],
}

pub const QEMU: Machine = Machine {
    name: "QEMU",
    assembler: &["riscv64-linux-gnu-as"],
    linker: &["riscv64-linux-gnu-ld", "--no-relax"],
    emulator: &["qemu-riscv64"],
};

pub const SIMAVR: Machine = Machine {
    name: "simavr",
    assembler: &["avr-as", "-mmcu=atmega328p"],
    linker: &["avr-ld", "-mavr5"],
    emulator: &["simavr", "-m", "atmega328p", "-f", "16000000"],
};

/// Runs a program to its end, and returns the seconds that it took.
pub fn time(
    words: &[&str],
    configure: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<f64, Failure> {
    let start = Instant::now();
    let output = configure(
        Command::new(words[0])
            .args(&words[1..])
            .stdout(Stdio::null()),
    )
    .output();
    let output = output
        .map_err(|error| format!("cannot run {}: {error}; see docs/performance.md", words[0]))?;
    if !output.status.success() {
        return Err(format!(
            "{} failed: {}",
            words[0],
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    Ok(start.elapsed().as_secs_f64())
}

/// A program for a peer, built with many rows and with one.
pub struct Peer {
    pub machine: &'static Machine,
    programs: [PathBuf; 2],
    work: f64,
    _directory: TempDir,
}

impl Machine {
    fn build(&self, source: &Path, trips: u32, rows: u32) -> Result<PathBuf, Failure> {
        let [object, program] =
            ["o", "elf"].map(|end| source.with_extension(format!("{rows}.{end}")));
        let symbols = [
            "--defsym".into(),
            format!("TRIPS={trips}"),
            "--defsym".into(),
            format!("ROWS={rows}"),
        ];
        time(self.assembler, |command| {
            command.args(symbols).arg(source).arg("-o").arg(&object)
        })?;
        time(self.linker, |command| {
            command.arg(&object).arg("-o").arg(&program)
        })?;
        Ok(program)
    }

    /// `per_row` is the instructions of one row, or for simavr its cycles, as the source's header says.
    pub fn load(&'static self, text: &str, trips: u32, per_row: f64) -> Result<Peer, Failure> {
        let directory = TempDir::new()?;
        let source = directory.path().join("program.s");
        fs::write(&source, text)?;
        let rows = (3e7 / per_row) as u32;
        let programs = [
            self.build(&source, trips, rows + 1)?,
            self.build(&source, trips, 1)?,
        ];
        Ok(Peer {
            machine: self,
            programs,
            work: f64::from(rows) * per_row,
            _directory: directory,
        })
    }
}

impl Peer {
    /// Instructions a second, or for simavr cycles.
    pub fn rate(&self) -> Result<f64, Failure> {
        let [long, short] = self
            .programs
            .each_ref()
            .map(|program| time(self.machine.emulator, |command| command.arg(program)));
        Ok(self.work / (long? - short?))
    }
}
