//! `ipu test --profile`: the profile of the one run that is selected.

use std::path::PathBuf;

use ipu_devtools::suite::{Settings, Suite};
use ipu_devtools::{Case, Program, Run};

use crate::failure::Failure;
use crate::files::{Batch, Inputs};
use crate::profile::{self, Options};

/// Adds the profile to `batch`, and returns its summary. `outputs` are the command's other files.
pub(super) fn add(
    options: &Options,
    suite: &Suite,
    settings: &Settings,
    outputs: &[PathBuf],
    batch: &mut Batch,
) -> Result<String, Failure> {
    let points = suite.points(settings)?;
    let [(path, point)] = &points[..] else {
        let example = points.first().map(|(path, point)| match point.is_empty() {
            true => format!("; name one, such as {}", path.display()),
            false => format!("; name one, such as {} --point {point}", path.display()),
        });
        return Err(Failure::Usage(format!(
            "a profile is of one run, and {} are selected{}",
            points.len(),
            example.unwrap_or_default()
        )));
    };
    let (inputs, mut overrides) = (Inputs::default(), settings.overrides.clone());
    overrides.point = point.clone();
    let mut case = Case::read_with(path, &inputs, &overrides)?;
    case.max_cycles = settings.max_cycles.unwrap_or(case.max_cycles);
    let program = Program::build(&case, &inputs)?;
    options.check(&[&inputs.paths(), suite.cases()].concat(), outputs)?;
    let mut run = Run::load(&case, &program)?;
    options.add(&profile::of_run(path, &case, &program, &mut run).1, batch)
}
