//! Histograms. Each tile counts the data that it holds, and a reduction adds up the counts.

mod exact;
mod plan;
mod room;
mod search;

use super::{Reduction, add_in_place, cast, mul_in_place, reduce, scalar, zero};
use crate::{Error, Graph, Program, Result, Scalar, Tensor, f16};
pub(crate) use exact::histogram_in_form;
pub use exact::{
    NumberForm, NumberHistogram, NumberHistogramOptions, changed_bins, histogram_numbers,
};
pub use ipu_data::Number;
use ipu_kernels::{Histogram, HistogramKind};
use plan::Planner;
pub(crate) use room::Room;

/// A float holds every integer up to this one.
const EXACT_IN_FLOAT: usize = 1 << 24;
const COUNT: &str = "histogram/count";
const SUM: &str = "histogram/sum";

/// How the counts of the tiles, which are always exact, are added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HistogramArithmetic {
    /// In float for up to 2²⁴ elements, and in integers beyond. A new result is u32.
    #[default]
    Exact,
    /// In float, so that a bin above 2²⁴ may be rounded. The result is u32.
    FloatToUnsigned,
    /// In float, and the result is float too.
    Float,
}

/// How to count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct HistogramOptions {
    /// Whether to count the absolute values of the input. The levels stay as they are.
    pub absolute: bool,
    /// How to add up the counts of the tiles.
    pub arithmetic: HistogramArithmetic,
}

/// Counts the elements of `input`, any view of floats or halves, in the L + 1 bins that L ascending
/// `levels` of that type mark off. The result is a new, mapped vector.
///
/// Bin `i` holds `levels[i - 1] <= x < levels[i]`, so an edge belongs to the bin above it. NaNs go
/// to the last bin. Levels that are constants are checked; others that are out of order, or NaN,
/// give meaningless counts.
///
/// ```
/// use ipu_host::ops::{self, HistogramOptions};
/// use ipu_host::{Device, DeviceOptions, Graph, Program, Target};
///
/// let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
/// let data = graph.add_constant("data", &[6], &[-3.0_f32, 0.0, 0.5, 9.0, 10.0, f32::NAN])?;
/// let levels = graph.add_constant("levels", &[2], &[0.0_f32, 10.0])?;
/// graph.map_linearly(&data)?;
/// graph.map_linearly(&levels)?;
/// let options = HistogramOptions::default();
/// let counts = ops::histogram(&mut graph, &mut program, &data, &levels, &options)?;
/// graph.expose(&counts)?;
///
/// let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
/// device.run(0)?;
/// assert_eq!(device.read::<u32>(&counts)?, [1, 3, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn histogram(
    graph: &mut Graph,
    program: &mut Program,
    input: &Tensor,
    levels: &Tensor,
    options: &HistogramOptions,
) -> Result<Tensor> {
    let job = Job::new("histogram", graph, input, levels, options)?;
    let out_type = match options.arithmetic {
        HistogramArithmetic::Float => Scalar::F32,
        _ => Scalar::U32,
    };
    job.run(graph, program, out_type, |_, _, _| Ok(()))
}

/// Like [`histogram`], but writes `output`: any mapped vector of L + 1 elements, of the type of the
/// result. With [`HistogramArithmetic::Exact`] it may also be float, and is then rounded once.
pub fn histogram_into(
    graph: &mut Graph,
    program: &mut Program,
    input: &Tensor,
    levels: &Tensor,
    options: &HistogramOptions,
    output: &Tensor,
) -> Result<()> {
    let job = Job::new("histogram_into", graph, input, levels, options)?;
    job.check_output(graph, output)?;
    let write = |_: &mut Graph, sum: &mut Program, counts: &Tensor| sum.copy(counts, output);
    job.run(graph, program, output.scalar(), write).map(drop)
}

/// Like [`histogram_into`], but adds the counts to `output`, in its own type.
pub fn histogram_update(
    graph: &mut Graph,
    program: &mut Program,
    input: &Tensor,
    levels: &Tensor,
    options: &HistogramOptions,
    output: &Tensor,
) -> Result<()> {
    let job = Job::new("histogram_update", graph, input, levels, options)?;
    job.check_output(graph, output)?;
    let add = |graph: &mut Graph, sum: &mut Program, counts: &Tensor| {
        add_in_place(graph, sum, output, counts)
    };
    job.run(graph, program, output.scalar(), add).map(drop)
}

