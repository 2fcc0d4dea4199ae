//! Saving a vertex of a running graph as a case file that reproduces it alone.
//!
//! ```
//! use ipu_devtools::debug::Choice;
//! use ipu_devtools::save::{self, Ending};
//! use ipu_host::ops::{self, Pivoting};
//! use ipu_host::{Device, DeviceOptions, Graph, Program, Scalar, Target};
//!
//! let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
//! let a = ops::lu_input(&mut graph, "A", Scalar::F32, [2, 2])?;
//! ops::lu(&mut graph, &mut program, &a, Pivoting::Partial)?;
//! graph.expose(&a)?;
//! let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
//! device.write(&a, &[1_f32, 2., 3., 4.])?;
//!
//! # let directory = tempfile::tempdir()?;
//! let path = directory.path().join("first.toml");
//! let saved = save::vertex(&device, 0, &Choice::default(), &path, &ipu_asm::DiskFiles)?;
//! assert!(matches!(saved.ending, Ending::Finished(_)) && saved.difference.is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod bundle;
mod follow;
pub(crate) mod spelling;
mod state;
mod text;

use std::path::{Path, PathBuf};
use std::{fmt, io};

use ipu_asm::Files;
use ipu_emulator::{Context, Engine, Fault, Status};
use ipu_host::{Device, PlacedVertex, TileStage};
use ipu_isa::{Csr, Cycles};

use crate::debug::{Choice, GraphDebugger, GraphError, GraphStop, Next, Session, Site, entrance};
use crate::kernel_sources::WithKernels;
use crate::{Case, Outcome, Program, Reason, Run};
use bundle::Bundle;
pub use bundle::check_path;
use text::{Record, Text};

/// A case that has been written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Saved {
    /// The case file.
    pub path: PathBuf,
    /// The directory beside it, with its code and data.
    pub directory: PathBuf,
    /// Which vertex it is.
    pub site: Site,
    /// What the vertex does in the graph.
    pub ending: Ending,
    /// How the case runs otherwise, if the vertex relies on something that is none of its fields.
    pub difference: Option<String>,
}

/// How a vertex ends in its graph. Cycles count from its first issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[non_exhaustive]
pub enum Ending {
    /// It takes this long.
    #[display("it takes {_0} cycles")]
    Finished(Cycles),
    /// It faults.
    #[display("it faults with {} in cycle {}", _0.cause.kind(), _0.cycle)]
    Fault(Fault),
    /// It has run this long when the graph reaches its cycle limit.
    #[display("it meets the cycle limit after {_0} cycles")]
    CycleLimit(Cycles),
    /// Another vertex of its tile faults while it runs.
    #[display("it is cut short by the fault of another vertex")]
    Overtaken,
}

impl fmt::Display for Saved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, directory) = (self.path.display(), self.directory.display());
        writeln!(f, "Saved {}", self.site)?;
        write!(
            f,
            "as {path} and {directory}/. In the graph {}",
            self.ending
        )?;
        match (&self.difference, self.ending) {
            (Some(difference), _) => write!(
                f,
                ", but alone {difference}.\nIt relies on something that a case does not hold: \
                 registers, or memory outside its fields."
            ),
            (None, Ending::Overtaken) => f.write_str("."),
            (None, _) => f.write_str(", and alone it does the same."),
        }
    }
}

