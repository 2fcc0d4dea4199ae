//! Timing whole processes, and taking medians.

use crate::Failure;
use std::process::Command;
use std::time::Instant;

/// Our command, from the same build.
pub const IPU: &str = env!("CARGO_BIN_EXE_ipu");

const REPEATS: usize = 7;

/// The median of each measurement. They take turns, so that a busy host slows all alike.
pub fn medians<const N: usize>(
    measurements: [&dyn Fn() -> Result<f64, Failure>; N],
) -> Result<[f64; N], Failure> {
    let mut samples = [[0.0; REPEATS]; N];
    for repeat in 0..REPEATS {
        for (samples, measure) in samples.iter_mut().zip(measurements) {
            samples[repeat] = measure()?;
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[REPEATS / 2]
    }))
}

/// A program and its first arguments.
pub fn command(words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]);
    command
}

/// Runs a program, which must succeed, and returns the seconds that it took.
pub fn time(command: &mut Command) -> Result<f64, Failure> {
    let name = command.get_program().display().to_string();
    let start = Instant::now();
    let output = command.output();
    let seconds = start.elapsed().as_secs_f64();
    let output =
        output.map_err(|error| format!("cannot run {name}: {error}; see docs/performance.md"))?;
    if !output.status.success() {
        let said = [output.stdout, output.stderr].concat();
        return Err(format!("{name} failed: {}", String::from_utf8_lossy(&said)).into());
    }
    Ok(seconds)
}
