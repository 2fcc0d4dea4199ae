//! An emulated chip with a compiled graph on it.

mod check;
mod compute;
mod control;
mod diagnose;
mod load;
mod monitor;
mod placed;
mod report;
mod run;
mod stage;
mod tiles;

use crate::compile::TileImage;
use crate::compile::storage::{Segment, check_writable};
use crate::element::{self, Element};
use crate::{Error, Executable, Result, Tensor};
pub use check::{GraphFinding, StageChecker};
use ipu_data::Array;
use ipu_emulator::{Chip, Engine, Interrupt, Printed, Tile};
use ipu_isa::{Cycles, FpControl};
pub use monitor::{Monitor, Superstep, SuperstepKind, TileWork, Traffic};
pub use placed::{ListedVertex, PlacedField, PlacedVertex};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
pub use report::{Cost, Progress, Report, RunError, VertexFault, named_costs};
pub use stage::TileStage;
use std::sync::Arc;
use tiles::{Checkers, Tiles, allocated, allocated_mut};

/// How a device is set up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// How tiles are emulated.
    pub engine: Engine,
    /// The host threads to use, or `None` for rayon's shared pool. Results do not depend on it.
    pub threads: Option<usize>,
    /// Whether tensors, stacks, registers and accumulators start as NaNs and not as zeros, so that
    /// a use of something unwritten shows.
    pub poison: bool,
    /// Whether the checkers watch every vertex. See [`Device::findings`].
    pub check: bool,
    /// The floating-point modes that workers start with. All are off by default.
    pub floating_point: FpControl,
    /// Seeds the random number generator of every worker differently.
    pub seed: u32,
    /// The most cycles of one run. The default is 10^9.
    pub max_cycles: Cycles,
    /// Whether what vertices [print](Device::printed) also goes to standard error, after each compute
    /// set. It does by default.
    pub echo: bool,
    /// What can end a run from outside, with [`RunError::Interrupted`].
    pub interrupt: Option<Interrupt>,
}

impl Default for DeviceOptions {
    fn default() -> Self {
        Self {
            engine: Engine::default(),
            threads: None,
            poison: false,
            check: false,
            floating_point: FpControl::empty(),
            seed: 0,
            max_cycles: Cycles(1_000_000_000),
            echo: true,
            interrupt: None,
        }
    }
}

/// An emulated chip, loaded with an [`Executable`]. A clone is a checkpoint.
pub struct Device {
    executable: Executable,
    options: DeviceOptions,
    pool: Option<Arc<ThreadPool>>,
    tiles: Tiles,
    stopped: bool,
    ledger: check::Ledger,
    printed: Printed,
}

