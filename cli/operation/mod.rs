//! The commands that run an operation of the host library on users' data, and what they share.

mod choice;
mod debugging;
pub mod histogram;
pub mod lu;
mod progress;
pub mod qr;
mod reading;
mod report;
pub mod solve;
pub mod spmm;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ipu_asm::{Diagnostic, DiskFiles, MemoryFiles};
use ipu_data::{Dtype, Shape, Source};
use ipu_devtools::profile::GraphProfiler;
use ipu_devtools::report::GraphFindingReport;
use ipu_host::ops::arrays::{Error, Hook, Input, Job};
use ipu_host::{Cycles, Device, Report, Target};

use crate::Common;
use crate::console::Console;
use crate::failure::Failure;
use crate::files;
use crate::profile::Profiled;
use crate::values::one_of;
use debugging::Debugging;
use progress::Progress;

const DTYPES: &[(&[&str], Dtype)] = &[(&["float"], Dtype::Float), (&["half"], Dtype::Half)];

/// The options of every operation.
#[derive(Debug, clap::Args)]
pub struct Options {
    /// The directory for the output files
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// How many tiles to use [default: the whole chip]
    #[arg(long, value_name = "N")]
    tiles: Option<u32>,
    /// The type of the data on the chip
    #[arg(long, value_name = "TYPE", default_value = "float", value_parser = one_of(DTYPES))]
    dtype: Dtype,
    /// Host threads; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Run the checkers on every vertex; this is much slower
    #[arg(long)]
    check: bool,
    /// Stop with an error after this many cycles [default: no limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=Job::NO_LIMIT.0))]
    max_cycles: Option<u64>,
    /// Take uniform numbers between -1 and 1, in M rows and N columns, in place of a file
    #[arg(long, value_name = "MxN")]
    random: Option<Shape>,
    /// The seed of --random
    #[arg(long, value_name = "N", default_value_t = 0, requires = "random")]
    seed: u64,
    #[command(flatten)]
    profile: crate::profile::Options,
    #[command(flatten)]
    reading: reading::Options,
    #[command(flatten)]
    debugging: debugging::Options,
}

/// One run of a command. As the hook of its job, it shows the progress, profiles and debugs.
struct Context<'a> {
    options: &'a Options,
    console: &'a Console,
    target: Target,
    files_opened: usize,
    progress: Progress,
    debugging: Debugging,
    findings: Vec<GraphFindingReport>,
    profiled: Profiled,
}

impl<'a> Context<'a> {
    fn new(options: &'a Options, common: &Common, console: &'a Console) -> Self {
        Self {
            options,
            console,
            target: common.target.unwrap_or(Target::Ipu2),
            files_opened: 0,
            progress: Progress::new(!options.debugging.debug),
            debugging: Debugging::default(),
            findings: Vec::new(),
            profiled: Profiled::default(),
        }
    }

    fn say(&self, diagnostics: &[Diagnostic]) {
        self.progress
            .aside(|| self.console.diagnostics(diagnostics));
    }

    /// Opens a file, or else takes `--random`.
    fn open(&mut self, path: Option<&Path>) -> Result<Input, Failure> {
        let Some(path) = path else {
            let missing = || Failure::Usage("give a file, or --random MxN".into());
            let (shape, seed) = (self.options.random.ok_or_else(missing)?, self.options.seed);
            return Ok(Input::Random { shape, seed });
        };
        self.options.profile.check(&[path.into()], &[])?;
        let reading = self.options.reading.of_file(self.files_opened);
        self.files_opened += 1;
        Ok(Source::open(path, &reading)?.into())
    }

    /// Opens the second operand. With `--random`, it has this shape and the next seed.
    fn open_b(&mut self, path: Option<&Path>, shape: Shape) -> Result<Input, Failure> {
        let seed = self.options.seed.wrapping_add(1);
        match self.options.random {
            Some(_) => Ok(Input::Random { shape, seed }),
            None => self.open(path),
        }
    }

    /// Refuses, before the run, outputs that could not or should not be written after it.
    fn check_outputs(&self, names: &[&str], inputs: &[&Option<PathBuf>]) -> Result<(), Failure> {
        let inputs: Vec<_> = inputs.iter().copied().flatten().collect();
        names.iter().try_for_each(|name| {
            let path = self.output(name);
            files::check_output(&path, files::Kind::Npy, &inputs)?;
            self.options.profile.check(&[], &[path])
        })
    }

    fn output(&self, name: &str) -> PathBuf {
        match &self.options.out {
            here if here == Path::new(".") => name.into(),
            directory => directory.join(name),
        }
    }

    fn job(&mut self) -> Result<Job<'_>, Failure> {
        let (options, tiles) = (
            self.options,
            self.options.tiles.unwrap_or(self.target.tiles()),
        );
        let mut job = Job::new(self.target, tiles)?;
        if let Some(threads) = options.threads {
            // The shared pool also serves the compiler and the checks of the results.
            let threads = threads.get().min(tiles as usize);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
            job.device.threads = pool.build_global().is_err().then_some(threads);
        }
        job.dtype = options.dtype;
        job.device.check = options.check;
        job.device.max_cycles = options.max_cycles.map_or(Job::NO_LIMIT, Cycles);
        job.hook = Some(self);
        Ok(job)
    }
}

impl Hook for Context<'_> {
    fn warning(&mut self, warning: &str) {
        self.say(&[Diagnostic::warning(warning)]);
    }

    fn building(&mut self) -> Result<(), Error> {
        let options = self.options;
        (options.profile).check(&[], options.debugging.save_vertex.as_slice())?;
        options.reading.check_counts(self.files_opened)?;
        self.debugging = options.debugging.prepare(self.console)?;
        self.progress.doing("Compiling the graph");
        Ok(())
    }

    fn run(&mut self, device: &mut Device) -> Result<Report, Error> {
        let (profile, bar) = (&self.options.profile, self.progress.running());
        let mut profiler = (profile.are_on()).then(|| GraphProfiler::new(device.executable()));
        let report = self.debugging.run(device, profiler.as_mut(), bar)?;
        self.progress.doing("Checking the results");
        if let Some(profiler) = profiler {
            let (title, error) = (crate::profile::command(), report.as_ref().err());
            self.profiled = profile.draft(&profiler.finish(&title, error, &DiskFiles))?;
        }
        let (findings, image) = (device.findings().iter(), device.executable().image());
        let report = report.map_err(|error| {
            let earlier = findings.clone().map(|found| format!("\n{found}"));
            let error = self.debugging.explain(&error);
            Failure::Run(format!("{error}{}", String::from_iter(earlier)))
        })?;
        self.findings = findings
            .map(|found| GraphFindingReport::new(found, image))
            .collect();
        self.say(&Vec::from_iter(
            self.findings
                .iter()
                .map(|it| it.diagnostic(&MemoryFiles::new())),
        ));
        Ok(report)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Hook(failure.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use ipu_host::Error::{Argument, OutOfMemory};
        Self::Usage(match error {
            Error::Hook(own) => match own.downcast() {
                Ok(failure) => return *failure,
                Err(other) => other.to_string(),
            },
            Error::Graph(OutOfMemory { .. }) => format!("the data does not fit: {error}"),
            // The name of the library's function means nothing to the command's user.
            Error::Graph(Argument { problem, .. }) => problem,
            _ => error.to_string(),
        })
    }
}