/// A histogram whose arguments have been checked.
struct Job<'a> {
    name: &'static str,
    kernels: Histogram,
    arithmetic: HistogramArithmetic,
    /// The input's elements in the order of their storage, without the repeats of a broadcast.
    elements: Tensor,
    /// How often the input repeats each.
    repeats: usize,
    levels: &'a Tensor,
}

impl<'a> Job<'a> {
    fn new(
        name: &'static str,
        graph: &Graph,
        input: &Tensor,
        levels: &'a Tensor,
        options: &HistogramOptions,
    ) -> Result<Self> {
        let refuse = |problem| Error::argument(name, problem);
        let kernels = Histogram::new(
            graph.target(),
            input.scalar(),
            options.absolute,
            levels.len(),
        )
        .ok_or_else(|| refuse(format!("the input must be float or half, not {input:?}")))?;
        if levels.scalar() != input.scalar() || levels.rank() != 1 {
            let wanted = input.scalar();
            return Err(refuse(format!(
                "the levels must be a vector of {wanted}, the type of the input, not {levels:?}"
            )));
        }
        check_levels(name, graph, levels)?;
        let distinct = input.unbroadcast();
        Ok(Self {
            name,
            kernels,
            arithmetic: options.arithmetic,
            elements: distinct.dim_shuffle(&distinct.storage_order())?.flatten(),
            repeats: input.len() / distinct.len().max(1),
            levels,
        })
    }

    fn bins(&self) -> usize {
        self.levels.len() + 1
    }

    fn check_output(&self, graph: &Graph, output: &Tensor) -> Result<()> {
        let (types, spelling): (&[_], _) = match self.arithmetic {
            HistogramArithmetic::Exact => (&[Scalar::U32, Scalar::F32], "unsigned or float"),
            HistogramArithmetic::FloatToUnsigned => (&[Scalar::U32], "unsigned"),
            HistogramArithmetic::Float => (&[Scalar::F32], "float"),
        };
        let problem = if !types.contains(&output.scalar()) {
            let arithmetic = self.arithmetic;
            format!(
                "with `{arithmetic:?}` arithmetic the output must be {spelling}, not {output:?}"
            )
        } else if output.shape() != [self.bins()] {
            let bins = self.bins();
            format!("the output must have shape [{bins}], one more than the levels, not {output:?}")
        } else if output.unbroadcast().len() != output.len() {
            format!("{output:?} is a broadcast, which cannot be written")
        } else {
            return graph.tile_mapping(output).map(drop);
        };
        Err(Error::argument(self.name, problem))
    }

    /// Adds both phases, the second of which ends with `deliver`, and returns the counts.
    fn run(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        out_type: Scalar,
        deliver: impl FnOnce(&mut Graph, &mut Program, &Tensor) -> Result<()>,
    ) -> Result<Tensor> {
        let (mut count, mut sum) = (Program::new(), Program::new());
        let rows = self.count(graph, &mut count)?;
        let counts = self.sum(graph, &mut sum, rows, out_type)?;
        deliver(graph, &mut sum, &counts)?;
        program.phase(COUNT, count);
        program.phase(SUM, sum);
        Ok(counts)
    }

