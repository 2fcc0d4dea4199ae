//! The check of a product in f64. It takes a panel of columns at a time, so it needs little memory.

use crate::ops::accuracy::{Flaw, check_product, norm, share};
use crate::ops::arrays::Dtype;
use crate::ops::sparse::Coo;
use crate::ops::tiles::cut;
use ipu_data::Shape;
use ndarray::{Array2, s};
use rayon::prelude::*;
use std::ops::Range;

/// The elements of B or C in a panel, unless one column has more.
const PANEL: usize = 1 << 20;

/// The operands as they were given.
#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    pub(super) a: &'a Coo<f64>,
    pub(super) b: &'a Array2<f64>,
    pub(super) transpose: bool,
    pub(super) dtype: Dtype,
}

/// The product, and what it would be if nothing cancelled.
type Reference = [Array2<f64>; 2];

/// Some columns of the product of the operands as they were given, and as they are rounded.
pub(super) struct Panel {
    columns: Range<usize>,
    given: Reference,
    rounded: Reference,
}

impl Operands<'_> {
    /// A number as the tiles get it. None overflows, since the operands were accepted.
    pub(super) fn round(&self, value: f64) -> f64 {
        self.dtype.round(value).unwrap_or(value)
    }

    fn panels(&self) -> impl Iterator<Item = Range<usize>> {
        let [rows, columns] = self.a.shape();
        cut(0..self.b.ncols(), (PANEL / rows.max(columns)).max(1))
    }

    /// The first panel, which can be worked out before there is a result.
    pub(super) fn first_panel(&self) -> Panel {
        self.panel(self.panels().next().unwrap_or_default())
    }

    fn panel(&self, columns: Range<usize>) -> Panel {
        Panel {
            given: self.reference(&columns, |value| value),
            rounded: self.reference(&columns, |value| self.round(value)),
            columns,
        }
    }

    fn reference(&self, columns: &Range<usize>, take: impl Fn(f64) -> f64) -> Reference {
        let (rows, width) = (self.a.shape()[usize::from(self.transpose)], columns.len());
        let b = self.b.slice(s![.., columns.clone()]);
        let b = Vec::from_iter(b.iter().map(|&value| take(value)));
        let [mut exact, mut sizes] = [(); 2].map(|()| vec![0.0; rows * width]);
        for (row, column, value) in self.a.elements() {
            let Shape(row, column) = Shape(row, column).transposed_if(self.transpose);
            let (at, value) = (row * width..(row + 1) * width, take(value));
            let sums = exact[at.clone()].iter_mut().zip(&mut sizes[at]);
            for ((exact, size), b) in sums.zip(&b[column * width..]) {
                *exact += value * b;
                *size += (value * b).abs();
            }
        }
        [exact, sizes].map(|sums| {
            Array2::from_shape_vec((rows, width), sums).expect("there is a sum for each element")
        })
    }

    /// The residual of `c`, or why it is not the product.
    pub(super) fn judge(&self, c: &Array2<f64>, first: Option<Panel>) -> Result<f64, String> {
        let rest = Vec::from_iter(self.panels().skip(usize::from(first.is_some())));
        let rest = rest.into_par_iter().map(|columns| self.panel(columns));
        let panels = first.into_par_iter().chain(rest);
        let norms: Vec<_> = panels.map(|panel| self.judge_panel(c, panel)).collect();
        let [mut error, mut size] = [0_f64; 2];
        for norms in norms {
            let norms = norms?;
            [error, size] = [error.hypot(norms[0]), size.hypot(norms[1])];
        }
        Ok(share(error, size))
    }

    /// The norms of the error and of the sizes.
    fn judge_panel(&self, c: &Array2<f64>, panel: Panel) -> Result<[f64; 2], String> {
        let (dtype, [exact, sizes]) = (self.dtype, &panel.given);
        // The chip saturates a half, so an overflow need not show in the result.
        if let Some(vast) = exact.iter().find(|&&value| dtype.round(value).is_none()) {
            return Err(dtype.overflow(format_args!("the result {vast:.2e}")));
        }
        let c = c.slice(s![.., panel.columns.clone()]).to_owned();
        if let Err(mut flaw) = check_product(&c, exact, sizes, dtype.scalar()) {
            if let Flaw::Inexact { column, .. } = &mut flaw {
                *column += panel.columns.start;
            }
            let wider = match dtype {
                Dtype::Half => ", or use --dtype float",
                Dtype::Float => "",
            };
            return Err(format!("{flaw}; scale the matrices towards 1{wider}"));
        }
        let [exact, sizes] = &panel.rounded;
        Ok([norm(&(c - exact)), norm(sizes)])
    }
}
