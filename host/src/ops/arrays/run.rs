//! Building a graph around an operation, running it, and reading its results.

use super::{Dtype, Job};
use crate::{
    Device, Element, Error, Graph, GraphFinding, Program, Report, Result, Scalar, Tensor,
    TileMemory, f16,
};
use ndarray::Array2;

/// Writes one input to a device.
type Upload = Box<dyn FnOnce(&mut Device) -> Result<()>>;

/// A graph that is being built, and the data for it.
pub(super) struct Draft {
    pub(super) graph: Graph,
    pub(super) program: Program,
    pub(super) dtype: Dtype,
    /// The useful operations, and the type in which they are done.
    pub(super) flops: (f64, Dtype),
    inputs: Vec<Upload>,
}

impl Draft {
    /// Has a mapped variable start with these rounded values.
    pub(super) fn feed<'v>(
        &mut self,
        tensor: &Tensor,
        values: impl IntoIterator<Item = &'v f64>,
    ) -> Result<()> {
        let values = values.into_iter().map(|&value| value as f32);
        match self.dtype {
            Dtype::Float => self.upload(tensor, values.collect()),
            Dtype::Half => self.upload(tensor, values.map(f16::from_f32).collect()),
        }
    }

    /// Has a mapped variable start with these elements.
    pub(super) fn upload<T: Element + 'static>(
        &mut self,
        tensor: &Tensor,
        elements: Vec<T>,
    ) -> Result<()> {
        let target = tensor.clone();
        (self.inputs).push(Box::new(move |device| device.write(&target, &elements)));
        self.graph.expose(tensor)
    }
}

impl Job<'_> {
    pub(super) fn draft(&mut self) -> super::Result<Draft> {
        self.hook.as_mut().map_or(Ok(()), |hook| hook.building())?;
        Ok(Draft {
            graph: Graph::new(self.target, self.tiles)?,
            program: Program::new(),
            dtype: self.dtype,
            flops: (0.0, self.dtype),
            inputs: Vec::new(),
        })
    }

    /// Compiles and runs the program, and has `read` take its `outputs`.
    ///
    /// Freeing a graph or a device takes long, so another thread does it.
    pub(super) fn run<T>(
        &mut self,
        mut draft: Draft,
        outputs: &[&Tensor],
        read: impl FnOnce(&Device) -> Result<T>,
    ) -> super::Result<(Run, T)> {
        (outputs.iter()).try_for_each(|output| draft.graph.expose(output))?;
        let executable = draft.graph.compile(&[draft.program])?;
        rayon::spawn(move || drop(draft.graph));
        let mut device = Device::new(&executable, self.device.clone())?;
        (draft.inputs.into_iter()).try_for_each(|upload| upload(&mut device))?;
        let report = match &mut self.hook {
            Some(hook) => hook.run(&mut device)?,
            None => device.run(0)?,
        };
        let (flops, dtype) = draft.flops;
        let peak = self.target.peak_flops(dtype.scalar().size()) * self.tiles;
        let run = Run {
            flops: flops.round() as u64,
            peak_share: flops / f64::from(peak) / report.total.cycles().0.max(1) as f64,
            report,
            findings: device.findings().to_vec(),
            memory: executable.fullest_tile().cloned().unwrap_or_default(),
            tiles_used: executable.memory().count(),
        };
        let results = read(&device)?;
        rayon::spawn(move || drop((device, executable)));
        Ok((run, results))
    }
}

/// What a run cost, and what the checkers found.
pub(super) struct Run {
    pub(super) report: Report,
    pub(super) flops: u64,
    pub(super) peak_share: f64,
    pub(super) findings: Vec<GraphFinding>,
    /// That of the fullest tile.
    pub(super) memory: TileMemory,
    pub(super) tiles_used: usize,
}

/// A matrix of floats or halves, widened.
pub(super) fn matrix(device: &Device, tensor: &Tensor) -> Result<Array2<f64>> {
    let values = match tensor.scalar() {
        Scalar::F16 => device.read_as(tensor, f16::to_f64)?,
        _ => device.read_as::<f32, _>(tensor, f64::from)?,
    };
    let rows = tensor.shape()[0];
    Array2::from_shape_vec((rows, values.len() / rows), values)
        .map_err(|error| Error::argument("read", error.to_string()))
}

/// Two such matrices.
pub(super) fn matrices(
    device: &Device,
    [a, b]: [&Tensor; 2],
) -> Result<(Array2<f64>, Array2<f64>)> {
    let (a, b) = rayon::join(|| matrix(device, a), || matrix(device, b));
    Ok((a?, b?))
}

pub(super) fn indices(device: &Device, tensor: &Tensor) -> Result<Vec<usize>> {
    device.read_as(tensor, |word: u32| word as usize)
}

/// A matrix, or as a vector its one row or column.
pub(super) fn shaped(matrix: Array2<f64>, is_vector: bool) -> ndarray::ArrayD<f64> {
    match is_vector {
        true => ndarray::Array1::from_iter(matrix).into_dyn(),
        false => matrix.into_dyn(),
    }
}
