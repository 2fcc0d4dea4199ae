//! Patterns of non-zeros for the sparse products: made up, or read from the matrices in `IPU_SHARED`.

use crate::support::random_words;
use ipu_data::{ReadOptions, Shape, Source};
use ipu_host::ops::sparse::Coo;
use std::collections::BTreeSet;
use std::path::Path;

/// Where the non-zeros of a matrix are.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub name: String,
    /// Rows and columns.
    pub shape: [usize; 2],
    /// Rows and columns from 0, in row-major order and without duplicates.
    pub entries: Vec<[usize; 2]>,
}

impl Pattern {
    pub fn new(name: &str, shape: [usize; 2], entries: impl Iterator<Item = [usize; 2]>) -> Self {
        Self {
            name: name.into(),
            shape,
            entries: Vec::from_iter(BTreeSet::from_iter(entries)),
        }
    }

    /// `count` different places, evenly likely.
    pub fn random(shape: [usize; 2], count: usize, seed: u64) -> Self {
        assert!(count <= shape[0] * shape[1]);
        let (mut entries, mut next) = (BTreeSet::new(), random_words(seed, 1));
        while entries.len() < count {
            entries.insert(shape.map(|len| (next() >> 33) as usize % len));
        }
        Self::new("random", shape, entries.into_iter())
    }

    /// A matrix with a block for each entry. `values` makes so many values.
    pub fn blocks(&self, block: usize, values: impl FnOnce(usize) -> Vec<f32>) -> Coo<f32> {
        let places = |axis: usize| self.entries.iter().map(|at| at[axis] * block).collect();
        let values = values(self.entries.len() * block * block);
        let shape = self.shape.map(|len| len * block);
        Coo::new(shape, block, places(0), places(1), values).unwrap()
    }

    /// A matrix whose values count up from 0, which is a stored zero.
    pub fn numbered(&self, block: usize) -> Coo<f32> {
        self.blocks(block, |count| (0..count).map(|at| at as f32).collect())
    }

    /// A full rectangle of `size` in the last rows and columns.
    pub fn corner(shape: [usize; 2], size: [usize; 2]) -> Self {
        let [rows, columns] = [0, 1].map(|axis| shape[axis] - size[axis]..shape[axis]);
        let entries = rows.flat_map(|row| columns.clone().map(move |column| [row, column]));
        Self::new("corner", shape, entries)
    }
}

/// The pattern of every real sparse matrix in `$IPU_SHARED/data`, with symmetry expanded.
pub fn real() -> Vec<Pattern> {
    let shared = std::env::var("IPU_SHARED").expect("IPU_SHARED names the shared folder");
    let mut patterns = Vec::new();
    for entry in std::fs::read_dir(Path::new(&shared).join("data")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        let banner = text.lines().next().unwrap_or_default();
        let listed = banner.contains("matrix coordinate") && !banner.contains("complex");
        if listed || name.ends_with(".smtx") {
            let source = Source::open(&path, &ReadOptions::default()).unwrap();
            let Shape(rows, columns) = source.shape();
            let triplets = source.into_entries().unwrap().triplets();
            let entries = triplets.iter().map(|&(row, column, _)| [row, column]);
            patterns.push(Pattern::new(name, [rows, columns], entries));
        }
    }
    assert!(!patterns.is_empty(), "no matrices in {shared}/data");
    patterns.sort_by(|a, b| a.name.cmp(&b.name));
    patterns
}
