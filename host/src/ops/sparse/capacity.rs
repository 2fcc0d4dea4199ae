//! The room in a bucket.

use std::ops::{Add, Sub};

/// An amount of room in one bucket: what it has, uses or needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Capacity {
    /// Values, counted in elements.
    pub values: usize,
    /// Words of Fwd meta-information, with GradW's entries and the end marker.
    pub forward: usize,
    /// Words of separate GradA meta-information; 0 if there is none.
    pub grad_a: usize,
}

impl Capacity {
    /// The larger of each of the three amounts.
    pub(super) fn max(self, other: Self) -> Self {
        self.zip(other, usize::max)
    }

    /// Whether each of the three amounts is at least the other's.
    pub fn holds(self, other: Self) -> bool {
        self.max(other) == self
    }

    pub(super) fn zip(self, other: Self, join: impl Fn(usize, usize) -> usize) -> Self {
        Self {
            values: join(self.values, other.values),
            forward: join(self.forward, other.forward),
            grad_a: join(self.grad_a, other.grad_a),
        }
    }

    /// In words, how much more this is than `other`.
    pub(in crate::ops::sparse) fn beyond(&self, other: &Self) -> String {
        let amounts = [
            ("values", self.values, other.values),
            ("words of meta-information", self.forward, other.forward),
            ("words for GradA", self.grad_a, other.grad_a),
        ];
        let short = amounts.iter().filter(|(_, need, has)| need > has);
        let phrases = short
            .map(|(what, need, has)| format!("{} more {what} ({need}, not {has})", need - has));
        Vec::from_iter(phrases).join(" and ")
    }
}

impl Add for Capacity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, usize::saturating_add)
    }
}

/// What is left, and at least nothing.
impl Sub for Capacity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, usize::saturating_sub)
    }
}
