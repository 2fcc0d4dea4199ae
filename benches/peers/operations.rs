//! The operations on random data, on a whole chip: as commands, and as calls of `ops::arrays`.

use crate::Failure;
use crate::entries::{Entry, Task};
use crate::measure::{IPU, clock, command, time_and_read};
use crate::table::Goal;
use ipu_data::{Number, Shape};
use ipu_host::Target;
use ipu_host::ops::Pivoting;
use ipu_host::ops::arrays::{HistogramOptions, Input, Job, SolveOptions, SpmmOptions};
use serde_json::{Value, to_value};
use std::path::Path;

/// They cut the range of the random numbers into bins of equal width.
const LEVELS: [f64; 3] = [-0.5, 0.0, 0.5];
/// Of the dense factor of a sparse product.
const COLUMNS: usize = 64;
/// Well above what rounding to float leaves at these sizes.
const RESIDUAL_LIMIT: f64 = 5e-5;

#[derive(Clone, Copy)]
enum Operation {
    Lu,
    Qr,
    Solve,
    Histogram,
    Spmm,
}

/// Each with its name, and its small and large shape.
const OPERATIONS: [(Operation, &str, [Shape; 2]); 5] = [
    (Operation::Lu, "lu", [Shape(32, 32), Shape(256, 256)]),
    (Operation::Qr, "qr", [Shape(32, 32), Shape(256, 256)]),
    (Operation::Solve, "solve", [Shape(32, 32), Shape(256, 256)]),
    (
        Operation::Histogram,
        "histogram",
        [Shape(1000, 1), Shape(1_000_000, 1)],
    ),
    (
        Operation::Spmm,
        "spmm",
        [Shape(128, 128), Shape(1024, 1024)],
    ),
];

impl Operation {
    fn run(self, verb: &str, shape: Shape, directory: &Path) -> Result<f64, Failure> {
        let mut ipu = command(&[
            IPU,
            verb,
            "--json",
            "--random",
            &format!("{}x{}", shape.0, shape.1),
        ]);
        match self {
            Self::Histogram => ipu.arg(format!(
                "--levels={}",
                LEVELS.map(|it| it.to_string()).join(",")
            )),
            Self::Spmm => ipu.arg(format!("--columns={COLUMNS}")),
            Self::Lu | Self::Qr | Self::Solve => &mut ipu,
        };
        let (seconds, report) = time_and_read(ipu.current_dir(directory))?;
        self.check(shape, &serde_json::from_slice(&report)?)?;
        Ok(seconds)
    }

    fn call(self, shape: Shape) -> Result<f64, Failure> {
        let a = Input::Random { shape, seed: 0 };
        let b = |columns| Input::Random {
            shape: Shape(shape.1, columns),
            seed: 1,
        };
        let (seconds, report) = clock(|| -> Result<Value, Failure> {
            let job = Job::new(Target::Ipu2, Target::Ipu2.tiles())?;
            Ok(match self {
                Self::Lu => to_value(job.lu(a, Pivoting::Partial)?),
                Self::Qr => to_value(job.qr(a)?),
                Self::Solve => to_value(job.solve(a, b(1), SolveOptions::default())?),
                Self::Histogram => to_value(job.histogram(
                    a,
                    &LEVELS.map(Number::from),
                    &HistogramOptions::default(),
                )?),
                Self::Spmm => to_value(job.spmm(a, b(COLUMNS), SpmmOptions::default())?),
            }?)
        });
        self.check(shape, &report?)?;
        Ok(seconds)
    }

    /// Judges the report, which is the same from the command and from the call.
    fn check(self, shape: Shape, report: &Value) -> Result<(), Failure> {
        let is_right = match self {
            Self::Histogram => {
                let counts: [usize; LEVELS.len() + 1] =
                    serde_json::from_value(report["counts"].clone())?;
                let even = shape.0 / counts.len();
                let is_likely = |count: &usize| count.abs_diff(even) < 6 * even.isqrt();
                counts.iter().sum::<usize>() == shape.0 && counts.iter().all(is_likely)
            }
            _ => report["residual"]
                .as_f64()
                .is_some_and(|it| it < RESIDUAL_LIMIT),
        };
        is_right
            .then_some(())
            .ok_or(format!("the result is wrong: {report}").into())
    }
}

pub fn entries(directory: &Path) -> Vec<Entry<'_>> {
    let input = |Shape(rows, columns)| format!("{rows} x {columns}");
    let entry = |name, [small, large]: [_; 2]| Entry {
        name,
        small,
        large,
        goal: Goal::None,
    };
    let both = |(operation, verb, shapes): (Operation, &'static str, [Shape; 2])| {
        let run = |shape| Task::new(input(shape), move || operation.run(verb, shape, directory));
        let call = |shape| Task::new(input(shape), move || operation.call(shape));
        [
            entry(format!("ipu {verb}"), shapes.map(run)),
            entry(format!("Job::{verb}"), shapes.map(call)),
        ]
    };
    OPERATIONS.into_iter().flat_map(both).collect()
}
