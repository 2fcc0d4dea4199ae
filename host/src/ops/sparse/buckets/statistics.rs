//! How a pattern lies in its buckets: their fill, and how far its entries are from home.

use super::{Capacity, Geometry, Xyz};

/// How far buckets must travel for every entry to meet the tiles that own it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Distances {
    /// The trip counts of the propagation loops; `(1, 1, splits.z)` if nothing left its rectangle.
    pub triplet: Xyz,
    /// For each distance in X, whether some sub-group lies that far before its owner.
    pub x_flags: Vec<bool>,
}

impl Distances {
    /// Those of empty buckets.
    pub(super) fn none(geometry: &Geometry) -> Self {
        Self {
            triplet: Xyz::new(1, 1, geometry.splits.z),
            x_flags: vec![false; geometry.splits.x],
        }
    }

    /// Takes in a sub-group that belongs to `owner` and lies at `holder`.
    pub(super) fn record(&mut self, geometry: &Geometry, holder: Xyz, owner: Xyz) {
        let splits = geometry.splits;
        let dx = (owner.x + splits.x - holder.x) % splits.x;
        let dy = (owner.y + splits.y - holder.y) % splits.y;
        self.x_flags[dx] = true;
        self.triplet.x = self.triplet.x.max(dx + 1);
        // A step in X follows a whole turn in Y.
        self.triplet.y = if dx > 0 {
            splits.y
        } else {
            self.triplet.y.max(dy + 1)
        };
    }
}

/// The values that are not in the bucket they were dealt to, by where they went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spills {
    /// Level 1: to another bucket of their rectangle, which costs no propagation.
    pub z: usize,
    /// Level 2: to another rectangle with the same rows.
    pub y: usize,
    /// Level 3: to a rectangle with other rows.
    pub x: usize,
}

impl Spills {
    pub(super) fn record(&mut self, holder: Xyz, owner: Xyz, values: usize) {
        if holder.x != owner.x {
            self.x += values;
        } else if holder.y != owner.y {
            self.y += values;
        } else if holder.z != owner.z {
            self.z += values;
        }
    }
}

/// The outcome of balancing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// What each bucket has room for.
    pub capacity: Capacity,
    /// What each bucket holds, by bucket number.
    pub used: Vec<Capacity>,
    /// The sub-groups in all buckets.
    pub sub_groups: usize,
    /// The values that moved.
    pub spills: Spills,
    /// How far they moved, which serves all three passes.
    pub distances: Distances,
}

impl Statistics {
    /// The most that any bucket holds, of each kind.
    pub fn fullest(&self) -> Capacity {
        self.used
            .iter()
            .copied()
            .fold(Capacity::default(), Capacity::max)
    }

    /// The part of the fullest bucket's room for values that is in use, from 0 to 1.
    pub fn max_fill(&self) -> f64 {
        self.fullest().values as f64 / self.capacity.values.max(1) as f64
    }

    /// The part of all room for values that is in use, from 0 to 1.
    pub fn mean_fill(&self) -> f64 {
        let values: usize = self.used.iter().map(|used| used.values).sum();
        values as f64 / (self.capacity.values * self.used.len()).max(1) as f64
    }
}