    /// A float matrix with a row of counts from each vertex, on its tile.
    fn count(&self, graph: &mut Graph, program: &mut Program) -> Result<Tensor> {
        let room = Room {
            target: graph.target(),
            tiles: graph.tiles(),
            size: self.elements.scalar().size() as usize,
        };
        let mut tasks = Vec::new();
        for (tile, regions) in graph.regions(&self.elements)? {
            let ranges = regions.iter().flat_map(|region| &region.ranges);
            let held = ranges.map(|range| range.len()).sum();
            let planner = Planner {
                target: room.target,
                kernels: self.kernels,
                input: &self.elements,
                scratch: room.scratch_words(held, self.levels.len()),
            };
            tasks.extend(
                planner
                    .tasks(&regions)?
                    .into_iter()
                    .map(|task| (tile, task)),
            );
        }
        let passes = tasks
            .iter()
            .map(|(_, task)| task.pass + 1)
            .fold(0, usize::max);
        let sets: Vec<_> = (0..passes).map(|_| graph.add_compute_set(COUNT)).collect();
        let rows =
            graph.add_variable("histogram/rows", Scalar::F32, &[tasks.len(), self.bins()])?;
        for (index, (tile, task)) in tasks.into_iter().enumerate() {
            let (row, class) = (rows.index(index)?, self.kernels.class(task.kind));
            graph.set_tile(&row, tile)?;
            let vertex = match self.kernels.scratch(task.kind) {
                Some(len) => {
                    let scratch = graph.add_variable("histogram/scratch", Scalar::F32, &[len])?;
                    graph.set_tile(&scratch, tile)?;
                    let vertex = graph.add_vertex(sets[task.pass], &class, tile)?;
                    let vertex = vertex.connect("data", &task.data[0])?;
                    match task.kind {
                        HistogramKind::BySearch { rows } => vertex
                            .connect("rows", &scratch)?
                            .set_count("rowCount", rows)?,
                        _ => vertex.connect("below", &scratch)?,
                    }
                }
                None => graph
                    .add_vertex(sets[task.pass], &class, tile)?
                    .connect_rows("data", task.data)?,
            };
            vertex
                .connect("levels", self.levels)?
                .connect("counts", &row)?;
        }
        sets.into_iter().for_each(|set| program.execute(set));
        Ok(rows)
    }

    /// The sum of the rows, for each repeat of the input.
    fn sum(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        mut rows: Tensor,
        out_type: Scalar,
    ) -> Result<Tensor> {
        if rows.is_empty() {
            let zeros = graph.add_variable("histogram/counts", out_type, &[self.bins()])?;
            graph.map_linearly(&zeros)?;
            return zero(graph, program, &zeros).map(|()| zeros);
        }
        let total = self.elements.len() * self.repeats;
        if self.arithmetic == HistogramArithmetic::Exact && total > EXACT_IN_FLOAT {
            rows = cast(graph, program, &rows, Scalar::U32)?;
        }
        let mut counts = match rows.shape()[0] {
            1 => rows.index(0)?,
            _ => reduce(graph, program, &rows, &[0], Reduction::Sum, rows.scalar())?,
        };
        if self.repeats > 1 {
            // Integers are exact, whatever the number of repeats.
            counts = convert(graph, program, counts, Scalar::U32)?;
            let repeats = scalar(graph, self.repeats as u32)?;
            mul_in_place(graph, program, &counts, &repeats)?;
        }
        convert(graph, program, counts, out_type)
    }
}

/// A cast, if one is needed.
fn convert(graph: &mut Graph, program: &mut Program, counts: Tensor, to: Scalar) -> Result<Tensor> {
    if counts.scalar() == to {
        Ok(counts)
    } else {
        cast(graph, program, &counts, to)
    }
}

/// Refuses more levels than a tile can hold, and constant ones that are not in order.
fn check_levels(name: &'static str, graph: &Graph, levels: &Tensor) -> Result<()> {
    if levels.len() * levels.scalar().size() as usize > graph.target().memory_bytes() as usize {
        let problem =
            format!("each tile needs all the levels, and {levels:?} is larger than a tile");
        return Err(Error::argument(name, problem));
    }
    let values = match levels.scalar() {
        Scalar::F16 => (graph.constant_values::<f16>(levels)?)
            .map(|halves| halves.into_iter().map(f32::from).collect()),
        _ => graph.constant_values::<f32>(levels)?,
    };
    check_order(name, &values.unwrap_or_default(), |level| level.is_nan())
}

fn check_order<T: Copy + PartialOrd + std::fmt::Display>(
    name: &'static str,
    values: &[T],
    is_nan: impl Fn(&T) -> bool,
) -> Result<()> {
    let problem = if let Some(at) = values.iter().position(is_nan) {
        format!("level {at} is NaN")
    } else if let Some(at) = values.windows(2).position(|pair| pair[0] > pair[1]) {
        let (before, level) = (values[at], values[at + 1]);
        format!(
            "the levels must ascend, but level {} is {level}, after {before}",
            at + 1
        )
    } else {
        return Ok(());
    };
    Err(Error::argument(name, problem))
}
