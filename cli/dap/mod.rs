//! `ipu dap`: the debugger for editors, over the Debug Adapter Protocol.

mod adapter;
mod background;
mod breakpoints;
mod client;
mod code;
mod commands;
mod debuggee;
mod handles;
mod ids;
mod inbox;
mod memory;
mod motion;
mod query;
mod request;
mod sources;
mod stopped;
mod variables;
mod watch;

use std::io::{self, IsTerminal};

use self::adapter::Adapter;
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const EXAMPLES: &str = r#"Examples:
  ipu dap    An editor starts this, and launches a case with
  { "type": "ipu", "request": "launch", "program": "examples/axpy/axpy.toml", "stopOnEntry": true }

docs/editors.md has the set-up for VS Code and Neovim."#;

/// Serve an editor's debugger, with the Debug Adapter Protocol on standard input and output
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {}

impl Arguments {
    /// Serves one client, until it disconnects or closes the input.
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        if io::stdin().is_terminal() {
            console
                .message("ipu dap waits for an editor; in a terminal, use `ipu debug CASE.toml`");
        }
        Adapter::new(common.target).serve();
        Ok(())
    }
}
