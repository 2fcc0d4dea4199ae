//! The plan of a static product, as figures to print.

use super::StaticMatMul;
use std::fmt;

/// What the planner chose. Entries, rows and columns count the kernel's blocks, with the sparse
/// matrix on the left of the product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StaticPlan {
    /// The bands that the inner axis is cut into. More than one need a sum.
    pub bands: usize,
    /// The parts that the batch is cut into.
    pub n_splits: usize,
    /// The parts that take turns on all the tiles, if they do not fit side by side; otherwise 1.
    pub passes: usize,
    /// The vertices that a tile runs one after another in a pass, each with an exchange of its own.
    pub rounds: usize,
    /// The rows that are cut into pieces.
    pub long_rows: usize,
    /// The width of a part, with its padding.
    pub split_width: usize,
    /// The side of the kernel's blocks: the matrix's, but 8 for floats in 16x16.
    pub block: usize,
    /// The tiles that multiply.
    pub tiles: usize,
    /// The entries of the whole matrix.
    pub entries: usize,
    /// The most entries that one vertex takes.
    pub most_entries: usize,
    /// The rows that preprocessing put last.
    pub light_rows: usize,
    /// The columns that preprocessing put last.
    pub light_columns: usize,
    /// The planner's estimate of the temporaries on the fullest tile.
    pub temporary_bytes: usize,
    /// The planner's estimate of the transfers that bring the tiles their rows of the dense operand.
    pub transfers: usize,
    /// The planner's estimate of the cycles. Only a run gives the real count.
    pub estimated_cycles: usize,
}

impl StaticMatMul {
    /// The choices of the planner.
    pub fn plan(&self) -> StaticPlan {
        let (partition, tasks) = (&self.partition, &self.partition.tasks);
        let tiles = tasks.len().min(partition.slots) * partition.parts;
        StaticPlan {
            bands: self.bands.len(),
            n_splits: partition.parts,
            passes: partition.passes,
            rounds: partition.rounds(),
            long_rows: self.pattern.lines.long_rows.len(),
            split_width: partition.width,
            block: partition.problem.kernel.side,
            tiles: tiles.min(partition.problem.tiles),
            entries: self.pattern.entries.len(),
            most_entries: tasks
                .iter()
                .map(|task| task.entries.len())
                .max()
                .unwrap_or(0),
            light_rows: self.pattern.rows.light,
            light_columns: self.pattern.columns.light,
            temporary_bytes: self.estimate.temporary_bytes,
            transfers: self.estimate.transfers,
            estimated_cycles: self.estimate.cycles,
        }
    }
}

impl fmt::Display for StaticPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "bands {}, n-splits {} of width {}, tiles {}, at most {} of {} {} a vertex",
            self.bands,
            self.n_splits,
            self.split_width,
            self.tiles,
            self.most_entries,
            self.entries,
            if self.block == 1 {
                "non-zeros"
            } else {
                "blocks"
            },
        )?;
        for (what, count, usual) in [
            ("passes", self.passes, 1),
            ("rounds", self.rounds, 1),
            ("long rows", self.long_rows, 0),
        ] {
            if count > usual {
                write!(f, ", {what} {count}")?;
            }
        }
        Ok(())
    }
}
