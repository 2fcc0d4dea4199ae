//! `ipu lsp`: errors, costs and help in an editor, over the Language Server Protocol.

mod convert;
mod inbox;
mod server;
mod session;
mod setup;
mod uri;

use std::io::{self, IsTerminal};

use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const EXAMPLES: &str = r#"Examples:
  ipu lsp    An editor starts this. For files that no case names, it may give the options
  { "includes": ["include"], "defines": ["N=4"], "target": "ipu21" }

docs/editors.md has the set-up for VS Code and Neovim."#;

/// Serve an editor's errors, costs and completion, with the Language Server Protocol on standard input and output
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Has no effect; some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Arguments {
    /// Serves one client, until it says `exit` or closes the input.
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        if io::stdin().is_terminal() {
            console
                .message("ipu lsp waits for an editor; in a terminal, use `ipu asm FILE.S --lint`");
        }
        // The protocol wants status 1 after an `exit` that no `shutdown` came before.
        Failure::reported_if(!server::serve(common.target.unwrap_or_default()))
    }
}
