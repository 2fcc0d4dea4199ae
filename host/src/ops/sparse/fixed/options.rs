//! The options of a static product.

use crate::{Error, Result};

pub(super) const MAX_BANDS: usize = 128;
pub(super) const MAX_SPLITS: usize = 32;

/// How to plan a [`StaticMatMul`](super::StaticMatMul).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct StaticOptions {
    /// The part of a tile's memory that temporaries may take, above 0 and up to 1; 0.6 by default.
    pub available_memory: f64,
    /// The bands that the inner axis is cut into, 1 to 128; fewer if the pattern has too few
    /// columns. `None` searches.
    pub bands: Option<usize>,
    /// The parts that the batch is cut into, 1 to 32; fewer if it is too narrow. `None` searches.
    pub n_splits: Option<usize>,
    /// Moves rows and columns with at most a tenth of the mean number of entries to the end, so
    /// that they cost less, unless that breaks an axis into over 131,072 runs. On by default.
    pub preprocess: bool,
}

impl Default for StaticOptions {
    fn default() -> Self {
        Self {
            available_memory: 0.6,
            bands: None,
            n_splits: None,
            preprocess: true,
        }
    }
}

impl StaticOptions {
    pub(super) fn check(&self) -> Result<()> {
        let memory = self.available_memory;
        if !(memory > 0.0 && memory <= 1.0) {
            return Err(refusal(format!(
                "`available_memory` is {memory}; it must be above 0 and at most 1"
            )));
        }
        let counts = [
            ("bands", self.bands, MAX_BANDS),
            ("n_splits", self.n_splits, MAX_SPLITS),
        ];
        for (name, count, limit) in counts {
            if let Some(count) = count.filter(|count| !(1..=limit).contains(count)) {
                return Err(refusal(format!(
                    "`{name}` is {count}; it must be 1 to {limit}"
                )));
            }
        }
        Ok(())
    }
}

pub(super) fn refusal(problem: String) -> Error {
    Error::argument("static sparse matmul", problem)
}
