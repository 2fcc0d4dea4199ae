//! Findings with their places in the graph, folded across tiles.

use crate::{Backtrace, TileId};
use ipu_asm::SourceLine;
use ipu_check::Finding;
use std::collections::BTreeSet;
use std::fmt;

/// What a checker found in a graph. It describes the first time, on the lowest tile of that superstep.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphFinding {
    /// Its kind, context, field and message. The count is over all tiles.
    pub finding: Finding,
    /// Where it happened.
    pub tile: TileId,
    /// All tiles on which that instruction did the same.
    pub tiles: BTreeSet<TileId>,
    /// The name of the compute set, or `copy`, or `branch`.
    pub compute_set: String,
    /// Its index in the compute set and its class, unless the runtime's own code was running.
    pub vertex: Option<(usize, String)>,
    /// The source of the instruction, or of the call that led from the user's code to it.
    pub line: Option<SourceLine>,
    /// The functions that were under way.
    pub backtrace: Backtrace,
}

impl GraphFinding {
    /// Its tile, compute set and vertex, in words.
    pub fn place(&self) -> String {
        let tiles = match self.tiles.len() {
            ..=1 => self.tile.to_string(),
            all => format!("{} (and {} more)", self.tile, all - 1),
        };
        match &self.vertex {
            Some((index, class)) => format!(
                "{tiles}, compute set `{}`, vertex {index} (`{class}`)",
                self.compute_set
            ),
            None => format!("{tiles}, step `{}`", self.compute_set),
        }
    }
}

impl fmt::Display for GraphFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let finding = &self.finding;
        let (kind, context) = (finding.kind, finding.site.context);
        write!(f, "{kind} on {}, {context}", self.place())?;
        if let Some(line) = &self.line {
            write!(f, ", at {}:{}", line.file, line.line)?;
        }
        write!(f, ": {}", finding.message)?;
        self.backtrace
            .note()
            .map_or(Ok(()), |note| write!(f, "\n{note}"))
    }
}

/// The findings of a device, oldest first.
#[derive(Clone, Debug, Default)]
pub(in crate::device) struct Ledger(pub(in crate::device) Vec<GraphFinding>);

impl Ledger {
    pub(in crate::device) fn add(&mut self, new: GraphFinding) {
        let key = |found: &Finding| (found.site.pc, found.kind, found.severity);
        let alike = |old: &&mut GraphFinding| {
            key(&old.finding) == key(&new.finding) && old.finding.field == new.finding.field
        };
        match self.0.iter_mut().find(alike) {
            Some(old) => {
                old.finding.count += new.finding.count;
                old.tiles.insert(new.tile);
            }
            None => self.0.push(new),
        }
    }
}
