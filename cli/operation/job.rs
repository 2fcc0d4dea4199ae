//! Building a graph around an operation, running it, and reading its results.

use std::fmt;
use std::rc::Rc;

use ipu_data::npy;
use ipu_data::{Dtype, Shape};
use ipu_devtools::profile::GraphProfiler;
use ipu_host::{
    Device, DeviceOptions, Element, Error, Graph, Program, Report, Scalar, Target, Tensor,
    TileMemory, f16,
};
use ndarray::{Array2, ArrayView2};

use super::debugging::Debugging;
use super::findings::Found;
use super::progress::Progress;
use crate::failure::Failure;
use crate::values::grouped;

/// The tiles that an operation may use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chip {
    pub(super) target: Target,
    pub(super) tiles: u32,
}

impl Chip {
    pub(super) fn new(target: Target, tiles: Option<u32>) -> Result<Self, Failure> {
        match tiles.unwrap_or(target.tiles()) {
            tiles if (1..=target.tiles()).contains(&tiles) => Ok(Self { target, tiles }),
            tiles => Err(Error::TileCount { tiles, target }.into()),
        }
    }

    /// Refuses a task whose inputs and results alone are too large: so many entries of each type.
    pub(super) fn check_room(self, task: &str, needs: &[(u128, Dtype)]) -> Result<(), Failure> {
        let bytes = |&(entries, dtype): &(u128, Dtype)| {
            entries.saturating_mul(dtype.scalar().size() as u128)
        };
        let needed = needs.iter().map(bytes).fold(0, u128::saturating_add);
        let memory = self.target.memory();
        let room = u128::from(memory.end.0 - memory.start.0) * u128::from(self.tiles);
        if needed <= room {
            return Ok(());
        }
        let (needed, room) = (grouped(needed), grouped(room));
        let more = self.tiles < self.target.tiles();
        Err(Failure::Usage(format!(
            "{task} does not fit: it needs at least {needed} bytes, and the memory of {self} is {room}{}",
            if more { "; raise --tiles" } else { "" }
        )))
    }
}

/// The entries of a matrix, of a square factor and of one with its shape.
pub(super) fn factor_needs(shape: Shape, dtype: Dtype) -> [(u128, Dtype); 3] {
    [
        (shape.entries(), dtype),
        (Shape(shape.0, shape.0).entries(), Dtype::Float),
        (shape.entries(), Dtype::Float),
    ]
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.tiles == 1 { "" } else { "s" };
        write!(f, "{} {} tile{plural}", self.tiles, self.target)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Usage(match error {
            Error::OutOfMemory { .. } => format!("the data does not fit: {error}"),
            // The name of the library's function means nothing to the command's user.
            Error::Argument { problem, .. } => problem,
            _ => error.to_string(),
        })
    }
}

/// Writes one input to a device.
type Upload = Box<dyn FnOnce(&mut Device) -> Result<(), Error>>;

/// A graph that is being built, and the data for it.
pub(super) struct Job {
    pub(super) graph: Graph,
    pub(super) program: Program,
    pub(super) profile: Option<crate::profile::Options>,
    dtype: Dtype,
    options: DeviceOptions,
    debugging: Debugging,
    inputs: Vec<Upload>,
    progress: Rc<Progress>,
}

impl Job {
    pub(super) fn new(
        chip: Chip,
        dtype: Dtype,
        options: DeviceOptions,
        debugging: Debugging,
        progress: Rc<Progress>,
    ) -> Result<Self, Failure> {
        progress.doing("Compiling the graph");
        Ok(Self {
            graph: Graph::new(chip.target, chip.tiles)?,
            program: Program::new(),
            profile: None,
            dtype,
            options,
            debugging,
            inputs: Vec::new(),
            progress,
        })
    }

    /// A variable that is spread over the tiles, and starts with these rounded values.
    pub(super) fn input(&mut self, name: &str, values: ArrayView2<f64>) -> Result<Tensor, Error> {
        let tensor = (self.graph).add_variable(name, self.dtype.scalar(), values.shape())?;
        self.graph.map_linearly(&tensor)?;
        self.feed(&tensor, values).map(|()| tensor)
    }

