//! Where commands come from: the scripts first, and then a terminal or a pipe.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::{Path, PathBuf};

use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{Behavior, CompletionType, Config, Editor};

use super::complete::Names;
use super::script::{Part, Script};
use crate::failure::Failure;

pub(super) const PROMPT: &str = "(ipu) ";
const MAX_LINE_BYTES: u64 = 1 << 16;
/// A stream with no line break for this long, such as `/dev/zero`, may never have one.
const MAX_SKIPPED_BYTES: u64 = 1 << 30;
const MAX_SCRIPT_BYTES: u64 = 1 << 24;

/// One line of input.
#[derive(Debug)]
pub(super) struct Line {
    /// Empty if the line was too long.
    pub text: String,
    pub is_too_long: bool,
    pub origin: Origin,
}

impl Line {
    fn new(text: &str, origin: Origin) -> Self {
        Self {
            text: text.to_owned(),
            is_too_long: false,
            origin,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// `-ex`, or standard input under `--batch`.
    Batch,
    /// A file, and the line's number.
    File(PathBuf, usize),
    /// Standard input in place of a terminal, where nobody has seen the line yet.
    Pipe,
    Terminal,
}

/// The lines that are left of a script.
struct Pending {
    /// Its canonical path, once it has begun.
    open: Option<PathBuf>,
    lines: VecDeque<Line>,
}

enum Keyboard {
    Closed,
    Stream { is_batch: bool },
    Terminal(MemHistory),
}

pub(super) struct Input {
    /// The innermost last.
    scripts: Vec<Pending>,
    keyboard: Keyboard,
}

impl Input {
    pub fn new(script: &Script) -> Result<Self, Failure> {
        let mut lines = VecDeque::new();
        for part in &script.parts {
            match part {
                Part::File(path) => lines.extend(read_script(path)?),
                Part::Command(text) => lines.push_back(Line::new(text, Origin::Batch)),
            }
        }
        let is_batch = script.is_batch;
        let keyboard = if is_batch && !script.parts.is_empty() {
            Keyboard::Closed
        } else if is_batch || !io::stdin().is_terminal() {
            Keyboard::Stream { is_batch }
        } else {
            Keyboard::Terminal(MemHistory::new())
        };
        let scripts = vec![Pending { open: None, lines }];
        Ok(Self { scripts, keyboard })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.keyboard, Keyboard::Terminal(_))
    }

    /// Puts the lines of a file before all others.
    pub fn source(&mut self, path: &Path) -> Result<(), Failure> {
        let lines = read_script(path)?;
        let open = Some(fs::canonicalize(path).unwrap_or_else(|_| path.into()));
        if self.scripts.iter().any(|script| script.open == open) {
            return Err(Failure::read(path, "it sources itself"));
        }
        self.scripts.push(Pending { open, lines });
        Ok(())
    }

    /// Drops what is left of the scripts.
    pub fn abandon_scripts(&mut self) {
        self.scripts.clear();
    }

    /// The next line, or `None` at the end of all input. `names` is asked for completions.
    pub fn next(&mut self, names: impl FnOnce() -> Names) -> Result<Option<Line>, Failure> {
        while let Some(script) = self.scripts.last_mut() {
            if let Some(line) = script.lines.pop_front() {
                return Ok(Some(line));
            }
            self.scripts.pop();
        }
        match &mut self.keyboard {
            Keyboard::Closed => Ok(None),
            Keyboard::Stream { is_batch: true } => read_stream(Origin::Batch),
            Keyboard::Stream { is_batch: false } => read_stream(Origin::Pipe),
            Keyboard::Terminal(history) => {
                let text = read_terminal(history, names())?;
                Ok(text.and_then(|text| self.first_of(&text)))
            }
        }
    }

    /// The first line of what was typed. If several were pasted, the others come next.
    fn first_of(&mut self, typed: &str) -> Option<Line> {
        let line = |text: &str| Line::new(text, Origin::Terminal);
        let mut lines: VecDeque<_> = typed.trim().split('\n').map(line).collect();
        let first = lines.pop_front();
        self.scripts.push(Pending { open: None, lines });
        first
    }
}

/// An editor replaces the handler of Ctrl-C for as long as it lives, so each line has its own.
fn read_terminal(history: &mut MemHistory, names: Names) -> Result<Option<String>, Failure> {
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .behavior(Behavior::PreferTerm)
        .auto_add_history(true)
        .build();
    let mut editor = Editor::with_history(config, std::mem::take(history)).map_err(unreadable)?;
    editor.set_helper(Some(names));
    let text = loop {
        match editor.readline(PROMPT) {
            Ok(text) => break Some(text),
            Err(ReadlineError::Eof) => break None,
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {}
            Err(error) => return Err(unreadable(error)),
        }
    };
    *history = std::mem::take(editor.history_mut());
    Ok(text)
}

fn read_stream(origin: Origin) -> Result<Option<Line>, Failure> {
    let mut bytes = Vec::new();
    let mut stream = io::stdin().lock().take(MAX_LINE_BYTES);
    stream.read_until(b'\n', &mut bytes).map_err(unreadable)?;
    if stream.limit() > 0 || bytes.ends_with(b"\n") {
        let text = String::from_utf8_lossy(&bytes);
        return Ok((!text.is_empty()).then(|| Line::new(text.trim_end(), origin)));
    }
    stream.set_limit(MAX_SKIPPED_BYTES);
    stream.skip_until(b'\n').map_err(unreadable)?;
    match stream.limit() {
        0 => Err(unreadable("a line is longer than 1 GiB")),
        _ => Ok(Some(Line {
            is_too_long: true,
            ..Line::new("", origin)
        })),
    }
}

fn read_script(path: &Path) -> Result<VecDeque<Line>, Failure> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_SCRIPT_BYTES).read_to_end(&mut bytes));
    if read.map_err(|error| Failure::read(path, error))? as u64 == MAX_SCRIPT_BYTES {
        return Err(Failure::read(path, "a script must be under 16 MiB"));
    }
    let line = |(text, number): (&str, usize)| Line::new(text, Origin::File(path.into(), number));
    let text = ipu_asm::decode(&bytes);
    Ok(text.lines().zip(1..).map(line).collect())
}

fn unreadable(reason: impl ToString) -> Failure {
    Failure::read("standard input", reason)
}
