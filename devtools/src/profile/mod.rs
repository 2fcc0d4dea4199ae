//! Where the cycles of a run went: by source line, function and loop, by barrel position and, for a graph, by tile.
//!
//! A [`Profiler`] observes the run of a case, and a [`GraphProfiler`] monitors that of a graph.
//! Either makes a [`Profile`], which gives figures, an HTML page and a trace for Perfetto.
//!
//! ```
//! use ipu_asm::MemoryFiles;
//! use ipu_devtools::profile::Profiler;
//! use ipu_devtools::{Case, Program, Run};
//!
//! let files = MemoryFiles::new()
//!     .with("k.S", "k:\n get $m0, $WSR\n exitz $mzero")
//!     .with("k.toml", "sources = ['k.S']\nvertex = 'k'");
//! let case = Case::read("k.toml", &files)?;
//! let program = Program::build(&case, &files)?;
//! let mut run = Run::load(&case, &program)?;
//!
//! let mut profiler = Profiler::new(&program, &run);
//! let outcome = profiler.run(&mut run);
//! let profile = profiler.finish("k", &outcome, &files);
//!
//! let cycles = profile.lines().map(|(_, line)| (line.number, line.own.cycles().0));
//! assert_eq!(Vec::from_iter(cycles), [(2, 12), (3, 6)]);
//! assert!(profile.to_html().starts_with("<!DOCTYPE html>"));
//! # Ok::<(), ipu_devtools::Error>(())
//! ```

mod account;
mod barrel;
mod callers;
mod chip;
mod functions;
mod graph;
mod kernel;
mod listing;
mod live;
mod loops;
mod page;
mod perfetto;
mod picture;
mod record;
mod sites;
mod stages;
mod summary;
mod tally;
mod text;

use ipu_isa::{Cycles, Target};

pub use chip::{Chip, Part, TileTotals};
pub use functions::Function;
pub use graph::GraphProfiler;
pub use kernel::Profiler;
pub use listing::{Expansion, Line, SourceFile};
pub use live::LiveMemory;
pub use loops::Loop;
pub(crate) use page::is_page;
pub use tally::{PeakShares, Tally, Use};

/// The account of one run. Its size is bounded by that of the code, however long the run was.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// What ran.
    pub title: String,
    /// The chip.
    pub target: Target,
    /// The name of our compiler, if it made any of the code.
    pub compiler: Option<String>,
    /// The cycles of the run, up to its end or its halt.
    pub cycles: Cycles,
    /// The tile that it is of, in a case with `tiles`.
    pub tile: Option<u32>,
    /// What stopped the run early.
    pub halt: Option<String>,
    /// The sources. For a graph, their cycles are those of all tiles together.
    pub files: Vec<SourceFile>,
    /// The functions that ran, with the costliest first. They add up to the same as the lines.
    pub functions: Vec<Function>,
    /// The loops that ran, with the costliest first.
    pub loops: Vec<Loop>,
    /// What the tiles of a graph did.
    pub chip: Option<Chip>,
    /// Of the one tile, or of a graph's longest launch.
    barrel: barrel::Barrel,
}

impl Profile {
    /// The lines that ran, in order.
    pub fn lines(&self) -> impl Iterator<Item = (&SourceFile, &Line)> {
        let files = self.files.iter();
        let lines = files.flat_map(|file| file.lines.iter().map(move |line| (file, line)));
        lines.filter(|(_, line)| line.ran())
    }

    /// The lines that took cycles, with the costliest first.
    pub fn hottest_lines(&self) -> Vec<(&SourceFile, &Line)> {
        let mut lines = Vec::from_iter(self.lines().filter(|(_, line)| line.own.cycles().0 > 0));
        lines.sort_by_key(|(_, line)| std::cmp::Reverse(line.own.cycles()));
        lines
    }

    /// The sum of all lines. For one tile, its cycles are those of the run.
    pub fn total(&self) -> Tally {
        self.lines().map(|(_, line)| line.own).sum()
    }

    /// One page that needs no other file and no network.
    pub fn to_html(&self) -> String {
        page::page(self)
    }

    /// A trace in Chrome's JSON format, which Perfetto imports.
    pub fn to_perfetto(&self) -> String {
        perfetto::trace(self)
    }
}
