//! Whole operations on arrays.

use ipu_asm::DiskFiles;
use ipu_data::{Array, Dtype, Number, Shape, Source};
use ipu_emulator::Interrupt;
use ipu_host::ops::arrays::{
    self, Error, HistogramOptions, Hook, Input, Outcome, SolveOptions, SpmmMethod, SpmmOptions,
};
use ipu_host::ops::{Pivoting, Triangle};
use ipu_host::{Cycles, Device, Report, RunError, Scalar, Target};
use ndarray::{ArrayBase, Data, Dimension};
use numpy::{PyArray1, PyReadonlyArray1, ToPyArray};
use pyo3::prelude::*;
use serde::Serialize;

use crate::array;
use crate::device::{self, Findings};
use crate::error::{input, json, of_graph, of_run, parsed};
use crate::profile::Profile;
use crate::watch::{self, Callback, Watch};

pyo3::import_exception!(ipu._errors, AccuracyError);

#[pyclass(frozen, module = "ipu._native")]
pub struct Job {
    target: Target,
    tiles: u32,
    dtype: Dtype,
    check: bool,
    max_cycles: Option<u64>,
    /// That of the profile, if one is wanted.
    title: Option<String>,
    progress: Callback,
}

/// The report, the findings and the profile.
type Told = (String, Findings, Option<Profile>);
type Ended<'py> = (Vec<Bound<'py, PyAny>>, Told);

struct Follower<'a> {
    watch: &'a Watch,
    title: Option<&'a str>,
    findings: Findings,
    profile: Option<Profile>,
}

impl Hook for Follower<'_> {
    fn building(&mut self) -> Result<(), Error> {
        match self.watch.interrupt.is_raised() {
            true => Err(RunError::Interrupted.into()),
            false => Ok(()),
        }
    }

    fn run(&mut self, device: &mut Device) -> Result<Report, Error> {
        let (report, profile) = device::run(device, 0, self.title, self.watch, &DiskFiles)?;
        (self.findings, self.profile) = (device::findings(device, &DiskFiles), profile);
        Ok(report)
    }
}

/// The library's messages name settings as the commands do.
fn in_keywords(message: impl ToString) -> String {
    let spellings = [
        ("--dtype float", "dtype=np.float32"),
        ("--no-pivot", "pivot=False"),
        ("--transpose", "transpose=True"),
        ("--tiles", "`tiles`"),
    ];
    spellings
        .iter()
        .fold(message.to_string(), |text, (flag, keyword)| {
            text.replace(flag, keyword)
        })
}

fn of_job(error: Error) -> PyErr {
    match error {
        Error::Run(error) => of_run(error),
        Error::Graph(ipu_host::Error::Argument { problem, .. }) => input(in_keywords(problem)),
        Error::Graph(error) => of_graph(error),
        Error::Wrong { message, .. } => AccuracyError::new_err(in_keywords(message)),
        other => input(in_keywords(other)),
    }
}

/// A sparse matrix: its shape, and the rows, columns and values of its entries.
type Triplets<'py> = (
    (usize, usize),
    PyReadonlyArray1<'py, usize>,
    PyReadonlyArray1<'py, usize>,
    Bound<'py, PyAny>,
);

#[derive(FromPyObject)]
enum Operand<'py> {
    Sparse {
        #[pyo3(attribute)]
        triplets: Triplets<'py>,
    },
    Dense(Bound<'py, PyAny>),
}

impl Operand<'_> {
    fn read(self, name: &str) -> PyResult<Input> {
        let ((height, width), rows, columns, values) = match self {
            Self::Sparse { triplets } => triplets,
            Self::Dense(value) => {
                return Source::from_typed(name, array::read(name, &value)?)
                    .map(Input::from)
                    .map_err(input);
            }
        };
        let (rows, columns, values) = (
            rows.as_array(),
            columns.as_array(),
            array::read(name, &values)?,
        );
        let entries = rows
            .iter()
            .zip(columns)
            .zip(values.values())
            .map(|((&row, &column), it)| (row, column, it.to_f64()));
        let source = Source::from_triplets(name, Shape(height, width), entries);
        source
            .map(Input::from)
            .ok_or_else(|| input(format!("{name}: an entry lies outside the matrix")))
    }
}

/// Results are widened to doubles, which this undoes.
fn narrowed<'py, S: Data<Elem = f64>, D: Dimension>(
    py: Python<'py>,
    values: &ArrayBase<S, D>,
    scalar: Scalar,
) -> PyResult<Bound<'py, PyAny>> {
    values
        .to_pyarray(py)
        .call_method1("astype", (ipu_data::npy::type_name(scalar),))
}

fn numbers(array: &Array) -> Vec<Number> {
    let number = |value: ipu_data::Value| match (value.scalar(), value.to_integer()) {
        (Scalar::U64, _) => value.bits().into(),
        (_, Some(integer)) => (integer as i64).into(),
        _ => value.to_f64().into(),
    };
    array.values().map(number).collect()
}

