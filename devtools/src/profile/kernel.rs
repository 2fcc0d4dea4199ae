//! Profiling the run of a case.

use std::ops::ControlFlow;
use std::path::Path;

use ipu_asm::{DiskFiles, Files};
use ipu_emulator::{Effects, Issue, Observer, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Cycles, Register};

use super::Profile;
use super::account::Account;
use super::callers::Callers;
use super::record::Recorder;
use super::text::plain;
use crate::{Case, Outcome, Program, Run};

/// The observer that makes the [`Profile`] of a [`Run`]. It never pauses the run.
#[derive(Clone, Debug)]
pub struct Profiler<'a> {
    program: &'a Program,
    origin: Cycles,
    /// The tile that it has watched, if that is one of several.
    tile: Option<u32>,
    recorder: Recorder,
}

impl<'a> Profiler<'a> {
    /// For a run of `program` that has not started.
    pub fn new(program: &'a Program, run: &Run) -> Self {
        Self {
            program,
            origin: run.origin(),
            tile: run.tile_id(),
            recorder: Recorder::new(
                run.origin(),
                program.widest_kind() == VertexKind::Supervisor,
                Callers::new(&program.image),
            ),
        }
    }

    /// Runs to the end, a fault or the cycle limit.
    pub fn run(&mut self, run: &mut Run) -> Outcome {
        loop {
            if let Some(outcome) = run.observe(self) {
                self.tile = run.tile_id();
                return outcome;
            }
        }
    }

    /// The profile of the run that gave `outcome`. `files` supplies the text of the sources.
    pub fn finish(mut self, title: &str, outcome: &Outcome, files: &dyn Files) -> Profile {
        let own = outcome.tiles.iter().find(|it| Some(it.tile) == self.tile);
        let cycles = own.map_or(outcome.cycles, |own| own.cycles);
        let title = own.map_or(title.to_owned(), |own| {
            format!("{title}, tile {}", own.tile)
        });
        self.recorder.wait_until(self.origin + cycles);
        let image = &self.program.image;
        let halt = outcome.halt.as_ref().map(|halt| match halt.line(image) {
            Some(line) => format!("{halt}, at {line}"),
            None => halt.to_string(),
        });
        let account = Account::new(&self.recorder.sites, image, files);
        Profile {
            title: plain(&title),
            target: image.target(),
            compiler: self.program.compiler.clone(),
            cycles,
            tile: self.tile,
            halt: halt.as_deref().map(plain),
            files: account.files,
            functions: account.functions,
            loops: account.loops,
            chip: None,
            barrel: self.recorder.barrel,
        }
    }
}

impl Profile {
    /// Finishes the run of the case in `file` under a profiler, and reads its sources from disk.
    pub fn of_run(file: &Path, case: &Case, program: &Program, run: &mut Run) -> (Outcome, Self) {
        let mut profiler = Profiler::new(program, run);
        let outcome = profiler.run(run);
        let title = format!("{}{}", file.display(), case.point.suffix());
        let profile = profiler.finish(&title, &outcome, &DiskFiles);
        (outcome, profile)
    }
}

impl Observer for Profiler<'_> {
    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        self.recorder.after(tile, issue, effects)
    }

    fn retry(&mut self, tile: &Tile, issue: &Issue, register: Register) {
        self.recorder.retry(tile, issue, register);
    }
}
