//! Running a compiled graph.

use std::path::PathBuf;
use std::sync::Arc;

use ipu_asm::Files;
use ipu_devtools::call::Sources;
use ipu_devtools::debug::Choice;
use ipu_devtools::profile::GraphProfiler;
use ipu_devtools::report::{GraphFindingReport, GraphReport};
use ipu_devtools::save;
use ipu_emulator::Interrupt;
use ipu_host::{Cycles, DeviceOptions, Report, RunError, TileId};
use pyo3::prelude::*;

use crate::array;
use crate::error::{input, json, of_graph, of_run};
use crate::graph::Graph;
use crate::profile::Profile;
use crate::program::Program;
use crate::tensor::Tensor;
use crate::watch::{self, Callback, Watch};

#[pyclass(module = "ipu._native")]
pub struct Device {
    device: ipu_host::Device,
    interrupt: Interrupt,
    sources: Arc<Sources>,
}

/// The keyword arguments of `Graph.compile`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    check: bool,
    poison: bool,
    fp: Vec<String>,
    seed: u32,
    max_cycles: Option<u64>,
}

/// Each finding's report, and its message.
pub type Findings = Vec<(String, String)>;

pub fn findings(device: &ipu_host::Device, files: &dyn Files) -> Findings {
    let reports = device
        .findings()
        .iter()
        .map(|it| GraphFindingReport::new(it, device.executable().image()));
    reports
        .map(|it| (json(&it), it.diagnostic(files).to_string()))
        .collect()
}

/// Runs a program, under a profiler if there is a title for its profile.
pub fn run(
    device: &mut ipu_host::Device,
    program: usize,
    title: Option<&str>,
    watch: &Watch,
    files: &dyn Files,
) -> Result<(Report, Option<Profile>), RunError> {
    let Some(title) = title else {
        return Ok((
            device.run_with_progress(program, |it| watch.note(it))?,
            None,
        ));
    };
    let mut profiler = GraphProfiler::new(device.executable());
    let report = device.run_monitored(program, &mut profiler, |it| watch.note(it))?;
    Ok((report, Some(Profile(profiler.finish(title, None, files)))))
}

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, graph: &Graph, programs: Vec<Program>, options: Options) -> PyResult<Self> {
        let (mut settings, interrupt) = (DeviceOptions::default(), Interrupt::default());
        (settings.check, settings.poison, settings.seed) =
            (options.check, options.poison, options.seed);
        settings.max_cycles = options.max_cycles.map_or(settings.max_cycles, Cycles);
        for name in &options.fp {
            settings.floating_point |= ipu_devtools::floating_point_mode(name).map_err(input)?;
        }
        (settings.echo, settings.interrupt) = (false, Some(interrupt.clone()));
        let programs = Vec::from_iter(programs.into_iter().map(|it| it.0));
        let load = |_: &_| ipu_host::Device::new(&graph.graph.compile(&programs)?, settings);
        Ok(Self {
            device: watch::in_pool(py, None, Interrupt::default(), load)?.map_err(of_graph)?,
            interrupt,
            sources: graph.sources.clone(),
        })
    }

    fn write(
        &mut self,
        py: Python,
        name: &str,
        tensor: &Tensor,
        values: &Bound<PyAny>,
    ) -> PyResult<()> {
        let values = array::read(name, values)?;
        py.detach(|| self.device.write_array(&tensor.0, values))
            .map_err(|error| match error {
                ipu_host::Error::Argument { problem, .. } => input(format!("{name}: {problem}")),
                other => of_graph(other),
            })
    }

    fn read<'py>(&self, py: Python<'py>, tensor: &Tensor) -> PyResult<Bound<'py, PyAny>> {
        array::write(
            py,
            py.detach(|| self.device.read_array(&tensor.0))
                .map_err(of_graph)?,
        )
    }

    fn run(
        &mut self,
        py: Python,
        program: usize,
        title: Option<&str>,
        progress: Callback,
    ) -> PyResult<(String, Option<Profile>)> {
        let work = |watch: &_| run(&mut self.device, program, title, watch, &*self.sources);
        let (report, profile) =
            watch::in_pool(py, progress, self.interrupt.clone(), work)?.map_err(of_run)?;
        Ok((json(&GraphReport::new(&report)), profile))
    }

    fn findings(&self) -> Findings {
        findings(&self.device, &*self.sources)
    }

    fn printed(&self) -> String {
        self.device.printed().to_string()
    }

    fn memory(&self) -> Vec<(u32, u32)> {
        self.device
            .executable()
            .memory()
            .map(|it| (it.tile.0, it.used()))
            .collect()
    }

    /// Says how the case differs from the vertex in the graph, if it does.
    fn save_vertex(
        &self,
        py: Python,
        path: PathBuf,
        program: usize,
        which: (Option<String>, Option<u32>, Option<u64>, Option<usize>),
    ) -> PyResult<Option<String>> {
        let mut choice = Choice::default();
        (choice.class, choice.tile, choice.superstep, choice.index) =
            (which.0, which.1.map(TileId), which.2, which.3);
        let work = |_: &_| save::vertex(&self.device, program, &choice, &path, &*self.sources);
        Ok(watch::in_pool(py, None, self.interrupt.clone(), work)?
            .map_err(input)?
            .difference)
    }
}
