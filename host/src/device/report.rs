//! What a run cost, or why it failed.

use crate::{Backtrace, GraphFinding, TileId};
use ipu_asm::SourceLine;
use ipu_emulator::{Assertion, Assumptions, Context, Fault, Mishap};
use ipu_isa::Cycles;
use serde::{Serialize, Serializer};
use std::fmt;
use std::ops::AddAssign;

/// Cycles of the whole chip, by what they were spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// The slowest tile between each two barriers: its vertices, on-tile copies, launches and loops.
    pub compute: Cycles,
    /// From the release of the first tile at a barrier until the last has left its exchange row.
    pub exchange: Cycles,
    /// From the last tile's `sync` until that release.
    pub sync: Cycles,
    /// All issues on all tiles.
    pub instructions: u64,
    /// All bytes that tiles received.
    pub exchanged_bytes: u64,
}

impl Cost {
    /// Compute, exchange and sync together.
    pub fn cycles(&self) -> Cycles {
        self.compute + self.exchange + self.sync
    }
}

/// The counts of the commands' JSON.
impl Serialize for Cost {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map([
            ("cycles", self.cycles().0),
            ("compute_cycles", self.compute.0),
            ("exchange_cycles", self.exchange.0),
            ("sync_cycles", self.sync.0),
            ("instructions", self.instructions),
        ])
    }
}

/// Serializes costs as a list of objects, each with its `name` and then its counts.
pub fn named_costs<S: Serializer>(costs: &[(String, Cost)], to: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Named<'a> {
        name: &'a str,
        #[serde(flatten)]
        cost: &'a Cost,
    }
    to.collect_seq(costs.iter().map(|(name, cost)| Named { name, cost }))
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.compute += other.compute;
        self.exchange += other.exchange;
        self.sync += other.sync;
        self.instructions += other.instructions;
        self.exchanged_bytes += other.exchanged_bytes;
    }
}

/// The cost of one run of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The whole.
    pub total: Cost,
    /// Each [phase](crate::Program::phase) that ran, in the order of the program.
    pub phases: Vec<(String, Cost)>,
    /// The compute sets that ran, added up by name and with their gathers and scatters; and `copy`.
    pub steps: Vec<(String, Cost)>,
    /// What the tiles' results and cycles have relied on since the device was loaded.
    pub assumptions: Assumptions,
    /// What [the checkers](crate::DeviceOptions::check) have found since then.
    pub findings: Vec<GraphFinding>,
    /// The compiler whose code was counted, if any vertex was compiled from C++.
    pub compiler: Option<String>,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The compute sets and copies so far.
    pub done: u64,
    /// In all, if every `while` loop makes one pass and every branch goes its longest way.
    pub expected: u64,
    /// The work so far, in which a step counts by its tiles and its data.
    pub work: u64,
    /// The same in all. It grows with each further pass of a `while` loop, so `work` never exceeds it.
    pub expected_work: u64,
}

/// A vertex that faulted, or that was still running at the cycle limit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VertexFault {
    /// Where it ran.
    pub tile: TileId,
    /// The [index](crate::Superstep::index) of the superstep.
    pub superstep: u64,
    /// The name of its compute set.
    pub compute_set: String,
    /// Its index in the compute set and its class, unless the runtime's own code was running.
    pub vertex: Option<(usize, String)>,
    /// Who was running it.
    pub context: Context,
    /// The source of the instruction, or of the call that led from the user's code to it.
    pub line: Option<SourceLine>,
    /// The functions that were under way.
    pub backtrace: Backtrace,
    /// The hardware exception. There is none at the cycle limit.
    pub fault: Option<Fault>,
    /// The `assert` that failed, if that is the fault.
    pub assertion: Option<Assertion>,
    /// The tensor or temporary nearest to the offending address, if any is near.
    pub near: Option<String>,
}

impl fmt::Display for VertexFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fault {
            Some(fault) => write!(f, "{}", fault.cause.kind())?,
            None => f.write_str("the cycle limit was reached")?,
        }
        write!(f, " on {}, compute set `{}`", self.tile, self.compute_set)?;
        if let Some((index, class)) = &self.vertex {
            write!(f, ", vertex {index} (`{class}`)")?;
        }
        write!(f, ", {}", self.context)?;
        if let Some(line) = &self.line {
            write!(f, ", at {}:{}", line.file, line.line)?;
        }
        if let Some(fault) = self.fault {
            write!(f, ": {}", fault.cause)?;
        }
        if let Some(assertion) = &self.assertion {
            write!(f, ": {assertion}")?;
        }
        if let Some(near) = &self.near {
            write!(f, " ({near})")?;
        }
        let notes = [self.backtrace.jump_note(), self.backtrace.note()];
        notes
            .iter()
            .flatten()
            .try_for_each(|note| write!(f, "\n{note}"))
    }
}

impl VertexFault {
    /// The call that saves the vertex, as a line to add to the message.
    fn offer(&self) -> String {
        self.vertex.as_ref().map_or(String::new(), |(index, _)| {
            format!(
                "\nto save this vertex as a case, give a device that has not yet made this run to \
                 `ipu_devtools::save::vertex`, with `Choice::at({}, {index})`",
                self.superstep
            )
        })
    }
}

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A vertex faulted, or did not end within the cycle limit.
    #[error("{0}{offer}", offer = .0.offer())]
    Vertex(Box<VertexFault>),
    /// The program's own loops went on past the cycle limit.
    #[error("the program was still running after {0} cycles; raise `max_cycles` if it should be")]
    CycleLimit(Cycles),
    /// The exchange went wrong, as it can if a vertex has overwritten its tile's program. Tiles are
    /// named by their [sites](TileId::site).
    #[error("the exchange has failed: {0}")]
    Exchange(Mishap),
    /// A tile's own program did not go on as it was compiled.
    #[error(
        "{0} has left its program; a vertex may have overwritten that or the supervisor's stack, which the checkers would show"
    )]
    Astray(TileId),
    /// A [`Monitor`](crate::Monitor) or an [`Interrupt`](crate::Interrupt) ended the run.
    #[error("the run was interrupted")]
    Interrupted,
    /// The index of the program is out of range.
    #[error("there is no program {0}")]
    NoSuchProgram(usize),
    /// An earlier run stopped in the middle of a vertex.
    #[error("the device stopped in an earlier run; load a new one")]
    Stopped,
}
