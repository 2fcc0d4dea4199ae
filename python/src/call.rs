//! Runs of one case.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use ipu_asm::Diagnostic;
use ipu_devtools::report::RunReport;
use ipu_devtools::{Outcome, Output, Overrides, call};
use ipu_emulator::{Engine, Interrupt};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PySlice};
use rayon::prelude::*;

use crate::array;
use crate::error::{input, json, of_case, parsed};
use crate::profile::Profile;
use crate::watch::{self, Callback};

#[pyclass(frozen, module = "ipu._native")]
pub struct Callable(call::Callable);

#[pyclass(frozen, module = "ipu._native")]
pub struct Call(call::Call);

/// The cycles, the outputs, the report without those, its messages, and the case's tiles.
type Ended<'py> = (
    u64,
    Bound<'py, PyDict>,
    String,
    Vec<String>,
    Vec<TileEnded<'py>>,
);
/// The id, the cycles and the outputs.
type TileEnded<'py> = (u32, u64, Bound<'py, PyDict>);

fn engine(name: &str) -> PyResult<Engine> {
    let known = [Engine::Fast, Engine::Strict]
        .into_iter()
        .find(|it| it.to_string() == name);
    known.ok_or_else(|| {
        input(format!(
            "the engine is \"fast\" or \"strict\", not {name:?}"
        ))
    })
}

fn texts(diagnostics: &[Diagnostic]) -> Vec<String> {
    diagnostics.iter().map(Diagnostic::to_string).collect()
}

/// Uneven rows make a list of arrays, and one value a scalar.
fn output<'py>(py: Python<'py>, data: ipu_devtools::Data) -> PyResult<Bound<'py, PyAny>> {
    let rows = data.uneven_rows().map(<[usize]>::to_vec);
    let array = array::write(py, data.into_array())?;
    let Some(rows) = rows else {
        return array.get_item(());
    };
    let mut end = 0;
    let rows = rows.into_iter().map(|length| {
        end += length as isize;
        array.get_item(PySlice::new(py, end - length as isize, end, 1))
    });
    rows.collect::<PyResult<Vec<_>>>()?.into_pyobject(py)
}

impl Call {
    /// A lone tile runs on this thread, and several in the pool.
    fn watched<T: Send>(
        &self,
        py: Python,
        progress: Callback,
        work: impl FnOnce(Interrupt) -> T + Send,
    ) -> PyResult<T> {
        match self.0.has_tiles() {
            true => watch::in_pool(py, progress, Interrupt::default(), |watch| {
                work(watch.interrupt.clone())
            }),
            false => watch::on_tile(py, progress, work),
        }
    }

    fn ended<'py>(
        &self,
        py: Python<'py>,
        (mut outcome, messages): (Outcome, Vec<Diagnostic>),
    ) -> PyResult<Ended<'py>> {
        let fields = |outputs: &mut Vec<Output>| {
            let fields = PyDict::new(py);
            for Output { name, data, .. } in std::mem::take(outputs) {
                fields.set_item(name, output(py, data)?)?;
            }
            PyResult::Ok(fields)
        };
        let tiles = (outcome.tiles.iter_mut())
            .map(|own| Ok((own.tile, own.cycles.0, fields(&mut own.outputs)?)))
            .collect::<PyResult<_>>()?;
        let fields = fields(&mut outcome.outputs)?;
        let report = json(&RunReport::new(self.0.program(), &outcome));
        Ok((outcome.cycles.0, fields, report, texts(&messages), tiles))
    }
}

#[pymethods]
impl Callable {
    #[new]
    fn new(texts: HashMap<PathBuf, String>) -> Self {
        let callable = call::Callable::default();
        texts
            .into_iter()
            .for_each(|(path, text)| callable.sources().add(path, text));
        Self(callable)
    }

