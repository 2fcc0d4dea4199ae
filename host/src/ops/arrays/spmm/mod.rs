//! A sparse matrix times a dense one: the operands, and the check of the result.

mod layout;

use super::run::{matrix, shaped};
use super::{Dtype, Error, Input, Job, Outcome, Result};
use crate::ops::accuracy::{check_product, norm, relative};
use crate::ops::sparse::Coo;
use ipu_data::{Entries, Shape};
pub use layout::Layout;
use ndarray::{Array2, ArrayD};
use serde::Serialize;
use serde_json::json;

/// How the sparse matrix is held on the tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SpmmMethod {
    /// In buckets, with the pattern as run-time data.
    Dynamic,
    /// With the pattern compiled into the graph.
    Static,
    /// Whole, for a dense product to compare with.
    Dense,
}

/// How to multiply.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpmmOptions {
    /// Dynamic by default.
    pub method: SpmmMethod,
    /// Whether to multiply by the transpose of A.
    pub transpose: bool,
    /// The side of the square blocks that A is stored in: 1 by default, or 4, 8 or 16.
    pub block: usize,
    /// The part of its blocks that a [random](Input::Random) A stores: 0.01 by default.
    pub density: f64,
}

impl Default for SpmmOptions {
    fn default() -> Self {
        Self {
            method: SpmmMethod::Dynamic,
            transpose: false,
            block: 1,
            density: 0.01,
        }
    }
}

/// `C = A B`, and how A lay on the tiles.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Product {
    /// A matrix, or a vector if B is one.
    #[serde(skip)]
    pub c: ArrayD<f64>,
    /// The method that was asked for.
    pub method: SpmmMethod,
    /// The rows and columns of A.
    pub shape: [usize; 2],
    /// The entries of A.
    pub non_zeros: usize,
    /// The side of its blocks.
    pub block: usize,
    /// The blocks that hold an entry.
    #[serde(skip)]
    pub blocks: usize,
    /// What the planner chose.
    #[serde(flatten)]
    pub layout: Layout,
    /// ‖C - A B‖ over the norm of the product of the absolute values, for A and B as rounded.
    pub residual: f64,
}

