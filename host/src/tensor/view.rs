//! What a tensor refers to: strides over a variable, over another view, or over several side by side.

use crate::Result;
use std::sync::Arc;

/// The index of a variable in its graph.
pub(crate) type VariableId = u32;

/// Takes each run in turn. An error ends the visit.
type Visitor<'a> = dyn FnMut(VariableId, Run) -> Result<()> + 'a;

/// One axis: its length, and how far apart its neighbours lie in the base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    pub(super) len: usize,
    pub(super) stride: usize,
}

/// A sequence of elements that a view strides over.
#[derive(Clone, Debug)]
pub(super) enum Base {
    Variable(VariableId),
    Joined(Arc<Joined>),
}

/// Views side by side. Each row takes the next `width` elements of each part in turn.
#[derive(Debug)]
pub(super) struct Joined {
    /// Each part with its first column. No part is empty.
    parts: Vec<(usize, View)>,
    row: usize,
    depth: usize,
}

#[derive(Clone, Debug)]
pub(super) struct View {
    pub(super) base: Base,
    pub(super) offset: usize,
    pub(super) axes: Vec<Axis>,
}

/// Evenly spaced positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) start: usize,
    pub(crate) stride: usize,
    pub(crate) len: usize,
}

impl Run {
    /// How many of its positions lie within `room` of its first.
    pub(crate) fn count_within(self, room: usize) -> usize {
        if self.stride == 0 {
            self.len
        } else {
            room.div_ceil(self.stride).min(self.len)
        }
    }

    pub(crate) fn skip(&mut self, count: usize) {
        self.start += count * self.stride;
        self.len -= count;
    }
}

pub(super) fn row_major(shape: &[usize]) -> Vec<Axis> {
    let mut axes: Vec<_> = shape.iter().map(|&len| Axis { len, stride: 1 }).collect();
    for index in (1..axes.len()).rev() {
        axes[index - 1].stride = axes[index].stride.saturating_mul(axes[index].len);
    }
    axes
}

impl View {
    pub(super) fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    /// How many views lie between this one and a variable.
    pub(super) fn depth(&self) -> usize {
        match &self.base {
            Base::Variable(_) => 0,
            Base::Joined(joined) => joined.depth,
        }
    }

    /// The same elements in the same order, with as few axes as can be.
    pub(super) fn merged(&self) -> Self {
        let mut axes: Vec<Axis> = Vec::with_capacity(self.axes.len());
        for &axis in self.axes.iter().filter(|axis| axis.len != 1) {
            match axes.last_mut() {
                Some(outer) if outer.stride == axis.stride * axis.len => {
                    *outer = Axis {
                        len: outer.len * axis.len,
                        stride: axis.stride,
                    };
                }
                _ => axes.push(axis),
            }
        }
        Self {
            base: self.base.clone(),
            offset: self.offset,
            axes,
        }
    }

    /// Joins parts, each given with the elements that it adds to a row, and gives the whole a shape.
    pub(super) fn join(parts: impl Iterator<Item = (usize, Self)>, shape: &[usize]) -> Self {
        let mut joined = Joined {
            parts: Vec::new(),
            row: 0,
            depth: 1,
        };
        for (width, part) in parts.filter(|(_, part)| part.len() != 0) {
            joined.depth = joined.depth.max(part.depth() + 1);
            joined.parts.push((joined.row, part.merged()));
            joined.row += width;
        }
        Self {
            base: Base::Joined(Arc::new(joined)),
            offset: 0,
            axes: row_major(shape),
        }
    }

    /// Keeps plain strides if every new axis lies within an old one.
    pub(super) fn reshape(&self, shape: &[usize]) -> Self {
        let (mut merged, mut axes) = (self.merged(), row_major(shape));
        for axis in axes
            .iter_mut()
            .rev()
            .filter(|axis| axis.len > 1 && self.len() != 0)
        {
            match merged.axes.pop() {
                Some(old) if old.len.is_multiple_of(axis.len) => {
                    axis.stride = old.stride;
                    if old.len > axis.len {
                        merged.axes.push(Axis {
                            len: old.len / axis.len,
                            stride: old.stride * axis.len,
                        });
                    }
                }
                _ => return Self::join([(self.len(), self.clone())].into_iter(), shape),
            }
        }
        Self { axes, ..merged }
    }

    /// The longest start of a run of row-major positions that is also a run in the base.
    fn lead(&self, run: Run) -> Run {
        let mut lead = Run {
            start: self.offset,
            stride: 0,
            len: if run.stride == 0 { run.len } else { 1 },
        };
        let (mut rest, mut step) = (run.start, run.stride);
        for axis in self.axes.iter().rev() {
            let coordinate = rest % axis.len;
            rest /= axis.len;
            lead.start += coordinate * axis.stride;
            if step != 0 && step < axis.len {
                lead.stride = step * axis.stride;
                lead.len = (axis.len - coordinate).div_ceil(step).min(run.len);
            }
            step = if step.is_multiple_of(axis.len) {
                step / axis.len
            } else {
                0
            };
        }
        lead
    }

    /// Follows a run of row-major positions down to runs in variables, in order.
    pub(super) fn visit(&self, mut run: Run, found: &mut Visitor) -> Result<()> {
        while run.len != 0 {
            let lead = self.lead(run);
            match &self.base {
                Base::Variable(variable) => found(*variable, lead)?,
                Base::Joined(joined) => joined.visit(lead, found)?,
            }
            run.skip(lead.len);
        }
        Ok(())
    }
}

impl Joined {
    fn visit(&self, mut run: Run, found: &mut Visitor) -> Result<()> {
        while run.len != 0 {
            let (row, column) = (run.start / self.row, run.start % self.row);
            let index = self.parts.partition_point(|part| part.0 <= column) - 1;
            let (first, part) = &self.parts[index];
            let end = self.parts.get(index + 1).map_or(self.row, |next| next.0);
            let start = row * (end - first) + column - first;
            let piece = if run.stride.is_multiple_of(self.row) {
                Run {
                    start,
                    stride: run.stride / self.row * (end - first),
                    len: run.len,
                }
            } else {
                Run {
                    start,
                    stride: run.stride,
                    len: run.count_within(end - column),
                }
            };
            part.visit(piece, found)?;
            run.skip(piece.len);
        }
        Ok(())
    }
}
