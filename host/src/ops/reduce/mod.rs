//! Reductions over any axes of any view. Each tile reduces what it holds, and a tree of stages
//! combines the partials.

mod kernel;
mod local;
mod operation;
mod tree;

use crate::{Error, Graph, Program, Result, Scalar, Tensor};
use local::Extent;
pub use operation::Reduction;
use operation::partial_type;

/// Reduces `input` over `axes`, which vanish from the shape. The result is a new, mapped variable.
///
/// Float and half may be paired in any way, and are reduced in float. `int` and `unsigned` keep
/// their type, and wrap. Over an empty axis the result is the [`Reduction`]'s identity.
///
/// ```
/// use ipu_host::ops::{self, Reduction};
/// use ipu_host::{Device, DeviceOptions, Graph, Program, Scalar, Target};
///
/// let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
/// let matrix = graph.add_constant("matrix", &[2, 3], &[1, 2, 3, 40, 50, 60])?;
/// graph.map_linearly(&matrix)?;
/// let sums = ops::reduce(&mut graph, &mut program, &matrix, &[0], Reduction::Sum, Scalar::I32)?;
/// graph.expose(&sums)?;
///
/// let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
/// device.run(0)?;
/// assert_eq!(device.read::<i32>(&sums)?, [41, 52, 63]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn reduce(
    graph: &mut Graph,
    program: &mut Program,
    input: &Tensor,
    axes: &[usize],
    operation: Reduction,
    out_type: Scalar,
) -> Result<Tensor> {
    let job = Job::new("reduce", input, axes, operation, out_type)?;
    if input.is_empty() {
        let output = graph.add_variable("reduce/result", out_type, &job.shape)?;
        graph.map_linearly(&output)?;
        operation.fill_with_identity(graph, program, &output)?;
        return Ok(output);
    }
    let mut result = job.run(graph, program, None, None)?;
    if out_type == Scalar::F16 {
        let halves = graph.add_variable_like("reduce/result", out_type, &result)?;
        kernel::narrow(graph, program, &result, &halves)?;
        result = halves;
    }
    let stored: Vec<_> = job.order.iter().map(|&axis| job.shape[axis]).collect();
    let mut inverse: Vec<_> = (0..job.order.len()).collect();
    inverse.sort_by_key(|&place| job.order[place]);
    result.reshape(&stored)?.dim_shuffle(&inverse)
}

/// Like [`reduce`], but writes `output`: any mapped view of the result's shape, apart from `input`.
pub fn reduce_into(
    graph: &mut Graph,
    program: &mut Program,
    input: &Tensor,
    axes: &[usize],
    operation: Reduction,
    output: &Tensor,
) -> Result<()> {
    let job = Job::new("reduce_into", input, axes, operation, output.scalar())?;
    let flat = job.flatten_output(output)?;
    if input.is_empty() {
        return operation.fill_with_identity(graph, program, output);
    }
    job.write(graph, program, None, &flat)
}

/// Like [`reduce_into`], but adds a sum to `output`, or keeps the greater of the old and the new
/// maximum, or the lesser minimum. The old value is not squared, nor is its sign dropped.
pub fn reduce_update(
    graph: &mut Graph,
    program: &mut Program,
    input: &Tensor,
    axes: &[usize],
    operation: Reduction,
    output: &Tensor,
) -> Result<()> {
    let job = Job::new("reduce_update", input, axes, operation, output.scalar())?;
    let flat = job.flatten_output(output)?;
    let Some(&(tile, _)) = graph.tile_mapping(&flat)?.first() else {
        return Ok(());
    };
    if input.is_empty() {
        // The identity of `MaxAbs` still replaces a negative value.
        let identity = operation.identity(graph, input.scalar(), tile)?;
        let identities = identity.broadcast(&flat.shape())?;
        return reduce_update(graph, program, &identities, &[], operation, &flat);
    }
    job.write(graph, program, Some(&flat), &flat)
}