impl Job<'_> {
    /// Multiplies a sparse matrix, or the non-zeros of a dense one, by a dense matrix.
    pub fn spmm(
        mut self,
        a: impl Into<Input>,
        b: impl Into<Input>,
        options: SpmmOptions,
    ) -> Result<Outcome<Product>> {
        let (a, b) = (a.into(), b.into());
        self.accept_matrix(&a, None)?;
        self.accept_matrix(&b, Some(&a))?;
        self.check_product(&a, b.shape(), options)?;
        let (is_vector, dtype) = (b.is_vector(), self.dtype);
        let [given_a, a] = self.load_sparse(a, options)?;
        let [given_b, b] = self.load(b)?;
        let blocks = a.with_block(options.block).map_err(crate::Error::from)?;

        let mut draft = self.draft()?;
        draft.flops.0 = super::flops::spmm(a.values().len(), b.ncols());
        let (c, layout) = match options.method {
            SpmmMethod::Static => layout::in_bands(&mut draft, &blocks, a.shape(), &b, options)?,
            _ => layout::in_buckets(&mut draft, &blocks, a.shape(), &b, options)?,
        };
        // Much of compiling leaves a core free for the references.
        let [mut given, mut rounded] = Default::default();
        let (run, c) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                given = reference(&given_a, &given_b, options.transpose);
                rounded = reference(&a, &b, options.transpose);
            });
            self.run(draft, &[&c], |device| matrix(device, &c))
        })?;

        let verdict = judge(&c, given, dtype);
        let residual = |()| relative(&(&c - rounded.0), norm(&rounded.1));
        let residual = verdict.clone().map_or(f64::NAN, residual);
        let product = Product {
            c: shaped(c, is_vector),
            method: options.method,
            shape: a.shape(),
            non_zeros: a.values().len(),
            block: options.block,
            blocks: blocks.entries().len(),
            layout,
            residual,
        };
        match verdict {
            Ok(()) => self.finish(run, dtype, product),
            Err(message) => Err(self.fail(run, dtype, json!(product), message)),
        }
    }

    /// Refuses settings and operands that do not match or cannot fit, before they are loaded.
    fn check_product(&self, a: &Input, b: Shape, options: SpmmOptions) -> Result<()> {
        let SpmmOptions { block, density, .. } = options;
        let (shape, left) = (a.shape(), a.shape().transposed_if(options.transpose));
        let refuse = |problem| Err(Error::Refused(problem));
        if ![1, 4, 8, 16].contains(&block) {
            return refuse(format!(
                "the side of a block must be 1, 4, 8 or 16, not {block}"
            ));
        }
        if !(0.0..=1.0).contains(&density) {
            return refuse(format!("the density must be from 0 to 1, not {density}"));
        }
        if left.1 != b.0 {
            let cure = match (left.0 == b.0, options.transpose) {
                (true, false) => "; did you mean --transpose?",
                (true, true) => "; did you mean to leave out --transpose?",
                (false, _) => "",
            };
            let rows = left.1;
            return refuse(format!(
                "A is {shape}, so B must have {rows} rows, and it is {b}{cure}"
            ));
        }
        let stored = match a {
            _ if options.method == SpmmMethod::Dense => shape.entries(),
            Input::Random { .. } => (shape.entries() as f64 * density) as u128,
            Input::Source(_) => 0,
        };
        let needs = [stored, b.entries(), Shape(left.0, b.1).entries()];
        let task = format!("the product of a {left} and a {b} matrix");
        self.check_room(&task, &needs.map(|entries| (entries, self.dtype)))
    }

    /// The entries of A, all finite: as they were given, and rounded.
    fn load_sparse(&mut self, a: Input, options: SpmmOptions) -> Result<[Coo<f64>; 2]> {
        let shape @ Shape(rows, columns) = a.shape();
        let mut entries = match a {
            Input::Source(source) => source.into_entries()?,
            Input::Random { seed, .. } => {
                Entries::random(shape, options.block, options.density, seed)
            }
        };
        entries.matrix.require_finite()?;
        let given = entries.triplets();
        self.round(&mut entries.matrix)?;
        let matrix =
            |triplets| Coo::from_triplets([rows, columns], triplets).map_err(crate::Error::from);
        let (given, rounded) = rayon::join(|| matrix(given), || matrix(entries.triplets()));
        Ok([given?, rounded?])
    }
}

/// The product in f64, and what it would be if nothing cancelled.
fn reference(a: &Coo<f64>, b: &Array2<f64>, transpose: bool) -> (Array2<f64>, Array2<f64>) {
    let mut exact = Array2::zeros((a.shape()[usize::from(transpose)], b.ncols()));
    let (mut sizes, b_sizes) = (exact.clone(), b.abs());
    for (row, column, value) in a.elements() {
        let Shape(row, column) = Shape(row, column).transposed_if(transpose);
        exact.row_mut(row).scaled_add(value, &b.row(column));
        (sizes.row_mut(row)).scaled_add(value.abs(), &b_sizes.row(column));
    }
    (exact, sizes)
}

/// Says why `c` is not the product that `reference` gives.
fn judge(
    c: &Array2<f64>,
    (exact, sizes): (Array2<f64>, Array2<f64>),
    dtype: Dtype,
) -> Result<(), String> {
    // The chip saturates a half, so an overflow need not show in the result.
    if let Some(vast) = exact.iter().find(|&&value| dtype.round(value).is_none()) {
        return Err(dtype.overflow(format_args!("the result {vast:.2e}")));
    }
    let wider = match dtype {
        Dtype::Half => ", or use --dtype float",
        Dtype::Float => "",
    };
    check_product(c, &exact, &sizes, dtype.scalar())
        .map_err(|flaw| format!("{flaw}; scale the matrices towards 1{wider}"))
}