    fn build(
        &self,
        py: Python,
        case: &Bound<PyAny>,
    ) -> PyResult<(Vec<String>, HashMap<String, usize>)> {
        let entries = array::entries(case)?;
        let built = watch::in_pool(py, None, Interrupt::default(), |_| self.0.build(entries))?
            .map_err(of_case)?;
        Ok((texts(&built.warnings), built.axes.into_iter().collect()))
    }

    fn call(&self, py: Python, case: &Bound<PyAny>) -> PyResult<Call> {
        let entries = array::entries(case)?;
        py.detach(|| self.0.call(entries))
            .map(Call)
            .map_err(of_case)
    }

    /// The runs end with the first that fails.
    fn map<'py>(
        &self,
        py: Python<'py>,
        cases: Vec<Bound<PyAny>>,
        engine: &str,
        check: bool,
        progress: Callback,
    ) -> PyResult<Vec<(Call, Ended<'py>)>> {
        let (cases, engine) = (
            cases
                .iter()
                .map(array::entries)
                .collect::<PyResult<Vec<_>>>()?,
            self::engine(engine)?,
        );
        let runs = watch::in_pool(py, progress, Interrupt::default(), |watch| {
            watch.total.store(cases.len() as u64, Relaxed);
            let first_failure = std::sync::atomic::AtomicUsize::new(usize::MAX);
            let run = |(tile, entries)| {
                (tile < first_failure.load(Relaxed) && !watch.interrupt.is_raised()).then(|| {
                    let run = self.0.call(entries).and_then(|call| {
                        Ok((
                            call.run(engine, check, Some(watch.interrupt.clone()))?,
                            call,
                        ))
                    });
                    if !run
                        .as_ref()
                        .is_ok_and(|((outcome, _), _)| outcome.halt.is_none())
                    {
                        first_failure.fetch_min(tile, Relaxed);
                    }
                    watch.done.fetch_add(1, Relaxed);
                    run
                })
            };
            let mut runs: Vec<_> = cases.into_par_iter().enumerate().map(run).collect();
            runs.truncate(first_failure.into_inner().saturating_add(1));
            runs
        })?;
        let ended = |(tile, run): (usize, Result<_, ipu_devtools::Error>)| {
            let (ran, call) = run.map_err(|error| match error {
                ipu_devtools::Error::Case(mut problem) => {
                    problem.message = format!("on tile {tile}, {}", problem.message);
                    input(problem)
                }
                code => of_case(code),
            })?;
            let call = Call(call);
            call.ended(py, ran).map(|ended| (call, ended))
        };
        runs.into_iter().flatten().enumerate().map(ended).collect()
    }
}

#[pymethods]
impl Call {
    #[staticmethod]
    fn read(
        py: Python,
        path: PathBuf,
        target: Option<&str>,
        includes: Vec<PathBuf>,
        defines: Vec<String>,
        point: Option<&str>,
    ) -> PyResult<Self> {
        let mut overrides = Overrides::default();
        (overrides.target, overrides.includes, overrides.defines) =
            (target.map(parsed).transpose()?, includes, defines);
        overrides.point = point.map(parsed).transpose()?.unwrap_or_default();
        watch::in_pool(py, None, Interrupt::default(), |_| {
            call::Call::read(&path, &overrides)
        })?
        .map(Self)
        .map_err(of_case)
    }

    fn warnings(&self) -> Vec<String> {
        texts(&self.0.program().warnings)
    }

    fn run<'py>(
        &self,
        py: Python<'py>,
        engine: &str,
        check: bool,
        progress: Callback,
    ) -> PyResult<Ended<'py>> {
        let engine = self::engine(engine)?;
        let ran = self.watched(py, progress, |interrupt| {
            self.0.run(engine, check, Some(interrupt))
        })?;
        self.ended(py, ran.map_err(of_case)?)
    }

    fn profile(&self, py: Python, title: &str) -> PyResult<Profile> {
        self.watched(py, None, |interrupt| self.0.profile(title, Some(interrupt)))?
            .map(Profile)
            .map_err(of_case)
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(&path).map_err(input)
    }
}
