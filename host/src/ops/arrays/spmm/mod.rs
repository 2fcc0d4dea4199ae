//! A sparse matrix times a dense one: the operands, and the choice of a method.

mod layout;
mod size;
mod verdict;

use super::run::{Run, matrix, shaped};
use super::{Error, Input, Job, Outcome, Result};
use crate::ops::sparse::Coo;
use ipu_data::{Entries, Shape};
pub use layout::Layout;
use ndarray::{Array2, ArrayD};
use serde::Serialize;
use serde_json::json;
use size::{Size, count_blocks};
use std::borrow::Cow;
use verdict::{Operands, Panel};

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
    /// Dynamic by default. If no buckets fit the tiles, that gives way to static, with a warning.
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
    /// The method that found C.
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
        check_shapes(a.shape(), b.shape(), options)?;
        let (is_vector, dtype) = (b.is_vector(), self.dtype);
        let (a, blocks) = self.load_sparse(a, b.shape().1, options)?;
        let [b, _] = self.load(b)?;
        let operands = Operands {
            a: &a,
            b: &b,
            transpose: options.transpose,
            dtype,
        };
        let stored = match options.block {
            1 => Cow::Borrowed(&a),
            side => Cow::Owned(a.with_block(side).map_err(crate::Error::from)?),
        };
        let (mut method, mut panel) = (options.method, None);
        let mut ended = self.multiply(&stored, operands, method, &mut panel);
        if method == SpmmMethod::Dynamic && ended.as_ref().is_err_and(is_too_large) {
            method = SpmmMethod::Static;
            ended = match self.multiply(&stored, operands, method, &mut panel) {
                // The method that was asked for gives its reason, unless only less data can help.
                Err(error) if is_too_large(&error) && self.tiles < self.target.tiles() => ended,
                other => other,
            };
            if ended.is_ok() {
                self.warn(
                    "equal buckets for A do not fit the tiles, so the product is static".into(),
                );
            }
        }
        let (run, c, layout) = ended?;

        let verdict = operands.judge(&c, panel);
        let product = Product {
            c: shaped(c, is_vector),
            method,
            shape: a.shape(),
            non_zeros: a.values().len(),
            block: options.block,
            blocks,
            layout,
            residual: *verdict.as_ref().unwrap_or(&f64::NAN),
        };
        match verdict {
            Ok(_) => self.finish(run, dtype, product),
            Err(message) => Err(self.fail(run, dtype, json!(product), message)),
        }
    }

    /// Runs the product by one method. Much of compiling leaves a core free, which works out `panel`.
    fn multiply(
        &mut self,
        a: &Coo<f64>,
        operands: Operands,
        method: SpmmMethod,
        panel: &mut Option<Panel>,
    ) -> Result<(Run, Array2<f64>, Layout)> {
        let mut draft = self.draft()?;
        draft.flops.0 = super::flops::spmm(operands.a.values().len(), operands.b.ncols());
        let (c, layout) = match method {
            SpmmMethod::Static => layout::in_bands(&mut draft, a, operands)?,
            _ => layout::in_buckets(&mut draft, a, operands, method)?,
        };
        self.check_graph_size(operands, &layout)?;
        let (run, c) = rayon::in_place_scope(|scope| {
            if panel.is_none() {
                scope.spawn(|_| *panel = Some(operands.first_panel()));
            }
            self.run(draft, &[&c], |device| matrix(device, &c))
        })?;
        Ok((run, c, layout))
    }

    /// The entries of A as they were given, and the number of its blocks. It refuses a product that
    /// is too large as soon as that shows, and entries that the type cannot hold.
    fn load_sparse(
        &mut self,
        a: Input,
        columns: usize,
        options: SpmmOptions,
    ) -> Result<(Coo<f64>, usize)> {
        let mut size = Size {
            a: a.shape(),
            columns,
            stored: matches!(a, Input::Source(_)).then_some([0.0; 2]),
            options,
            dtype: self.dtype,
        };
        self.check_size(size)?;
        let mut entries = match a {
            Input::Source(source) => source.into_entries()?,
            Input::Random { shape, seed } => {
                Entries::random(shape, options.block, options.density, seed)
            }
        };
        entries.matrix.require_finite()?;
        let (rows, columns, values) = entries.lists();
        self.round(&mut entries.matrix)?;
        drop(entries);
        let a =
            Coo::new([size.a.0, size.a.1], 1, rows, columns, values).map_err(crate::Error::from)?;
        let blocks = match options.block {
            1 => a.values().len(),
            side => count_blocks(&a, side),
        };
        if size.stored.is_some() {
            size.stored = Some([a.values().len(), blocks].map(|count| count as f64));
            self.check_size(size)?;
        }
        Ok((a, blocks))
    }
}

/// Whether a planner or the graph compiler found no room.
fn is_too_large(error: &Error) -> bool {
    use crate::Error::{Argument, OutOfMemory};
    matches!(error, Error::Graph(Argument { .. } | OutOfMemory { .. }))
}

/// Refuses settings and operands that do not match.
fn check_shapes(shape: Shape, b: Shape, options: SpmmOptions) -> Result<()> {
    let SpmmOptions { block, density, .. } = options;
    let left = shape.transposed_if(options.transpose);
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
    Ok(())
}