/// Why a vertex was not saved. No file is left behind.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum SaveError {
    #[error("cannot save a case as {}; give it a plain name that ends in .toml", .0.display())]
    Name(PathBuf),
    #[error("{} exists, and saving replaces nothing; remove it, or choose another name", .0.display())]
    Exists(PathBuf),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("this run is of a case file already")]
    IsFile,
    #[error("the runtime's own code is running here, and it is no vertex")]
    NoVertex,
    #[error("the tile stops before it launches {0}")]
    NotLaunched(Box<Site>),
    #[error("a case cannot describe this vertex: {0}")]
    Case(#[from] crate::Error),
    #[error(transparent)]
    Graph(#[from] GraphError),
}

/// Runs a program on a copy of `device` as far as the chosen vertex, and saves that at `path`.
///
/// `sources` has the text of your own vertices, which is copied for messages and the debugger.
///
/// # Errors
///
/// If the path is [refused](check_path), or the run ends before the vertex.
pub fn vertex(
    device: &Device,
    program: usize,
    choice: &Choice,
    path: impl AsRef<Path>,
    sources: &(dyn Files + Sync),
) -> Result<Saved, SaveError> {
    let (path, mut saved) = (path.as_ref(), None);
    check_path(path)?;
    let save = |stop: &GraphStop| {
        saved = Some(stop.save(path, sources));
        Next::Quit
    };
    let debugger = GraphDebugger::new(choice.clone()).stop_at_faults(false);
    let ended = debugger.run(&mut device.clone(), program, save);
    saved.unwrap_or_else(|| Err(ended.err().map_or(SaveError::NoVertex, SaveError::Graph)))
}

impl GraphStop<'_> {
    /// Saves the vertex as a case. `sources` has the text of your own vertices.
    ///
    /// # Errors
    ///
    /// If the path is [refused](check_path), or the tile never gets to the vertex.
    pub fn save(&self, path: impl AsRef<Path>, sources: &dyn Files) -> Result<Saved, SaveError> {
        let vertex = self.vertex.ok_or(SaveError::NoVertex)?;
        of_stage(self.stage, vertex, path.as_ref(), sources)
    }

    /// Saves the vertex that the selected worker of this stop's session is in, or else the stop's own.
    ///
    /// # Errors
    ///
    /// As for [`save`](Self::save).
    pub fn save_selected(&self, session: &Session, path: &Path) -> Result<Saved, SaveError> {
        let (tile, context) = (session.tile(), session.selected());
        let is_at_work = context != Context::SUPERVISOR && tile.status(context) != Status::Idle;
        let state = tile.csr(context, Csr::VertexBase).filter(|_| is_at_work);
        let is_selected =
            |it: &PlacedVertex| !it.state.is_empty() && Some(it.state.start.0) == state;
        let selected = self.stage.vertices().find(is_selected);
        let vertex = selected
            .as_ref()
            .or(self.vertex)
            .ok_or(SaveError::NoVertex)?;
        of_stage(self.stage, vertex, path, &*session.info().files)
    }
}

fn of_stage(
    stage: &TileStage,
    vertex: &PlacedVertex,
    path: &Path,
    sources: &dyn Files,
) -> Result<Saved, SaveError> {
    check_path(path)?;
    let (site, directory) = (
        Site::new(stage, Some(vertex)),
        bundle::directory_name(path)?,
    );
    let Some(entered) = entrance::enter(stage, vertex) else {
        return Err(SaveError::NotLaunched(site.into()));
    };
    let (after, ending) = follow::finish(&entered, vertex.class.kind, stage.deadline());
    let record = Record {
        stage,
        vertex,
        before: &entered.tile,
        after: &after,
        ending,
    };
    let Text { lines, files, .. } = Text::new(&record, &site, &directory);
    let mut bundle = Bundle {
        path: path.into(),
        text: lines.join("\n") + "\n",
        directory: path.with_file_name(&directory),
        files: [
            files,
            bundle::code(stage.image(), &WithKernels::new(sources)),
        ]
        .concat(),
    };
    let mut difference = try_alone(&bundle, ending)?;
    if difference.is_some() {
        // The state would hide a checker's finding, so only a vertex that needs it gets it.
        let plain = bundle.text.len();
        bundle.text += &state::table(&entered.tile);
        match try_alone(&bundle, ending)? {
            None => difference = None,
            Some(_) => bundle.text.truncate(plain),
        }
    }
    bundle.write()?;
    Ok(Saved {
        path: bundle.path,
        directory: bundle.directory,
        site,
        ending,
        difference,
    })
}

/// Runs the case before it is written, and says how it differs from the graph.
fn try_alone(bundle: &Bundle, ending: Ending) -> Result<Option<String>, crate::Error> {
    let files = bundle.in_memory();
    let mut case = Case::read(&bundle.path, &files)?;
    // Alone it may never end.
    if let Ending::Finished(cycles) | Ending::Fault(Fault { cycle: cycles, .. }) = ending {
        case.max_cycles = Cycles(2 * cycles.0 + 1000);
    }
    let mut run = Run::load(&case, &Program::build(&case, &files)?)?;
    Ok(match ending {
        Ending::Overtaken => None,
        _ => difference(&run.finish(Engine::default()), ending),
    })
}

fn difference(alone: &Outcome, in_graph: Ending) -> Option<String> {
    let Some(halt) = &alone.halt else {
        let ending = Ending::Finished(alone.cycles);
        let mismatch = alone.mismatches.first().map(ToString::to_string);
        return mismatch.or_else(|| (ending != in_graph).then(|| ending.to_string()));
    };
    match (&halt.reason, in_graph) {
        (&Reason::Fault(cause), Ending::Fault(fault))
            if (cause, halt.cycle) == (fault.cause, fault.cycle) =>
        {
            None
        }
        (Reason::Fault(cause), _) => Some(format!(
            "it faults with {} in cycle {}",
            cause.kind(),
            halt.cycle
        )),
        (_, Ending::CycleLimit(_)) => None,
        _ => Some(format!("it is still running after {} cycles", halt.cycle)),
    }
}