impl Clone for Device {
    fn clone(&self) -> Self {
        Self {
            executable: self.executable.clone(),
            options: self.options.clone(),
            pool: self.pool.clone(),
            tiles: in_pool(self.pool.as_deref(), || self.tiles.clone()),
            ledger: self.ledger.clone(),
            printed: self.printed.clone(),
            ..*self
        }
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Device")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

fn in_pool<T: Send>(pool: Option<&ThreadPool>, work: impl FnOnce() -> T + Send) -> T {
    match pool {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

impl Device {
    /// Loads code, vertex state and constants into the tiles that are in use.
    pub fn new(executable: &Executable, options: DeviceOptions) -> Result<Self> {
        let most = executable.0.tiles.len();
        let pool = options.threads.map(|threads| {
            ThreadPoolBuilder::new()
                .num_threads(threads.clamp(1, most))
                .build()
        });
        let pool = pool
            .transpose()
            .map_err(|error| Error::argument("Device::new", error.to_string()))?;
        let compiled = &*executable.0;
        // Mapping a tile's memory would hold up the page faults of other threads, so that comes first.
        let mut chip = Chip::new(compiled.target);
        for image in compiled.tiles.iter().flatten() {
            let (site, tile) = (
                image.memory.tile.site(compiled.target),
                Tile::new(compiled.target),
            );
            (chip.insert(site, tile)).expect("each tile of a graph has a site of its own");
        }
        let mut tiles = Tiles {
            chip,
            checkers: Checkers(Vec::new()),
        };
        let images = tiles.by_site(
            compiled
                .tiles
                .iter()
                .flatten()
                .map(|it| (it.memory.tile, it)),
        );
        in_pool(pool.as_ref(), || {
            tiles.for_each(&images, |tile, _, image| {
                load::tile(tile, compiled, image, &options)
            });
            if options.check {
                let load = |image: &&TileImage| Box::new(check::load(compiled, image)).into();
                tiles.checkers.0 = images.par_iter().map(|own| own.first().map(load)).collect();
            }
        });
        load::constants(compiled, &mut tiles);
        Ok(Self {
            executable: executable.clone(),
            options,
            pool: pool.map(Arc::new),
            tiles,
            stopped: false,
            ledger: check::Ledger::default(),
            printed: Printed::default(),
        })
    }

    /// What it was loaded with.
    pub fn executable(&self) -> &Executable {
        &self.executable
    }

    /// A copy of the chip, with every tile at the start of a program. It runs without the device, to
    /// the same results and cycles, and any [`Driver`](ipu_emulator::Driver) can watch it.
    pub fn chip(&self, program: usize) -> Result<Chip, RunError> {
        self.check_runnable(program)?;
        let (mut chip, compiled) = (self.tiles.chip.clone(), &*self.executable.0);
        let start = load::next_start(&chip);
        chip.restart(|_, tile| {
            load::start(compiled, tile, program, start);
            tile.set_pause_address(None);
        });
        Ok(chip)
    }

    fn check_runnable(&self, program: usize) -> Result<(), RunError> {
        if program >= self.executable.0.plan.programs.len() {
            Err(RunError::NoSuchProgram(program))
        } else if self.stopped {
            Err(RunError::Stopped)
        } else {
            Ok(())
        }
    }

    /// Where an exposed tensor of this type is.
    fn locate<T: Element>(&self, operation: &'static str, tensor: &Tensor) -> Result<Vec<Segment>> {
        tensor.check_graph(self.executable.0.graph)?;
        if tensor.scalar() != T::SCALAR
            && !(tensor.scalar().size() == 1 && T::SCALAR == ipu_isa::abi::Scalar::U8)
        {
            return Err(Error::argument(
                operation,
                format!("{tensor:?} does not hold {}", T::SCALAR),
            ));
        }
        self.segments(operation, tensor)
    }

    fn segments(&self, operation: &'static str, tensor: &Tensor) -> Result<Vec<Segment>> {
        let compiled = &self.executable.0;
        tensor.check_graph(compiled.graph)?;
        let chip = compiled.target.memory_bytes() as usize * compiled.tiles.len();
        if tensor.len() * tensor.scalar().size() as usize > chip {
            let problem = format!("{tensor:?} is larger than the {chip} bytes of the device");
            return Err(Error::argument(operation, problem));
        }
        tensor.runs_in_any_order(|variable, _| {
            match compiled.storage.variables.get(variable as usize) {
                Some(variable) if variable.exposed => Ok(()),
                Some(variable) => Err(Error::NotExposed(variable.name.clone())),
                None => Err(Error::argument(
                    operation,
                    "the tensor was added after compiling",
                )),
            }
        })?;
        compiled.storage.segments(tensor, || "the host".into())
    }

    /// Sets the elements of an exposed tensor, in row-major order. FP8 is given as `u8`.
    pub fn write<T: Element>(&mut self, tensor: &Tensor, values: &[T]) -> Result<()> {
        if values.len() != tensor.len() {
            return Err(Error::argument(
                "write",
                format!("{tensor:?} does not have {} elements", values.len()),
            ));
        }
        let segments = self.locate::<T>("write", tensor)?;
        self.write_bytes(segments, size_of::<T>(), &element::to_bytes(values))
    }

    /// The same from an array of the tensor's shape and of any type. Floats are rounded, and a
    /// number that would have to change in any other way is an error.
    pub fn write_array(&mut self, tensor: &Tensor, array: Array) -> Result<()> {
        if array.shape() != tensor.shape() {
            let problem = format!("{tensor:?} does not have the shape {:?}", array.shape());
            return Err(Error::argument("write", problem));
        }
        let (segments, scalar) = (self.segments("write", tensor)?, tensor.scalar());
        let array =
            (array.convert(scalar)).map_err(|it| Error::argument("write", it.to_string()))?;
        self.write_bytes(segments, scalar.size() as usize, &array.into_bytes())
    }

    fn write_bytes(&mut self, segments: Vec<Segment>, size: usize, mut rest: &[u8]) -> Result<()> {
        let storage = &self.executable.0.storage;
        check_writable(storage, &segments, || "the host".into())?;
        let parts = self.tiles.by_site(segments.into_iter().map(|segment| {
            let (buffer, bytes) = (
                storage.buffer(segment.buffer),
                rest.split_off(..segment.len as usize * size),
            );
            (
                buffer.tile,
                (buffer.address, segment, bytes.unwrap_or_default()),
            )
        }));
        in_pool(self.pool.as_deref(), || {
            self.tiles
                .for_each(&parts, |tile, mut stage, &(address, segment, bytes)| {
                    for (index, (offset, len)) in stretches(segment, size).enumerate() {
                        allocated_mut(tile, address + offset, len)
                            .copy_from_slice(&bytes[index * len..][..len]);
                        if let Some(stage) = &mut stage {
                            stage
                                .checker
                                .define(check::bytes(address + offset, len as u32));
                        }
                    }
                })
        });
        Ok(())
    }

    /// The elements of an exposed tensor, in row-major order. FP8 comes as `u8`.
    pub fn read<T: Element>(&self, tensor: &Tensor) -> Result<Vec<T>> {
        self.read_as(tensor, |element| element)
    }

    /// The same, converted on the way.
    pub(crate) fn read_as<T: Element, U>(
        &self,
        tensor: &Tensor,
        convert: impl Fn(T) -> U,
    ) -> Result<Vec<U>> {
        let segments = self.locate::<T>("read", tensor)?;
        let mut values = Vec::with_capacity(tensor.len());
        self.read_bytes(segments, size_of::<T>(), |bytes| {
            values.extend(element::from_bytes::<T>(bytes).map(&convert))
        });
        Ok(values)
    }

    /// The same as an array of the tensor's shape and type.
    pub fn read_array(&self, tensor: &Tensor) -> Result<Array> {
        let (segments, size) = (
            self.segments("read", tensor)?,
            tensor.scalar().size() as usize,
        );
        let mut all = Vec::with_capacity(tensor.len() * size);
        self.read_bytes(segments, size, |bytes| all.extend_from_slice(bytes));
        Ok(
            Array::new(tensor.scalar(), tensor.shape(), all)
                .expect("the segments cover the tensor"),
        )
    }

    fn read_bytes(&self, segments: Vec<Segment>, size: usize, mut take: impl FnMut(&[u8])) {
        for segment in segments {
            let buffer = self.executable.0.storage.buffer(segment.buffer);
            let tile = self.tiles.get(buffer.tile);
            for (offset, len) in stretches(segment, size) {
                take(allocated(tile, buffer.address + offset, len));
            }
        }
    }

    /// The first element of an exposed tensor that holds no defined value, in row-major order.
    /// Only a device with [the checkers](DeviceOptions::check) on can tell.
    pub fn first_undefined(&self, tensor: &Tensor) -> Result<Option<usize>> {
        const NAME: &str = "first_undefined";
        let (size, mut passed) = (tensor.scalar().size() as usize, 0);
        for segment in self.segments(NAME, tensor)? {
            let buffer = self.executable.0.storage.buffer(segment.buffer);
            for (offset, len) in stretches(segment, size) {
                let range = check::bytes(buffer.address + offset, len as u32);
                let state = self
                    .tiles
                    .checker(buffer.tile)
                    .map(|it| it.checker.definedness(range));
                let state = state.ok_or_else(|| Error::argument(NAME, "the checkers are off"))?;
                if let Some(hole) = state.undefined().next() {
                    return Ok(Some((passed + hole.start as usize) / size));
                }
                passed += len;
            }
        }
        Ok(None)
    }

    /// What the checkers have found since the device was loaded, also in a run that failed.
    pub fn findings(&self) -> &[GraphFinding] {
        &self.ledger.0
    }

    /// What vertices printed in the last run, also if it failed: by compute set, and then by tile.
    pub fn printed(&self) -> &Printed {
        &self.printed
    }

    /// Runs one of the compiled programs, by its index.
    pub fn run(&mut self, program: usize) -> Result<Report, RunError> {
        self.run_with_progress(program, |_| {})
    }

    /// The same, calling back after each compute set and copy.
    pub fn run_with_progress(
        &mut self,
        program: usize,
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<Report, RunError> {
        self.start(program, &mut progress, None)
    }

    /// The same, with a monitor that watches every superstep.
    pub fn run_monitored(
        &mut self,
        program: usize,
        monitor: &mut dyn Monitor,
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<Report, RunError> {
        self.start(program, &mut progress, Some(monitor))
    }

    fn start<'a>(
        &'a mut self,
        program: usize,
        progress: &'a mut (dyn FnMut(Progress) + Send),
        monitor: Option<&'a mut dyn Monitor>,
    ) -> Result<Report, RunError> {
        let compiled = &*self.executable.0;
        self.check_runnable(program)?;
        let mut run = run::Run::new(
            compiled,
            &self.options,
            &mut self.tiles,
            &mut self.ledger,
            progress,
            monitor,
        );
        // Inside the pool, a superstep starts without waking another thread first.
        let outcome = in_pool(self.pool.as_deref(), || {
            rayon::scope(|_| run.program(program))
        });
        self.printed = run.printed;
        self.stopped = !matches!(outcome, Ok(_) | Err(RunError::CycleLimit(_)));
        outcome
    }
}

/// The offset and the bytes of each unbroken part of a segment.
fn stretches(segment: Segment, size: usize) -> impl Iterator<Item = (u32, usize)> {
    let (count, len) = if segment.is_dense(size as u32) {
        (1, segment.len as usize * size)
    } else {
        (segment.len, size)
    };
    (0..count).map(move |index| (segment.offset + index * segment.stride, len))
}
