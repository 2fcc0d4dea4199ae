//! `--debug` and `--save-vertex`: running an operation so that it stops at one of its vertices.

use std::path::PathBuf;

use indicatif::ProgressBar;
use ipu_asm::DiskFiles;
use ipu_devtools::debug::{Choice, GraphDebugger, GraphError, GraphStop, Next};
use ipu_devtools::profile::GraphProfiler;
use ipu_devtools::save::{self, SaveError};
use ipu_host::{Device, Progress, Report, RunError};

use super::choice::{self, ACTION};
use crate::console::Console;
use crate::debug::{GraphPrompt, Script};
use crate::failure::Failure;

/// What to do at a vertex, and at which.
#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Debugging")]
pub(super) struct Options {
    /// Open the debugger in the chosen vertex, by default the first, and at a fault
    #[arg(long, group = ACTION)]
    pub(super) debug: bool,
    /// Save the chosen vertex as a case that runs alone
    #[arg(long, value_name = "CASE.toml", group = ACTION)]
    pub(super) save_vertex: Option<PathBuf>,
    #[command(flatten)]
    choice: choice::Options,
    #[command(flatten)]
    script: Script,
}

impl From<SaveError> for Failure {
    fn from(error: SaveError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl Options {
    /// Refuses, before the graph is built, a script or a path that will not do.
    pub(super) fn prepare(&self, console: &Console) -> Result<Debugging, Failure> {
        if self.script.is_given() && !self.debug {
            return Err(Failure::Usage("-x, -ex and --batch need --debug".into()));
        }
        let action = match &self.save_vertex {
            Some(path) => {
                save::check_path(path)?;
                Some(Action::Save(
                    path.clone(),
                    Console::new(console.wants_json()),
                ))
            }
            None if self.debug => Some(Action::Debug(Box::new(GraphPrompt::new(
                &self.script,
                console,
            )?))),
            None => None,
        };
        Ok(Debugging {
            choice: self.choice.choice(),
            action,
        })
    }
}

enum Action {
    Save(PathBuf, Console),
    Debug(Box<GraphPrompt>),
}

impl Action {
    fn take(&mut self, stop: &GraphStop) -> Result<Next, Failure> {
        match self {
            Self::Save(path, console) => {
                console.message(&stop.save(path, &DiskFiles)?.to_string());
                Ok(Next::Detach)
            }
            Self::Debug(prompt) => prompt.visit(stop),
        }
    }
}

/// How an operation's graph is run: plainly, or with stops.
#[derive(Default)]
pub(super) struct Debugging {
    choice: Choice,
    action: Option<Action>,
}

impl Debugging {
    /// Runs the device's program. The inner error is the graph's own.
    pub(super) fn run(
        &mut self,
        device: &mut Device,
        profiler: Option<&mut GraphProfiler>,
        bar: &ProgressBar,
    ) -> Result<Result<Report, RunError>, Failure> {
        let show = |progress: Progress| {
            bar.update(|state| {
                state.set_len(progress.expected_work);
                state.set_pos(progress.work);
            });
        };
        let Some(action) = &mut self.action else {
            return Ok(match profiler {
                Some(profiler) => device.run_monitored(0, profiler, show),
                None => device.run_with_progress(0, show),
            });
        };
        let mut debugger = GraphDebugger::new(self.choice.clone())
            .stop_at_faults(matches!(action, Action::Debug(_)))
            .progress(show);
        if let Some(profiler) = profiler {
            debugger = debugger.monitor(profiler);
        }
        let mut failure = None;
        let ended = debugger.run(device, 0, |stop| {
            let next = bar.suspend(|| action.take(stop));
            next.map_err(|it| failure = Some(it)).unwrap_or(Next::Quit)
        });
        failure.map_or(Ok(()), Err)?;
        if let Action::Debug(prompt) = action {
            prompt.end()?;
        }
        match ended {
            Ok(report) => Ok(Ok(report)),
            Err(GraphError::Run(RunError::Interrupted)) => Err(Failure::Quit),
            Err(GraphError::Run(error)) => Ok(Err(error)),
            Err(error) => Err(Failure::Usage(error.to_string())),
        }
    }

    /// The message for a run that failed. That of a fault offers to save the vertex.
    pub(super) fn explain(&self, error: &RunError) -> String {
        let fault = match error {
            RunError::Vertex(fault) => fault,
            RunError::CycleLimit(cycles) => {
                return format!("the run had not ended after {cycles} cycles; raise --max-cycles");
            }
            _ => return error.to_string(),
        };
        let message = match fault.fault {
            Some(_) => fault.to_string(),
            None => format!("{fault}; raise --max-cycles"),
        };
        match (&self.action, choice::saving_command(fault)) {
            (Some(Action::Debug(_)), _) | (_, None) => message,
            (_, Some(command)) => {
                format!("{message}\nto save this vertex as a case, run: {command}")
            }
        }
    }
}