    /// Has a mapped variable start with these rounded values.
    pub(super) fn feed(&mut self, tensor: &Tensor, values: ArrayView2<f64>) -> Result<(), Error> {
        let values = values.iter().map(|&value| value as f32);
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
    ) -> Result<(), Error> {
        let target = tensor.clone();
        (self.inputs).push(Box::new(move |device| device.write(&target, &elements)));
        self.graph.expose(tensor)
    }

    /// The type of the inputs.
    pub(super) fn scalar(&self) -> Scalar {
        self.dtype.scalar()
    }

    /// Compiles and runs the program, so that `outputs` can be read.
    pub(super) fn run(mut self, outputs: &[&Tensor]) -> Result<Finished, Failure> {
        (outputs.iter()).try_for_each(|output| self.graph.expose(output))?;
        let executable = self.graph.compile(&[self.program])?;
        let mut device = Device::new(&executable, self.options)?;
        (self.inputs.into_iter()).try_for_each(|upload| upload(&mut device))?;
        let bar = self.progress.running();
        let mut profiler = self
            .profile
            .as_ref()
            .map(|_| GraphProfiler::new(&executable));
        let report = self.debugging.run(&mut device, profiler.as_mut(), bar)?;
        self.progress.doing("Checking the results");
        let mut profiled = crate::profile::Profiled::default();
        if let Some((options, profiler)) = self.profile.zip(profiler) {
            let (title, error) = (crate::profile::command(), report.as_ref().err());
            profiled = options.draft(&profiler.finish(&title, error, &ipu_asm::DiskFiles))?;
        }
        let findings = device.findings().iter();
        let report = report.map_err(|error| {
            let earlier = findings.clone().map(|found| format!("\n{found}"));
            let error = self.debugging.explain(&error);
            Failure::Run(format!("{error}{}", String::from_iter(earlier)))
        })?;
        Ok(Finished {
            report,
            findings: findings
                .map(|found| Found::new(found, executable.image()))
                .collect(),
            profiled,
            fullest: executable.fullest_tile().cloned().unwrap_or_default(),
            tiles_used: executable.memory().count(),
            device,
        })
    }
}

/// A device after its run, and what the run cost.
pub(super) struct Finished {
    device: Device,
    pub(super) report: Report,
    pub(super) findings: Vec<Found>,
    pub(super) fullest: TileMemory,
    pub(super) tiles_used: usize,
    /// The profile, if one was asked for.
    pub(super) profiled: crate::profile::Profiled,
}

impl Finished {
    pub(super) fn read<T: Element>(&self, tensor: &Tensor) -> Result<Vec<T>, Error> {
        self.device.read(tensor)
    }

    /// An index that a search has found, where `u32::MAX` stands for none.
    pub(super) fn position(&self, tensor: &Tensor) -> Result<Option<usize>, Error> {
        let found = self
            .read::<u32>(tensor)?
            .into_iter()
            .find(|&index| index != u32::MAX);
        Ok(found.map(|index| index as usize))
    }

    /// A matrix of floats or halves, widened.
    pub(super) fn matrix(&self, tensor: &Tensor) -> Result<Array2<f64>, Error> {
        let values = match tensor.scalar() {
            Scalar::F16 => Vec::from_iter(self.read(tensor)?.into_iter().map(f16::to_f64)),
            _ => Vec::from_iter(self.read::<f32>(tensor)?.into_iter().map(f64::from)),
        };
        let rows = tensor.shape()[0];
        Array2::from_shape_vec((rows, values.len() / rows), values)
            .map_err(|error| Error::argument("read", error.to_string()))
    }

    fn bytes<T: Element, const N: usize>(
        &self,
        tensor: &Tensor,
        convert: impl Fn(T) -> [u8; N],
    ) -> Result<Vec<u8>, Error> {
        Ok(Vec::from_iter(self.read(tensor)?.into_iter().map(convert)).into_flattened())
    }

    /// The `.npy` file of a tensor of floats, halves or unsigned integers.
    pub(super) fn npy(&self, tensor: &Tensor) -> Result<Vec<u8>, Error> {
        let data = match tensor.scalar() {
            Scalar::F16 => self.bytes(tensor, f16::to_le_bytes)?,
            Scalar::F32 => self.bytes(tensor, f32::to_le_bytes)?,
            _ => self.bytes(tensor, u32::to_le_bytes)?,
        };
        npy::write(tensor.scalar(), &tensor.shape(), &data)
            .ok_or_else(|| Error::argument("write", format!("NumPy has no type for {tensor:?}")))
    }
}
