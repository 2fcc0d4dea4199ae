//! `ipu asm` against GNU as, on sources that match line for line.

use crate::Failure;
use crate::measure::{IPU, command, medians, time};
use crate::options::OPTIONS;
use crate::table::{Goal, figure, publish};
use ipu_asm::Object;
use std::fs;
use tempfile::TempDir;

/// A function for each assembler, in which `\id` stands for its number.
pub const OURS: &str = include_str!("source/function.S");
const THEIRS: &str = include_str!("source/function.riscv.s");
pub const FUNCTIONS: usize = 4000;
const INSTRUCTIONS: usize = 19;

/// Without relaxation, GNU as has fewer relocations to write.
const GNU_AS: &[&str] = &["riscv64-linux-gnu-as", "-mno-relax"];

pub fn written_out(function: &str, count: usize) -> String {
    String::from_iter((0..count).map(|id| function.replace("\\id", &id.to_string())))
}

pub fn from_a_macro(function: &str, count: usize) -> String {
    let calls = String::from_iter((0..count).map(|id| format!("function {id}\n")));
    format!(".macro function id\n{function}.endm\n{calls}")
}

fn row(name: &str, source: fn(&str, usize) -> String) -> Result<String, Failure> {
    assert_eq!(OURS.lines().count(), THEIRS.lines().count());
    let directory = TempDir::new()?;
    let [ours, theirs, object] =
        ["ours.S", "theirs.s", "out.o"].map(|name| directory.path().join(name));
    fs::write(&ours, source(OURS, FUNCTIONS))?;
    fs::write(&theirs, source(THEIRS, FUNCTIONS))?;
    let assemble = |words: &[&str], source| -> Result<_, Failure> {
        let seconds = time(command(words).arg(source).arg("-o").arg(&object))?;
        let bytes = fs::read(&object)?;
        fs::remove_file(&object)?;
        let lines = FUNCTIONS * OURS.lines().count();
        Ok((lines as f64 / seconds / 1e6, bytes))
    };
    let our_rate = || {
        let (rate, bytes) = assemble(&[IPU, "asm"], &ours)?;
        let object = Object::from_elf(&bytes)?;
        let found = (object.exports().count(), object.code_size());
        if found != (FUNCTIONS, 4 * INSTRUCTIONS * FUNCTIONS) {
            return Err(format!("the object has the wrong functions and bytes: {found:?}").into());
        }
        Ok(rate)
    };
    let [ours, theirs] = medians([&our_rate, &|| Ok(assemble(GNU_AS, &theirs)?.0)])?;
    let ratio = Goal::AtLeast(2.0).judge(ours / theirs, "");
    let [ours, theirs] = [ours, theirs].map(figure);
    Ok(format!("{name} | {ours} | {theirs} | {ratio}"))
}

pub fn compare() -> Result<(), Failure> {
    if !OPTIONS.wants("assembler") {
        return Ok(());
    }
    let rows = [
        row("Written out", written_out)?,
        row("From a macro", from_a_macro)?,
    ];
    publish("Source | `ipu asm` | GNU as | Ratio | Target", &rows, true)
}