/// A reduction whose arguments have been checked.
struct Job {
    name: &'static str,
    operation: Reduction,
    /// The input's elements, in the order of their storage.
    elements: Tensor,
    /// One for each group of neighbouring reduced axes, from the innermost.
    passes: Vec<Extent>,
    /// The shape of the result, and the order of its axes in which the last pass produces it.
    shape: Vec<usize>,
    order: Vec<usize>,
}

impl Job {
    fn new(
        name: &'static str,
        input: &Tensor,
        axes: &[usize],
        operation: Reduction,
        out_type: Scalar,
    ) -> Result<Self> {
        operation.check_types(name, input.scalar(), out_type)?;
        for (place, axis) in axes.iter().enumerate() {
            if *axis >= input.rank() {
                let problem = format!("{input:?} has no axis {axis}");
                return Err(Error::argument(name, problem));
            }
            if axes[..place].contains(axis) {
                return Err(Error::argument(name, format!("axis {axis} is given twice")));
            }
        }
        let (lens, stored) = (input.shape(), input.storage_order());
        let kept: Vec<_> = (0..lens.len()).filter(|a| !axes.contains(a)).collect();
        let place = |axis| kept.iter().position(|kept| kept == axis);
        Ok(Self {
            name,
            operation,
            elements: input.dim_shuffle(&stored)?.flatten(),
            passes: passes(stored.iter().map(|axis| (lens[*axis], axes.contains(axis)))),
            shape: kept.iter().map(|&axis| lens[axis]).collect(),
            order: stored.iter().filter_map(place).collect(),
        })
    }

    fn flatten_output(&self, output: &Tensor) -> Result<Tensor> {
        if output.shape() != self.shape {
            let problem = format!(
                "the result has shape {:?}, but the output is {output:?}",
                self.shape
            );
            return Err(Error::argument(self.name, problem));
        }
        Ok(output.dim_shuffle(&self.order)?.flatten())
    }

    fn write(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        old: Option<&Tensor>,
        output: &Tensor,
    ) -> Result<()> {
        if output.scalar() == partial_type(output.scalar()) {
            return self.run(graph, program, old, Some(output)).map(drop);
        }
        let floats = self.run(graph, program, old, None)?;
        kernel::narrow(graph, program, &floats, output)
    }

    /// The flat result, combined with `old`, in the type of the partials: `output` or a new variable.
    fn run(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        old: Option<&Tensor>,
        output: Option<&Tensor>,
    ) -> Result<Tensor> {
        let (mut elements, mut operation) = (self.elements.clone(), self.operation);
        for (pass, &extent) in (1..).zip(&self.passes) {
            let last = pass == self.passes.len();
            let (old, output) = (old.filter(|_| last), output.filter(|_| last));
            let parts = local::Parts::find(graph, &elements, extent, operation, old)?;
            operation = operation.of_partials();
            elements = if parts.are_complete() {
                parts.finish(graph, program, output)?
            } else {
                let tiles = parts.tiles();
                let partials = parts.reduce(graph, program)?;
                let table = tree::table(graph, partials, extent.results(), operation)?;
                tree::combine(graph, program, table, &tiles, operation, output)?
            };
        }
        Ok(elements)
    }
}

/// The passes over axes that are given by their lengths and whether they are reduced.
fn passes(axes: impl Iterator<Item = (usize, bool)>) -> Vec<Extent> {
    let axes: Vec<_> = axes.filter(|axis| axis.0 > 1).collect();
    let product = |axes: &[(usize, bool)]| axes.iter().map(|axis| axis.0).product::<usize>();
    let (mut passes, mut batches, mut width) = (Vec::new(), product(&axes), 1);
    for group in axes.chunk_by(|a, b| a.1 == b.1).rev() {
        let len = product(group);
        batches /= len;
        if group[0].1 {
            passes.push(Extent::new(batches, len, width));
        } else {
            width *= len;
        }
    }
    if passes.is_empty() {
        passes.push(Extent::new(1, 1, width));
    }
    passes
}
