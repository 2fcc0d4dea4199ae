//! A small case as a whole process. The case states its outputs and cycles, so a wrong run fails.

use crate::Failure;
use crate::measure::{IPU, command, medians, time};
use crate::table::{Goal, publish};

const CASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/axpy/axpy.toml");

pub fn measure() -> Result<(), Failure> {
    let milliseconds = |verb| Ok(1e3 * time(&mut command(&[IPU, verb, CASE]))?);
    let [run, test] = medians([&|| milliseconds("run"), &|| milliseconds("test")])?;
    let row = |name, time| format!("{name} | {}", Goal::Under(20.0).judge(time, " ms"));
    let rows = [
        row("`ipu run`", run),
        row("`ipu test`, with the checkers", test),
    ];
    publish("Command | Time | Target", &rows)
}
