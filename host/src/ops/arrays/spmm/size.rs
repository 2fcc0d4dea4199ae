//! The size of a product, and the refusal of one that is too large to load.

use super::verdict::Operands;
use super::{Layout, SpmmMethod, SpmmOptions};
use crate::ops::arrays::room::Needs;
use crate::ops::arrays::{Dtype, Job, Result};
use crate::ops::sparse::Coo;
use crate::ops::tiles::largest;
use ipu_data::Shape;

/// The host's bytes for an entry of A, a value of its blocks, an element of B or C, and a row of those.
const ENTRY: f64 = 56.0;
const VALUE: f64 = 16.0;
const ELEMENT: f64 = 20.0;
const ROW: f64 = 24.0;
/// The same for a transfer or a vertex of a large graph, and for a row of a part of B or C.
const TRANSFER: usize = 700;
const PIECE: usize = 48;

/// What decides the memory that a product takes.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) a: Shape,
    /// The columns of B.
    pub(super) columns: usize,
    /// The entries of A, and the blocks that hold them. `None` is a random A.
    pub(super) stored: Option<[f64; 2]>,
    pub(super) options: SpmmOptions,
    pub(super) dtype: Dtype,
}

/// How many blocks of this side hold the entries of a matrix.
pub(super) fn count_blocks(a: &Coo<f64>, side: usize) -> usize {
    let mut rest = a.column_indices();
    let count = |rows: &[usize]| {
        let columns = rest.split_off(..rows.len()).unwrap_or_default();
        let mut blocks = Vec::from_iter(columns.iter().map(|column| column / side));
        blocks.sort_unstable();
        blocks.chunk_by(usize::eq).count()
    };
    (a.row_indices()
        .chunk_by(|a, b| a / side == b / side)
        .map(count))
    .sum()
}

impl Size {
    fn needs(self) -> Needs {
        let (whole, side) = (self.a.entries() as f64, self.options.block as f64);
        let random = whole * self.options.density;
        let [entries, blocks] = self.stored.unwrap_or([random, random / (side * side)]);
        let (values, indices) = match self.options.method {
            SpmmMethod::Dense => (whole, 0.0),
            _ => (blocks * side * side, 2.0 * blocks),
        };
        let (size, lines) = (
            f64::from(self.dtype.scalar().size()),
            self.a.0 as f64 + self.a.1 as f64,
        );
        let elements = lines * self.columns as f64;
        // A pass copies at least 8 bytes of each row of B and of C.
        Needs {
            tiles: ((values + elements) * size + indices + 8.0 * lines) as u128,
            host: (entries * ENTRY + values * VALUE + elements * ELEMENT + lines * ROW) as u128,
        }
    }

    /// With at most so many rows and columns, and a file's entries in proportion to its rows.
    fn cropped(self, most: usize) -> Self {
        let a = Shape(self.a.0.min(most), self.a.1.min(most));
        let part = a.0 as f64 / self.a.0 as f64;
        let stored = self.stored.map(|counts| counts.map(|count| count * part));
        Self { a, stored, ..self }
    }
}

impl Job<'_> {
    pub(super) fn check_size(&self, size: Size) -> Result<()> {
        let left = size.a.transposed_if(size.options.transpose);
        let task = format!(
            "the product of a {left} and a {} matrix",
            Shape(left.1, size.columns)
        );
        self.require_room(&task, size.needs(), || self.cures(size))
    }

    /// Refuses a product whose graph the host could not compile and run.
    pub(super) fn check_graph_size(&self, operands: Operands, layout: &Layout) -> Result<()> {
        let (transfers, parts) = match layout {
            Layout::Bands(plan) => (
                plan.transfers + 4 * plan.tiles * (plan.rounds + plan.passes),
                plan.n_splits * plan.passes,
            ),
            Layout::Buckets(plan, _) => (0, plan.geometry().splits.z),
            Layout::Dense => (0, 1),
        };
        let [rows, columns] = operands.a.shape();
        let c = operands.a.shape()[usize::from(operands.transpose)] * operands.b.ncols();
        let host = transfers * TRANSFER + rows.max(columns) * parts * PIECE + c * 12;
        let needs = Needs {
            tiles: 0,
            host: host as u128,
        };
        let cures = || vec!["with fewer rows of A or columns of B at a time".into()];
        self.require_room("the graph of this product", needs, cures)
    }

    fn cures(&self, size: Size) -> Vec<String> {
        let fits = |size: Size| self.would_fit(size.needs());
        let (mut half, mut sparse, mut single) = (size, size, size);
        half.dtype = Dtype::Half;
        sparse.options.method = SpmmMethod::Dynamic;
        single.options.block = 1;
        single.stored = size.stored.map(|[entries, _]| [entries; 2]);
        let options = [
            (half, "with --dtype half"),
            (sparse, "without --dense"),
            (single, "without --block"),
        ];
        let options = options.into_iter().filter(|(other, _)| fits(*other));
        let mut cures = Vec::from_iter(options.map(|(_, cure)| cure.to_owned()));
        if let columns @ 1.. = largest(size.columns.min(u32::MAX as usize), |columns| {
            fits(Size { columns, ..size })
        }) {
            cures.push(format!("with at most {columns} of B's columns"));
        }
        let longest = size.a.0.max(size.a.1).min(u32::MAX as usize);
        if let most @ 1.. = largest(longest, |most| fits(size.cropped(most))) {
            cures.push(format!("with an A of {}", size.cropped(most).a));
        }
        cures
    }
}
