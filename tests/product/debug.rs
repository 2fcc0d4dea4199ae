//! `ipu debug`, as users run it.

mod commands;
mod compiled;
mod scripts;
mod stacks;
#[cfg(target_os = "linux")]
mod terminal;
mod tiles;
mod tutorial;

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::workspace::Workspace;

const PROMPT: &str = "(ipu) ";

/// A worker that adds `2 * (1 + 2 + 3)` to `y[1]`, with a call, a loop and nested macros.
/// Every instruction takes one slot, so its nth is issued at cycle 6n.
const SUM: &str = "\
#define total m1
.macro twice reg
  add \\reg, \\reg, \\reg
.endm
.macro scale
  twice $m3
.endm
.globl __runCodelet_K
__runCodelet_K:
  ld32 $m0, $mvertex_base, 0
  ld32 $total, $m0, 1
  setzi $m2, 2
loop:
  add $m3, $m2, 1
  call $lr, helper
  add $total, $total, $m3
  brnzdec $m2, loop
  st32 $total, $m0, 1
  exitz $mzero
helper:
  scale
  br $lr
";

const SUM_FIELDS: &str = "fields.y = { type = 'InOut<Vector<int, SPAN>>', data = [10, 20, 30] }";

/// A directory with `k.S` and `k.toml`.
struct Project(Workspace);

impl Project {
    fn new(source: &str, case: &str) -> Self {
        let case = format!("sources = ['k.S']\n{case}");
        Self(Workspace::new(&[("k.S", source), ("k.toml", &case)]))
    }

    fn sum() -> Self {
        Self::new(SUM, &format!("vertex = 'K'\n{SUM_FIELDS}"))
    }

    /// A vertex without fields, whose body starts on line 2.
    fn vertex(kind: &str, body: &str) -> Self {
        let case = format!("vertex = 'k'\nkind = '{kind}'");
        Self::new(&format!("k:\n{body}\n"), &case)
    }

    fn debug(&self, arguments: &[&str], input: &str) -> (i32, String) {
        debug_in(self.0.path(), arguments, input)
    }

    #[track_caller]
    fn converse(&self, dialogue: &[(&str, &[&str])]) {
        converse(self.0.path(), &["k.toml"], dialogue);
    }
}

fn command(directory: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ipu"));
    command.arg("debug").args(arguments).current_dir(directory);
    command.stdin(Stdio::piped());
    command
}

/// The exit status, and both streams in one, as a terminal shows them.
fn debug_in(directory: &Path, arguments: &[&str], input: &str) -> (i32, String) {
    let (mut reader, writer) = io::pipe().unwrap();
    let mut child = (command(directory, arguments).stdout(writer.try_clone().unwrap()))
        .stderr(writer)
        .spawn()
        .unwrap();
    // The debugger may have left already, without reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let mut screen = String::new();
    reader.read_to_string(&mut screen).unwrap();
    (child.wait().unwrap().code().unwrap(), screen)
}

/// Types each command, and looks for its phrases, in order, in its answer. Spacing is ignored.
/// An answer may be an error only if a phrase says so, and no phrases mean no answer.
#[track_caller]
fn converse(directory: &Path, arguments: &[&str], dialogue: &[(&str, &[&str])]) {
    let input: String = dialogue
        .iter()
        .map(|(line, _)| format!("{line}\n"))
        .collect();
    let (status, screen) = debug_in(directory, arguments, &input);
    assert_eq!(status, 0, "{screen}");
    let answers: Vec<_> = screen.split(PROMPT).skip(1).collect();
    assert_eq!(answers.len(), dialogue.len(), "{screen}");
    for (&(line, phrases), answer) in dialogue.iter().zip(answers) {
        let answer = answer.split_once('\n').unwrap().1;
        let words = answer.split_whitespace().collect::<Vec<_>>().join(" ");
        let expects_error = phrases.iter().any(|phrase| phrase.contains("error:"));
        assert_eq!(
            words.contains("error:"),
            expects_error,
            "`{line}` in\n{screen}"
        );
        assert_eq!(
            words.is_empty(),
            phrases.is_empty(),
            "`{line}` in\n{screen}"
        );
        let mut rest = &words[..];
        for phrase in phrases {
            let found = rest.split_once(phrase);
            rest = found
                .unwrap_or_else(|| panic!("`{line}` lacks `{phrase}` in\n{screen}"))
                .1;
        }
    }
}
