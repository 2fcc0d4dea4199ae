//! Tensors: shaped views of a graph's variables. Making a view never copies an element.

mod alias;
mod view;

use crate::ids::GraphId;
use crate::{Error, Result};
use ipu_isa::abi::Scalar;
use std::cmp::Reverse;
use std::fmt;
use std::ops::{Bound, Range, RangeBounds};
use view::{Axis, Base, View};
pub(crate) use view::{Run, VariableId};

/// The most elements that a tensor may have.
const MAX_LEN: usize = u32::MAX as usize;
/// The most concatenations and irregular reshapes that may lie on top of each other.
const MAX_DEPTH: usize = 256;
/// The most evenly spaced runs that a view may fall into.
const MAX_RUNS: usize = 1 << 25;

/// A row-major array of elements of a graph's variables. It is cheap to clone.
#[derive(Clone)]
pub struct Tensor {
    graph: GraphId,
    scalar: Scalar,
    view: View,
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor<{}>{:?}", self.scalar, self.shape())
    }
}

/// The elements of a shape. Even an empty one may not have other axes that are too long together.
pub(crate) fn checked_len(operation: &'static str, shape: &[usize]) -> Result<usize> {
    match shape
        .iter()
        .try_fold(1_usize, |len, &axis| len.checked_mul(axis.max(1)))
    {
        Some(..=MAX_LEN) => Ok(shape.iter().product()),
        _ => Err(Error::argument(
            operation,
            format!("shape {shape:?} has more than {MAX_LEN} elements"),
        )),
    }
}

impl Tensor {
    pub(crate) fn of_variable(
        graph: GraphId,
        variable: VariableId,
        scalar: Scalar,
        shape: &[usize],
    ) -> Self {
        Self {
            graph,
            scalar,
            view: View {
                base: Base::Variable(variable),
                offset: 0,
                axes: view::row_major(shape),
            },
        }
    }

