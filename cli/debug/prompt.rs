//! The loop that reads commands, runs them on a session, and prints what they say.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ipu_devtools::debug::Session;
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use super::complete::Names;
use super::debugger::{Debugger, Leave, Save};
use super::input::{Input, Line, Origin, PROMPT};
use super::script::Script;
use super::settings::Settings;
use crate::console::Console;
use crate::failure::Failure;

/// A command and its answer.
#[derive(Debug)]
pub(super) struct Exchange {
    pub command: String,
    pub output: String,
    pub error: Option<String>,
}

/// The user's side of the debugger. One serves all the sessions of a process, in turn, and keeps
/// the history, the displays and the place in the script between them.
pub struct Prompt {
    console: Console,
    input: Input,
    settings: Settings,
    interrupt: Arc<AtomicBool>,
    /// While this is set, Ctrl-C ends the process.
    is_away: Arc<AtomicBool>,
    /// Kept only for `--json`.
    pub(super) exchanges: Vec<Exchange>,
    refusals: usize,
}

impl Prompt {
    /// Reads the script's files. With `--json`, the debugger will print to standard error.
    pub fn new(script: &Script, console: &Console) -> Result<Self, Failure> {
        let interrupt = Arc::new(AtomicBool::new(false));
        let is_away = Arc::new(AtomicBool::new(true));
        flag::register_conditional_default(SIGINT, Arc::clone(&is_away))
            .and_then(|_| flag::register(SIGINT, Arc::clone(&interrupt)))
            .map_err(|error| Failure::Usage(format!("cannot catch Ctrl-C: {error}")))?;
        Ok(Self {
            console: Console::new(console.wants_json()),
            input: Input::new(script)?,
            settings: Settings::default(),
            interrupt,
            is_away,
            exchanges: Vec::new(),
            refusals: 0,
        })
    }

    /// Says where `session` is, and obeys commands until the user leaves it. With `save`, the
    /// session is part of a graph's run, and `save`, `next-vertex` and `detach` are commands.
    pub fn run(&mut self, session: &mut Session, save: Option<Save>) -> Result<Leave, Failure> {
        session.set_interrupt_flag(Arc::clone(&self.interrupt));
        let mut settings = std::mem::take(&mut self.settings);
        let save = save.map(|save| &mut *save as Save);
        let left = self.converse(&mut Debugger::new(session, &mut settings, save));
        self.settings = settings;
        self.catch_interrupts(false);
        left
    }

    /// While this is on, Ctrl-C does not end the process, but sets the flag that is returned.
    pub fn catch_interrupts(&self, is_on: bool) -> Arc<AtomicBool> {
        self.is_away.store(!is_on, Ordering::Relaxed);
        Arc::clone(&self.interrupt)
    }

    /// Prints `text`, as it is, where the debugger's answers go.
    pub fn print(&self, text: &str) -> Result<(), Failure> {
        if !self.console.wants_json() {
            return self.console.print(text);
        }
        text.lines().for_each(|line| self.console.message(line));
        Ok(())
    }

    /// Fails if any command has been refused, as `--batch` should.
    pub fn check_refusals(&self) -> Result<(), Failure> {
        match self.refusals {
            0 => Ok(()),
            1 => Err(Failure::Usage("1 command was refused".to_owned())),
            count => Err(Failure::Usage(format!("{count} commands were refused"))),
        }
    }

    fn converse(&mut self, debugger: &mut Debugger) -> Result<Leave, Failure> {
        debugger.introduce(self.input.is_terminal());
        self.print(&debugger.take_output())?;
        loop {
            // Between commands, Ctrl-C ends a script but never a session in a terminal.
            self.catch_interrupts(self.input.is_terminal());
            let Some(line) = self.input.next(|| Names::of(debugger))? else {
                return Ok(Leave::EndOfInput);
            };
            self.catch_interrupts(true).store(false, Ordering::Relaxed);
            self.obey(debugger, line)?;
            if let Some(leave) = debugger.leave {
                return Ok(leave);
            }
        }
    }

    fn obey(&mut self, debugger: &mut Debugger, line: Line) -> Result<(), Failure> {
        if line.origin == Origin::Pipe {
            self.print(&format!("{PROMPT}{}\n", line.text))?;
        }
        let is_typed = matches!(line.origin, Origin::Pipe | Origin::Terminal);
        let command = match line.text.trim() {
            "" if is_typed && !line.is_too_long => debugger.settings.repeat.clone(),
            text => text.to_owned(),
        };
        let mut error = if line.is_too_long {
            Some("a line of 64 KiB or more is no command, so it was skipped".to_owned())
        } else if command.is_empty() || command.starts_with('#') {
            return Ok(());
        } else {
            debugger.execute(&command).err().map(|refusal| refusal.0)
        };
        if std::mem::take(&mut debugger.was_interrupted) && self.input.is_terminal() {
            self.input.abandon_scripts();
        }
        if let Some(path) = debugger.script.take() {
            error = self.input.source(&path).err().map(|it| it.to_string());
        }
        let output = debugger.take_output();
        self.print(&output)?;
        if let Some(error) = &error {
            self.refusals += 1;
            self.console.message(&match &line.origin {
                Origin::File(path, number) => {
                    format!("{}:{number}: error: {error}", path.display())
                }
                _ => format!("error: {error}"),
            });
        }
        if self.console.wants_json() {
            self.exchanges.push(Exchange {
                command,
                output,
                error,
            });
        }
        Ok(())
    }
}
