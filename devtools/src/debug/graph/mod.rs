//! Stopping the run of a graph at chosen vertices, and at its fault.

mod choice;
pub(crate) mod entrance;
mod stop;

use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ipu_host::{Device, Monitor, Progress, Report, RunError, Superstep, TileStage, VertexFault};

use choice::Sieve;
pub use choice::{Choice, NoMatch, Site};
pub use stop::{GraphStop, StopCause};

/// How a graph's run goes on after a stop. After a fault it is over anyway.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Next {
    /// To the next vertex that matches.
    Match,
    /// To its end, or to a fault.
    Detach,
    /// Not at all: it ends with [`RunError::Interrupted`].
    Quit,
}

/// Why a run under a [`GraphDebugger`] has no report.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// It did not finish.
    #[error(transparent)]
    Run(#[from] RunError),
    /// It would not stop, or did not.
    #[error(transparent)]
    NoMatch(#[from] NoMatch),
}

/// Runs a graph, and calls back at each chosen vertex and at a fault. No result or cycle changes.
pub struct GraphDebugger<'a> {
    choice: Choice,
    stops_at_faults: bool,
    monitor: Option<&'a mut dyn Monitor>,
    progress: Box<dyn FnMut(Progress) + Send + 'a>,
}

impl std::fmt::Debug for GraphDebugger<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (f.debug_struct("GraphDebugger")
            .field("choice", &self.choice))
        .finish_non_exhaustive()
    }
}

impl<'a> GraphDebugger<'a> {
    /// One that stops at these vertices.
    pub fn new(choice: Choice) -> Self {
        Self {
            choice,
            stops_at_faults: true,
            monitor: None,
            progress: Box::new(drop),
        }
    }

    /// Whether to stop at a fault or the cycle limit, as it does at first. For that it keeps a copy
    /// of the device, and repeats the run on it.
    #[must_use]
    pub fn stop_at_faults(mut self, stops: bool) -> Self {
        self.stops_at_faults = stops;
        self
    }

    /// Lets a monitor, such as a profiler, watch the run too. It gets no previews.
    #[must_use]
    pub fn monitor(mut self, monitor: &'a mut dyn Monitor) -> Self {
        self.monitor = Some(monitor);
        self
    }

    /// Reports progress as [`Device::run_with_progress`] does.
    #[must_use]
    pub fn progress(mut self, progress: impl FnMut(Progress) + Send + 'a) -> Self {
        self.progress = Box::new(progress);
        self
    }

    /// Runs one of the device's programs. Nothing else runs during a call of `stopped`.
    ///
    /// # Errors
    ///
    /// If the run fails or is quit, or no vertex matches.
    pub fn run(
        self,
        device: &mut Device,
        program: usize,
        mut stopped: impl FnMut(&GraphStop) -> Next + Send,
    ) -> Result<Report, GraphError> {
        Sieve::foresee(&self.choice, device.executable())?;
        let checkpoint = self.stops_at_faults.then(|| device.clone());
        let skip = self.choice.skip;
        let mut watcher = Watcher {
            search: Mutex::new(Search {
                sieve: Sieve::new(self.choice),
                next: Next::Match,
                stopped: &mut stopped,
            }),
            other: self.monitor,
        };
        let ended = device.run_monitored(program, &mut watcher, self.progress);
        if ended.is_ok() && lock(&watcher.search).sieve.matches <= skip {
            return Err(lock(&watcher.search).sieve.no_match().into());
        }
        if let (Err(RunError::Vertex(fault)), Some(mut device)) = (&ended, checkpoint) {
            let mut replay = Replay {
                fault,
                superstep: 0,
                stopped: Mutex::new(&mut stopped as Stopped),
            };
            // Runs are deterministic, so this one is interrupted at the same place.
            let _ = device.run_monitored(program, &mut replay, drop);
        }
        Ok(ended?)
    }
}

type Stopped<'a> = &'a mut (dyn FnMut(&GraphStop) -> Next + Send);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Search<'a> {
    sieve: Sieve,
    next: Next,
    stopped: Stopped<'a>,
}

/// Looks for the chosen vertices in the previews, which come in one order.
struct Watcher<'a, 'm> {
    search: Mutex<Search<'a>>,
    other: Option<&'m mut dyn Monitor>,
}

impl Monitor for Watcher<'_, '_> {
    fn previews(&self) -> bool {
        lock(&self.search).next == Next::Match
    }

    fn preview(&self, stage: &TileStage) -> ControlFlow<()> {
        let search = &mut *lock(&self.search);
        for vertex in stage.vertices() {
            if search.next == Next::Match && search.sieve.admits(stage, &vertex) {
                search.next = (search.stopped)(&GraphStop {
                    stage,
                    vertex: Some(&vertex),
                    cause: StopCause::Match(search.sieve.matches),
                });
            }
        }
        match search.next {
            Next::Quit => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    }

    fn tile(&self, stage: &mut TileStage) -> ControlFlow<()> {
        (self.other.iter()).try_for_each(|other| other.tile(stage))
    }

    fn superstep(&mut self, superstep: &Superstep) -> ControlFlow<()> {
        (self.other.iter_mut()).try_for_each(|other| other.superstep(superstep))
    }
}

/// Waits for the stage in which the run is known to fault.
struct Replay<'a> {
    fault: &'a VertexFault,
    /// The one that comes next.
    superstep: u64,
    stopped: Mutex<Stopped<'a>>,
}

impl Monitor for Replay<'_> {
    fn previews(&self) -> bool {
        self.superstep == self.fault.superstep
    }

    fn superstep(&mut self, superstep: &Superstep) -> ControlFlow<()> {
        self.superstep = superstep.index + 1;
        ControlFlow::Continue(())
    }

    fn preview(&self, stage: &TileStage) -> ControlFlow<()> {
        let fault = self.fault;
        if stage.id() != fault.tile {
            return ControlFlow::Continue(());
        }
        let index = fault.vertex.as_ref().map(|vertex| vertex.0);
        let vertex = stage.vertices().find(|vertex| Some(vertex.index) == index);
        lock(&self.stopped)(&GraphStop {
            stage,
            vertex: vertex.as_ref(),
            cause: StopCause::Fault(fault),
        });
        ControlFlow::Break(())
    }
}