impl Job {
    fn run<T: Serialize + Send>(
        &self,
        py: Python,
        work: impl FnOnce(arrays::Job) -> Result<Outcome<T>, Error> + Send,
    ) -> PyResult<(T, Told)> {
        let progress = self.progress.as_ref().map(|it| it.clone_ref(py));
        let ended = watch::in_pool(py, progress, Interrupt::default(), |watch| {
            let mut follower = Follower {
                watch,
                title: self.title.as_deref(),
                findings: Vec::new(),
                profile: None,
            };
            let mut job = arrays::Job::new(self.target, self.tiles)?;
            (job.dtype, job.device.check) = (self.dtype, self.check);
            job.device.max_cycles = self.max_cycles.map_or(arrays::Job::NO_LIMIT, Cycles);
            job.device.interrupt = Some(watch.interrupt.clone());
            job.hook = Some(&mut follower);
            let outcome = work(job)?;
            let told = (
                in_keywords(json(&outcome)),
                follower.findings,
                follower.profile,
            );
            Ok((outcome.result, told))
        })?;
        ended.map_err(of_job)
    }
}

#[pymethods]
impl Job {
    #[new]
    fn new(
        target: &str,
        tiles: u32,
        dtype: &Bound<PyAny>,
        check: bool,
        max_cycles: Option<u64>,
        title: Option<String>,
        progress: Callback,
    ) -> PyResult<Self> {
        let dtype = match array::scalar(dtype)? {
            Scalar::F32 => Dtype::Float,
            Scalar::F16 => Dtype::Half,
            _ => return Err(input("the dtype on the chip is np.float32 or np.float16")),
        };
        Ok(Self {
            target: parsed(target)?,
            tiles,
            dtype,
            check,
            max_cycles,
            title,
            progress,
        })
    }

    fn lu<'py>(&self, py: Python<'py>, a: Operand, pivot: bool) -> PyResult<Ended<'py>> {
        let (a, pivoting) = (
            a.read("a")?,
            if pivot {
                Pivoting::Partial
            } else {
                Pivoting::None
            },
        );
        let (lu, told) = self.run(py, |job| job.lu(a, pivoting))?;
        let perm = PyArray1::from_iter(py, lu.perm.iter().map(|&row| row as i64)).into_any();
        Ok((
            vec![
                narrowed(py, &lu.l, Scalar::F32)?,
                narrowed(py, &lu.u, Scalar::F32)?,
                perm,
            ],
            told,
        ))
    }

    fn qr<'py>(&self, py: Python<'py>, a: Operand, reduced: bool) -> PyResult<Ended<'py>> {
        let (a, scalar) = (a.read("a")?, Scalar::F32);
        let (qr, told) = self.run(py, |job| {
            if reduced {
                job.qr_reduced(a)
            } else {
                job.qr(a)
            }
        })?;
        Ok((
            vec![narrowed(py, &qr.q, scalar)?, narrowed(py, &qr.r, scalar)?],
            told,
        ))
    }

    fn solve<'py>(
        &self,
        py: Python<'py>,
        a: Operand,
        b: Operand,
        lower: Option<bool>,
        unit_diagonal: bool,
        right: bool,
    ) -> PyResult<Ended<'py>> {
        let (a, b, mut options) = (a.read("a")?, b.read("b")?, SolveOptions::default());
        options.triangle = lower.map(|lower| {
            if lower {
                Triangle::Lower
            } else {
                Triangle::Upper
            }
        });
        (options.unit_diagonal, options.right) = (unit_diagonal, right);
        let (solution, told) = self.run(py, |job| job.solve(a, b, options))?;
        Ok((vec![narrowed(py, &solution.x, solution.scalar)?], told))
    }

    fn histogram<'py>(
        &self,
        py: Python<'py>,
        values: Operand,
        levels: Vec<Bound<PyAny>>,
        absolute: bool,
        round: bool,
    ) -> PyResult<Ended<'py>> {
        let levels = levels
            .iter()
            .map(|it| Ok(numbers(&array::read("levels", it)?)));
        let (values, levels) = (
            values.read("values")?,
            levels.collect::<PyResult<Vec<_>>>()?.concat(),
        );
        let mut options = HistogramOptions::default();
        (options.absolute, options.round) = (absolute, round);
        let (histogram, told) = self.run(py, |job| job.histogram(values, &levels, &options))?;
        Ok((
            vec![PyArray1::from_iter(py, histogram.counts.iter().map(|&it| it as i64)).into_any()],
            told,
        ))
    }

    fn spmm<'py>(
        &self,
        py: Python<'py>,
        a: Operand,
        b: Operand,
        method: &str,
        transpose: bool,
        block: usize,
    ) -> PyResult<Ended<'py>> {
        let (a, b, mut options) = (a.read("a")?, b.read("b")?, SpmmOptions::default());
        options.method = match method {
            "dynamic" => SpmmMethod::Dynamic,
            "static" => SpmmMethod::Static,
            "dense" => SpmmMethod::Dense,
            _ => {
                return Err(input(format!(
                    "the method is \"dynamic\", \"static\" or \"dense\", not {method:?}"
                )));
            }
        };
        (options.transpose, options.block) = (transpose, block);
        let (product, told) = self.run(py, |job| job.spmm(a, b, options))?;
        Ok((vec![narrowed(py, &product.c, self.dtype.scalar())?], told))
    }
}
