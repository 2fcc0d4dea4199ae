//! `ipu lu` against a scalar LU on QEMU, both as whole processes and on the same matrix.

use crate::Failure;
use crate::measure::{IPU, command, medians, time, with_peak_memory};
use crate::options::OPTIONS;
use crate::peer;
use crate::table::{Goal, milliseconds, publish};
use ipu_data::npy;
use ipu_data::random::unit_interval;
use ipu_host::Scalar;
use ndarray::{Array2, Axis};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const ORDER: usize = 512;
/// Some ten times what rounding to float leaves.
const RESIDUAL_LIMIT: f64 = 5e-5;

/// A random matrix, and a directory that has it as `a.npy` and as bare floats in `a.bin`.
struct Problem {
    a: Array2<f64>,
    directory: TempDir,
}

impl Problem {
    fn new(n: usize) -> Result<Self, Failure> {
        let floats = unit_interval(1).map(|unit| (2.0 * unit - 1.0) as f32);
        let floats = Vec::from_iter(floats.take(n * n));
        let bytes = Vec::from_iter(floats.iter().flat_map(|float| float.to_le_bytes()));
        let problem = Self {
            a: Array2::from_shape_vec((n, n), floats)?.mapv(f64::from),
            directory: TempDir::new()?,
        };
        let file = npy::write(Scalar::F32, &[n, n], &bytes).ok_or("NumPy has no floats")?;
        fs::write(problem.path("a.npy"), file)?;
        fs::write(problem.path("a.bin"), bytes)?;
        Ok(problem)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Reads a result and removes it, so that no later run can pass on it.
    fn take(&self, name: &str) -> Result<Vec<u8>, Failure> {
        let bytes = fs::read(self.path(name))?;
        fs::remove_file(self.path(name))?;
        Ok(bytes)
    }

    fn take_npy(&self, name: &str) -> Result<Vec<f64>, Failure> {
        let file = self.take(name)?;
        Ok(npy::Header::read(&file)?.numbers(&file)?.collect())
    }

    /// The part of `l` below the diagonal and the rest of `u` must be the factors of these rows.
    fn check(&self, l: &[f64], u: &[f64], rows: &[usize]) -> Result<(), Failure> {
        let n = self.a.nrows();
        let mut sorted = rows.to_vec();
        sorted.sort_unstable();
        if !sorted.into_iter().eq(0..n) {
            return Err("the rows of the factors are no permutation".into());
        }
        let lower = |(i, j)| if j < i { l[i * n + j] } else { (i == j).into() };
        let upper = |(i, j)| if j < i { 0.0 } else { u[i * n + j] };
        let (l, u): (Array2<f64>, Array2<f64>) = (
            Array2::from_shape_fn((n, n), lower),
            Array2::from_shape_fn((n, n), upper),
        );
        let error = l.dot(&u) - self.a.select(Axis(0), rows);
        match (error.pow2().sum() / self.a.pow2().sum()).sqrt() {
            ..RESIDUAL_LIMIT => Ok(()),
            residual => Err(format!("the factors have a residual of {residual:e}").into()),
        }
    }

    /// The seconds of `ipu lu`, which `launcher` may start.
    fn run(&self, launcher: &[&str], threads: &str) -> Result<f64, Failure> {
        let words = [launcher, &[IPU, "lu", "a.npy", "--threads", threads]].concat();
        let seconds = time(command(&words).current_dir(&self.directory))?;
        let rows = self.take_npy("perm.npy")?.into_iter();
        let rows = Vec::from_iter(rows.map(|row| row as usize));
        self.check(&self.take_npy("L.npy")?, &self.take_npy("U.npy")?, &rows)?;
        Ok(seconds)
    }

    fn run_on_qemu(&self, program: &Path) -> Result<f64, Failure> {
        let seconds = time(peer::qemu(program).stdout(File::create(self.path("lu"))?))?;
        let (n, bytes) = (self.a.nrows(), self.take("lu")?);
        let (factors, swaps) = (bytes.as_chunks().0)
            .split_at_checked(n * n)
            .ok_or("QEMU's factors are cut short")?;
        let factors = Vec::from_iter(factors.iter().map(|&word| f32::from_le_bytes(word).into()));
        let mut rows = Vec::from_iter(0..n);
        for (row, &other) in swaps.iter().enumerate() {
            rows.swap(row, u32::from_le_bytes(other) as usize);
        }
        self.check(&factors, &factors, &rows).map(|()| seconds)
    }
}

pub fn compare() -> Result<(), Failure> {
    if !OPTIONS.wants("chip/lu") {
        return Ok(());
    }
    let problem = Problem::new(ORDER)?;
    let program = peer::build(
        include_str!("other/lu.riscv.s"),
        &problem.path("lu.elf"),
        &[("N", ORDER as u32)],
    )?;
    let [qemu, two, one] = medians([
        &|| problem.run_on_qemu(&program),
        &|| problem.run(&[], "2"),
        &|| problem.run(&[], "1"),
    ])?;
    let (_, memory) = with_peak_memory(|launcher| problem.run(launcher, "2"))?;
    let rows = [
        format!("Time on QEMU | {} | none", milliseconds(qemu)),
        format!("Time on two cores | {} | none", milliseconds(two)),
        format!(
            "Share of QEMU's time | {}",
            Goal::AtMost(0.25).judge(two / qemu, "")
        ),
        format!("Peak memory | {}", Goal::Under(200.0).judge(memory, " MiB")),
        format!(
            "Gain from the second core | {}",
            Goal::None.judge(one / two, "")
        ),
    ];
    publish(
        &format!("LU of {ORDER} x {ORDER} | Figure | Target"),
        &rows,
        true,
    )
}
