//! The sessions of one graph's run, which share a prompt and their breakpoints.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ipu_asm::DiskFiles;
use ipu_devtools::debug::{
    Direction, GraphStop, KeptBreakpoints, Next, Session, StopCause, StopReason,
};
use ipu_host::TileId;
use ipu_isa::Cycles;

use super::debugger::Leave;
use super::prompt::Prompt;
use super::script::Script;
use crate::console::Console;
use crate::failure::Failure;

/// The prompt that opens at each chosen vertex of a graph.
pub struct GraphPrompt {
    prompt: Prompt,
    breakpoints: KeptBreakpoints,
    /// While the graph runs to a breakpoint: the superstep and tile that were searched last.
    searched: Option<(u64, TileId)>,
}

impl GraphPrompt {
    pub fn new(script: &Script, console: &Console) -> Result<Self, Failure> {
        Ok(Self {
            prompt: Prompt::new(script, console)?,
            breakpoints: KeptBreakpoints::default(),
            searched: None,
        })
    }

    /// Opens the prompt at a stop, unless the graph is on its way to a later breakpoint.
    pub fn visit(&mut self, stop: &GraphStop) -> Result<Next, Failure> {
        let session = match (self.searched, stop.cause()) {
            (Some(_), StopCause::Match(_)) => self.search(stop),
            _ => Some(self.open(stop)),
        };
        let Some(mut session) = session else {
            return Ok(Next::Match);
        };
        let site = stop.site();
        self.prompt.print(&match stop.cause() {
            StopCause::Match(number) => format!("Match {number}: {site}\n"),
            _ => format!("The run ends in {site}.\n`save FILE.toml` keeps it as a case.\n"),
        })?;
        let mut save = |session: &Session, path: &Path| match stop.save_selected(session, path) {
            Ok(saved) => Ok(saved.to_string()),
            Err(error) => Err(error.to_string()),
        };
        let leave = self.prompt.run(&mut session, Some(&mut save))?;
        self.breakpoints = session.keep_breakpoints();
        let searches = leave == Leave::Continue && self.breakpoints.any_is_enabled();
        self.searched = searches.then_some((site.superstep, site.tile));
        self.prompt.catch_interrupts(searches);
        Ok(match leave {
            Leave::Next | Leave::Continue => Next::Match,
            Leave::Detach | Leave::EndOfInput => Next::Detach,
            Leave::Quit => Next::Quit,
        })
    }

    /// Follows the end of the graph's run.
    pub fn end(&mut self) -> Result<(), Failure> {
        self.prompt.catch_interrupts(false);
        match self.searched.take() {
            Some(_) => (self.prompt).print("The graph has ended without a further hit.\n"),
            None => Ok(()),
        }
    }

    fn open(&self, stop: &GraphStop) -> Session {
        let mut session = stop.session(Arc::new(DiskFiles));
        session.adopt_breakpoints(self.breakpoints.clone());
        session
    }

    /// Runs all that the tile does in this superstep, and returns the session if something stops it.
    fn search(&mut self, stop: &GraphStop) -> Option<Session> {
        let interrupt = self.prompt.catch_interrupts(true);
        if interrupt.swap(false, Ordering::Relaxed) {
            return Some(self.open(stop));
        }
        let site = stop.site();
        let stage = (site.superstep, site.tile);
        if self.searched.replace(stage) == Some(stage) || !self.breakpoints.can_stop(site.tile.0) {
            return None;
        }
        let mut session = self.open(stop);
        session.go_to(Cycles(0));
        session.set_interrupt_flag(interrupt);
        let reason = session.resume(Direction::Forward).reason;
        self.breakpoints = session.keep_breakpoints();
        // The graph opens a session of its own at a fault.
        (!matches!(reason, StopReason::Finished | StopReason::Halted(_))).then_some(session)
    }
}
