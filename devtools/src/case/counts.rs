//! The `[expect.cycles]` table: a count for each point of a sweep.

use std::collections::HashMap;

use ipu_isa::Cycles;

use super::document::{MAX_INTEGER, Node};
use super::{Arrangement, PLACEMENT, Point};
use crate::error::Result;

/// Counts by point. The keys may leave out parameters that the count does not depend on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counts {
    /// The first key. All others have its parameters, in its order.
    model: Point,
    counts: HashMap<Point, Cycles>,
}

impl Counts {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let mut table = Self::default();
        for entry in node.entries()? {
            let key = entry.name();
            let point: Point = entry.key.parse().or_else(|e| key.fail(format!("{e}")))?;
            if table.model.is_empty() {
                table.model = point.clone();
            }
            let ordered = point.project(&table.names());
            if ordered.0.len() != point.0.len().max(table.model.0.len()) {
                let first = &table.model;
                return key.fail(format!("`{point}` has other parameters than `{first}`"));
            }
            let count = Cycles(entry.integer(0..=MAX_INTEGER)?);
            if table.counts.insert(ordered, count).is_some() {
                return key.fail(format!("`{point}` has a count already"));
            }
        }
        Ok(table)
    }

    /// The parameters that the keys have.
    pub(crate) fn names(&self) -> Vec<&str> {
        self.model.names()
    }

    pub(super) fn get(&self, point: &Point) -> Option<Cycles> {
        self.counts.get(&point.project(&self.names())).copied()
    }

    /// Whether it is meant to cover the placements at a start. A table by placement may leave them all out.
    pub(crate) fn has_starts(&self) -> bool {
        let is_start = |name| Arrangement::named(name).is_start();
        self.model.get(PLACEMENT).is_none()
            || (self.counts.keys()).any(|key| key.get(PLACEMENT).is_some_and(is_start))
    }

    /// How many keys stand for none of `points`.
    pub(crate) fn unused(&self, points: &[Point]) -> usize {
        let (mut left, names) = (self.counts.clone(), self.names());
        for point in points {
            left.remove(&point.project(&names));
        }
        left.len()
    }
}
