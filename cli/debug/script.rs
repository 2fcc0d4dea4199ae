//! The options that script a debugger, for any command that can open one.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

/// `-x FILE`, `-ex COMMAND` and `--batch`. Flatten it into a command's arguments.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// In the order of the command line, which clap's derive would lose.
    pub(super) parts: Vec<Part>,
    pub(super) is_batch: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Part {
    File(PathBuf),
    Command(String),
}

const FILE: &str = "script_file";
const COMMAND: &str = "script_command";
const BATCH: &str = "batch";

impl Script {
    /// Whether any of the options was given.
    pub fn is_given(&self) -> bool {
        self.is_batch || !self.parts.is_empty()
    }
}

impl clap::Args for Script {
    fn augment_args(command: clap::Command) -> clap::Command {
        let file = (Arg::new(FILE).short('x').long("command"))
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .action(ArgAction::Append)
            .help("Run the debugger commands in this file");
        let one = (Arg::new(COMMAND).long("ex").alias("eval-command"))
            .value_name("COMMAND")
            .action(ArgAction::Append)
            .help("Run this debugger command. gdb's -ex works too");
        let batch = (Arg::new(BATCH).long("batch").action(ArgAction::SetTrue))
            .help("Show no prompt; end after -x and -ex, or without them after standard input");
        command.args([file, one, batch])
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Script {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let indices = |id| matches.indices_of(id).into_iter().flatten();
        let files = matches.get_many(FILE).into_iter().flatten().cloned();
        let commands = matches.get_many(COMMAND).into_iter().flatten().cloned();
        let mut parts: Vec<_> = (indices(FILE).zip(files.map(Part::File)))
            .chain(indices(COMMAND).zip(commands.map(Part::Command)))
            .collect();
        parts.sort_by_key(|&(index, _)| index);
        Ok(Self {
            parts: parts.into_iter().map(|(_, part)| part).collect(),
            is_batch: matches.get_flag(BATCH),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// The command line, with gdb's `-ex` and `-batch` respelled for clap if it opens a debugger.
pub fn with_double_dashes(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<_> = arguments.collect();
    let opens_debugger = |text: &OsString| {
        (text.to_str()).is_some_and(|text| text == "debug" || text.starts_with("--debug"))
    };
    if arguments.iter().any(opens_debugger) {
        for argument in arguments.iter_mut().take_while(|text| *text != "--") {
            if let Some(name @ ("-ex" | "-batch")) = argument.to_str() {
                *argument = format!("-{name}").into();
            }
        }
    }
    arguments
}
