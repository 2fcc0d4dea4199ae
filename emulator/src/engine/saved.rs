//! Vector code writes whole rows. This keeps the lanes of the contexts that take no part.

use crate::state::{Core, Row, WRITTEN_ROWS};
use crate::vector::{Group, Wide};

pub(super) struct Saved {
    rows: [Row; WRITTEN_ROWS],
    status: Row,
    generators: [Row; 4],
}

impl Saved {
    pub(super) fn new() -> Self {
        Self {
            rows: [Row::default(); _],
            status: Row::default(),
            generators: Default::default(),
        }
    }

    #[inline(always)]
    pub(super) fn take(&mut self, core: &mut Core) {
        (self.status, self.generators) = (core.floating.status, core.floating.generators);
        let mut rest = &mut self.rows[..];
        for rows in core.written_rows() {
            let (kept, later) = rest.split_at_mut(rows.len());
            kept.copy_from_slice(rows);
            rest = later;
        }
    }

    /// Puts back all lanes but the group's.
    #[inline(always)]
    pub(super) fn restore<W: Wide>(&self, group: Group<W>, core: &mut Core) {
        let mut rest = &self.rows[..];
        for rows in core.written_rows() {
            let (kept, later) = rest.split_at(rows.len());
            for (row, kept) in rows.iter_mut().zip(kept) {
                group.merge(row, kept);
            }
            rest = later;
        }
        group.merge(&mut core.floating.status, &self.status);
        for (row, kept) in core.floating.generators.iter_mut().zip(&self.generators) {
            group.merge(row, kept);
        }
    }
}
