//! Timing calls and whole processes, and taking medians.

use crate::Failure;
use crate::options::OPTIONS;
use std::process::Command;
use std::time::Instant;

/// Our command, from the same build.
pub const IPU: &str = env!("CARGO_BIN_EXE_ipu");

/// The median of each measurement. They take turns, so that a busy host slows all alike.
pub fn medians<const N: usize>(
    measurements: [&dyn Fn() -> Result<f64, Failure>; N],
) -> Result<[f64; N], Failure> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..OPTIONS.samples {
        for (samples, measure) in samples.iter_mut().zip(measurements) {
            samples.push(measure()?);
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    }))
}

/// The seconds that `work` takes, and its result.
pub fn clock<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64(), result)
}

/// A program and its first arguments.
pub fn command(words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]);
    command
}

/// Runs a program, which must succeed, and returns the seconds that it took.
pub fn time(command: &mut Command) -> Result<f64, Failure> {
    Ok(time_and_read(command)?.0)
}

/// The same, with what it printed.
pub fn time_and_read(command: &mut Command) -> Result<(f64, Vec<u8>), Failure> {
    let name = command.get_program().display().to_string();
    let (seconds, output) = clock(|| command.output());
    let output =
        output.map_err(|error| format!("cannot run {name}: {error}; see docs/performance.md"))?;
    if !output.status.success() {
        let said = [output.stdout, output.stderr].concat();
        return Err(format!("{name} failed: {}", String::from_utf8_lossy(&said)).into());
    }
    Ok((seconds, output.stdout))
}

/// Gives `run` the words that start a program under GNU time, and adds that program's peak resident memory in MiB.
pub fn with_peak_memory<T>(
    run: impl FnOnce(&[&str]) -> Result<T, Failure>,
) -> Result<(T, f64), Failure> {
    let file = tempfile::NamedTempFile::new()?;
    let result = run(&[
        "time",
        "--format=%M",
        &format!("--output={}", file.path().display()),
    ])?;
    let kibibytes: f64 = std::fs::read_to_string(&file)?.trim().parse()?;
    Ok((result, kibibytes / 1024.0))
}