    /// The type of its elements.
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// The length of each axis.
    pub fn shape(&self) -> Vec<usize> {
        self.view.axes.iter().map(|axis| axis.len).collect()
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.view.axes.len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.view.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn axis(&self, operation: &'static str, axis: usize) -> Result<Axis> {
        let missing = || Error::argument(operation, format!("{self:?} has no axis {axis}"));
        self.view.axes.get(axis).copied().ok_or_else(missing)
    }

    fn with(&self, view: View) -> Self {
        Self {
            graph: self.graph,
            scalar: self.scalar,
            view,
        }
    }

    fn nested(&self, operation: &'static str, view: View) -> Result<Self> {
        if view.depth() > MAX_DEPTH {
            let problem =
                format!("the view is nested over {MAX_DEPTH} deep; concatenate all parts at once");
            return Err(Error::argument(operation, problem));
        }
        Ok(self.with(view))
    }

    /// A range along one axis.
    pub fn slice(&self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        let Axis { len, stride } = self.axis("slice", axis)?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::argument(
                "slice",
                format!("{start}..{end} is not within axis {axis} of {self:?}"),
            ));
        }
        let mut sliced = self.clone();
        sliced.view.offset += start * stride;
        sliced.view.axes[axis].len = end - start;
        Ok(sliced)
    }

    /// A range along each of the first axes.
    pub fn block<const N: usize>(&self, ranges: [Range<usize>; N]) -> Result<Self> {
        ranges
            .into_iter()
            .enumerate()
            .try_fold(self.clone(), |block, (axis, range)| {
                block.slice(axis, range)
            })
    }

    /// One entry of the first axis, without that axis.
    pub fn index(&self, index: usize) -> Result<Self> {
        let mut entry = self.slice(0, index..=index)?;
        entry.view.axes.remove(0);
        Ok(entry)
    }

    /// Every `step`th entry of an axis, from the first.
    pub fn step_by(&self, axis: usize, step: usize) -> Result<Self> {
        let Axis { len, stride } = self.axis("step_by", axis)?;
        if step == 0 {
            return Err(Error::argument("step_by", "the step is 0"));
        }
        let mut stepped = self.clone();
        stepped.view.axes[axis] = Axis {
            len: len.div_ceil(step),
            stride: stride * step.min(len),
        };
        Ok(stepped)
    }

    /// The same elements in row-major order, in another shape.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if checked_len("reshape", shape)? != self.len() {
            return Err(Error::argument(
                "reshape",
                format!("{self:?} does not have the elements of shape {shape:?}"),
            ));
        }
        self.nested("reshape", self.view.reshape(shape))
    }

    /// All elements on one axis.
    pub fn flatten(&self) -> Self {
        self.with(self.view.reshape(&[self.len()]))
    }

    /// Axis `i` of the result is axis `order[i]` of this tensor.
    pub fn dim_shuffle(&self, order: &[usize]) -> Result<Self> {
        if order.len() != self.rank() || !(0..self.rank()).all(|axis| order.contains(&axis)) {
            return Err(Error::argument(
                "dim_shuffle",
                format!("{order:?} is not an order of the axes of {self:?}"),
            ));
        }
        let axes = order.iter().map(|&axis| self.view.axes[axis]).collect();
        Ok(self.with(View {
            axes,
            base: self.view.base.clone(),
            offset: self.view.offset,
        }))
    }

    /// Swaps the last two axes: the transpose of a matrix, or of each in a batch.
    pub fn transpose(&self) -> Result<Self> {
        let Some(rows) = self.rank().checked_sub(2) else {
            return Err(Error::argument(
                "transpose",
                format!("{self:?} has fewer than two axes"),
            ));
        };
        let mut transposed = self.clone();
        transposed.view.axes.swap(rows, rows + 1);
        Ok(transposed)
    }

    /// Repeats elements to fill a shape, by NumPy's rules. The result can be read but not written.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        checked_len("broadcast", shape)?;
        let misfit = || {
            Error::argument(
                "broadcast",
                format!("{self:?} does not fit shape {shape:?}"),
            )
        };
        let added = shape.len().checked_sub(self.rank()).ok_or_else(misfit)?;
        let mut axes: Vec<_> = shape.iter().map(|&len| Axis { len, stride: 0 }).collect();
        for (axis, old) in axes[added..].iter_mut().zip(&self.view.axes) {
            if old.len == axis.len {
                *axis = *old;
            } else if old.len != 1 {
                return Err(misfit());
            }
        }
        self.nested(
            "broadcast",
            View {
                axes,
                base: self.view.base.clone(),
                offset: self.view.offset,
            },
        )
    }

    /// Tensors side by side along an axis. Their types and other axes must agree.
    pub fn concat(parts: &[Self], axis: usize) -> Result<Self> {
        let first = parts
            .first()
            .ok_or_else(|| Error::argument("concat", "there are no parts"))?;
        first.axis("concat", axis)?;
        let (mut shape, mut total) = (first.shape(), 0_usize);
        for part in parts {
            shape[axis] = part.axis("concat", axis)?.len;
            total = total.saturating_add(shape[axis]);
            if part.graph != first.graph {
                return Err(Error::Foreign("tensor"));
            }
            if part.scalar != first.scalar
                || !part.view.axes.iter().map(|axis| &axis.len).eq(&shape)
            {
                return Err(Error::argument(
                    "concat",
                    format!("{first:?} and {part:?} do not join along axis {axis}"),
                ));
            }
        }
        if parts.len() == 1 {
            return Ok(first.clone());
        }
        shape[axis] = total;
        checked_len("concat", &shape)?;
        let inner: usize = shape[axis + 1..].iter().product();
        let parts = parts
            .iter()
            .map(|part| (part.view.axes[axis].len * inner, part.view.clone()));
        first.nested("concat", View::join(parts, &shape))
    }

    /// Ranges of its row-major elements, one after another on one axis.
    pub fn select(&self, ranges: &[Range<usize>]) -> Result<Self> {
        let flat = self.flatten();
        let parts: Result<Vec<_>> = ranges
            .iter()
            .map(|range| flat.slice(0, range.clone()))
            .collect();
        if ranges.is_empty() {
            flat.slice(0, 0..0)
        } else {
            Self::concat(&parts?, 0)
        }
    }

    /// The order of its axes that walks its variable most directly, for [`Tensor::dim_shuffle`].
    pub fn storage_order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.rank()).collect();
        order.sort_by_key(|&axis| Reverse(self.view.axes[axis].stride.wrapping_sub(1)));
        order
    }

    pub(crate) fn check_graph(&self, graph: GraphId) -> Result<()> {
        if self.graph == graph {
            Ok(())
        } else {
            Err(Error::Foreign("tensor"))
        }
    }

    /// Its elements in row-major order, as runs in variables. The first error ends the visit.
    pub(crate) fn runs(&self, mut found: impl FnMut(VariableId, Run) -> Result<()>) -> Result<()> {
        let (all, mut count) = (
            Run {
                start: 0,
                stride: 1,
                len: self.len(),
            },
            0,
        );
        let merged = (self.rank() > 1).then(|| self.view.merged());
        merged
            .as_ref()
            .unwrap_or(&self.view)
            .visit(all, &mut |variable, run| {
                count += 1;
                if count > MAX_RUNS {
                    let problem = format!("{self:?} falls into more than {MAX_RUNS} pieces");
                    return Err(Error::argument("view", problem));
                }
                found(variable, run)
            })
    }

    /// The variable that holds its first element.
    pub(crate) fn first_variable(&self) -> Option<VariableId> {
        let (first, mut found) = (
            Run {
                start: 0,
                stride: 1,
                len: self.len().min(1),
            },
            None,
        );
        let mut note = |variable, _| {
            found = Some(variable);
            Ok(())
        };
        self.view.visit(first, &mut note).ok().and(found)
    }

    /// The same, in whatever order gives the longest runs, and without the repeats of a broadcast.
    pub(crate) fn runs_in_any_order(
        &self,
        found: impl FnMut(VariableId, Run) -> Result<()>,
    ) -> Result<()> {
        let mut sorted = self.dim_shuffle(&self.storage_order())?;
        sorted
            .view
            .axes
            .retain(|axis| axis.stride != 0 || axis.len == 0);
        sorted.runs(found)
    }
}
