//! The table of every command and library call, each on a small and a large input.

use crate::measure::medians;
use crate::options::OPTIONS;
use crate::table::{Goal, milliseconds, publish};
use crate::{Failure, commands, operations};
use tempfile::TempDir;

/// A command or a library call.
pub struct Entry<'a> {
    pub name: String,
    pub small: Task<'a>,
    pub large: Task<'a>,
    /// For the small input, in milliseconds.
    pub goal: Goal,
}

/// An entry's work on one input.
pub struct Task<'a> {
    input: String,
    /// Does it, checks the result, and gives the seconds.
    run: Box<dyn Fn() -> Result<f64, Failure> + 'a>,
}

impl<'a> Task<'a> {
    pub fn new(input: impl Into<String>, run: impl Fn() -> Result<f64, Failure> + 'a) -> Self {
        Self {
            input: input.into(),
            run: Box::new(run),
        }
    }
}

fn row(
    Entry {
        name,
        small,
        large,
        goal,
    }: &Entry,
) -> Result<String, Failure> {
    let [short, long] =
        medians([&small.run, &large.run]).map_err(|error| format!("{name}: {error}"))?;
    let (short, long) = (goal.judge(1e3 * short, " ms"), milliseconds(long));
    Ok(format!(
        "`{name}` | {} | {short} | {} | {long}",
        small.input, large.input
    ))
}

pub fn measure() -> Result<(), Failure> {
    let directory = TempDir::new()?;
    let mut entries = commands::entries(directory.path());
    entries.extend(operations::entries(directory.path()));
    let wanted = entries
        .iter()
        .filter(|entry| OPTIONS.wants(&format!("entries/{}", entry.name)));
    let rows = wanted.map(row).collect::<Result<Vec<_>, _>>()?;
    let heading = "Entry | Small input | Time | Target | Large input | Time";
    publish(heading, &rows, rows.len() == entries.len())
}
