//! Our side: a case of `cases/` on one tile, repeated until a run is long enough to time.

use crate::measure::clock;
use crate::{Failure, ROOT};
use ipu_asm::DiskFiles;
use ipu_devtools::{Case, Overrides, Program, Run};
use ipu_emulator::Engine;
use ipu_isa::FpControl;
use std::path::{Path, PathBuf};

/// What a run should take, in seconds. None is planned to take less than three quarters of it.
const DURATION: f64 = 0.04;

/// The circumstances in which a case runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Default,
    /// With the three floating-point traps and stochastic rounding.
    Trapping,
    /// With all checkers.
    Checked,
}

/// A case whose code is built.
pub struct Workload {
    path: PathBuf,
    program: Program,
}

/// One way to run a workload.
pub struct Trial<'a> {
    program: &'a Program,
    case: Case,
    mode: Mode,
    engine: Engine,
}

/// The directory of the cases.
pub fn cases() -> PathBuf {
    Path::new(ROOT).join("benches/peers/cases")
}

impl Workload {
    /// `name` is the case's path in [`cases`], without its extension.
    pub fn new(name: &str) -> Result<Self, Failure> {
        let path = cases().join(name).with_extension("toml");
        let program = Program::build(&Case::read(&path, &DiskFiles)?, &DiskFiles)?;
        Ok(Self { path, program })
    }

    /// Finds a number of repeats that fills [`DURATION`], by trying.
    pub fn trial(&self, mode: Mode, engine: Engine) -> Result<Trial<'_>, Failure> {
        let mut repeats = 1_u32;
        loop {
            let mut overrides = Overrides::default();
            overrides.point = format!("repeats={repeats}").parse()?;
            let mut case = Case::read_with(&self.path, &DiskFiles, &overrides)?;
            if mode == Mode::Trapping {
                case.fp = FpControl::INV | FpControl::DIV0 | FpControl::OFLO | FpControl::ESR;
            }
            let trial = Trial {
                program: &self.program,
                case,
                mode,
                engine,
            };
            // The first checked run of C++ also compiles its checking build.
            if repeats == 1 {
                trial.run()?;
            }
            let (seconds, _) = trial.run()?;
            if seconds >= 0.75 * DURATION {
                return Ok(trial);
            }
            repeats = (f64::from(repeats) * DURATION / seconds).ceil() as u32;
        }
    }
}

impl Trial<'_> {
    /// Millions of tile cycles a second.
    pub fn rate(&self) -> Result<f64, Failure> {
        let (seconds, cycles) = self.run()?;
        Ok(cycles as f64 / seconds / 1e6)
    }

    /// The seconds and the cycles of a run, which must give what the case expects.
    fn run(&self) -> Result<(f64, u64), Failure> {
        let mut run = match self.mode {
            Mode::Checked => Run::load_checked(&self.case, self.program)?,
            Mode::Default | Mode::Trapping => Run::load(&self.case, self.program)?,
        };
        let (seconds, outcome) = clock(|| run.finish(self.engine));
        if !outcome.passed() || !outcome.findings.is_empty() {
            let (mode, engine, point) = (self.mode, self.engine, &self.case.point);
            let (halt, mismatches, findings) = (outcome.halt, outcome.mismatches, outcome.findings);
            let run = format!("the {mode:?} run on the {engine:?} engine at {point}");
            return Err(format!("{run} failed: {halt:?} {mismatches:?} {findings:?}").into());
        }
        Ok((seconds, outcome.cycles.0))
    }
}
