//! Building a graph around an operation, running it, and reading its results.

use super::{Dtype, Job};
use crate::{Device, Element, Error, Graph, Program, Report, Result, Scalar, Tensor, f16};
use ndarray::Array2;

/// Writes one input to a device.
type Upload = Box<dyn FnOnce(&mut Device) -> Result<()>>;

/// A graph that is being built, and the data for it.
pub(super) struct Draft {
    pub(super) graph: Graph,
    pub(super) program: Program,
    pub(super) dtype: Dtype,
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
            inputs: Vec::new(),
        })
    }

    /// Compiles and runs the program, so that `outputs` can be read.
    pub(super) fn run(&mut self, mut draft: Draft, outputs: &[&Tensor]) -> super::Result<Run> {
        (outputs.iter()).try_for_each(|output| draft.graph.expose(output))?;
        let executable = draft.graph.compile(&[draft.program])?;
        let mut device = Device::new(&executable, self.device.clone())?;
        (draft.inputs.into_iter()).try_for_each(|upload| upload(&mut device))?;
        let report = match &mut self.hook {
            Some(hook) => hook.run(&mut device)?,
            None => device.run(0)?,
        };
        Ok(Run { device, report })
    }
}

/// A device after its run, and what the run cost.
pub(super) struct Run {
    pub(super) device: Device,
    pub(super) report: Report,
}

impl Run {
    /// A matrix of floats or halves, widened.
    pub(super) fn matrix(&self, tensor: &Tensor) -> Result<Array2<f64>> {
        let device = &self.device;
        let values = match tensor.scalar() {
            Scalar::F16 => Vec::from_iter(device.read(tensor)?.into_iter().map(f16::to_f64)),
            _ => Vec::from_iter(device.read::<f32>(tensor)?.into_iter().map(f64::from)),
        };
        let rows = tensor.shape()[0];
        Array2::from_shape_vec((rows, values.len() / rows), values)
            .map_err(|error| Error::argument("read", error.to_string()))
    }

    pub(super) fn indices(&self, tensor: &Tensor) -> Result<Vec<usize>> {
        let words = self.device.read::<u32>(tensor)?;
        Ok(words.into_iter().map(|word| word as usize).collect())
    }
}

/// A matrix, or as a vector its one row or column.
pub(super) fn shaped(matrix: Array2<f64>, is_vector: bool) -> ndarray::ArrayD<f64> {
    match is_vector {
        true => ndarray::Array1::from_iter(matrix).into_dyn(),
        false => matrix.into_dyn(),
    }
}
