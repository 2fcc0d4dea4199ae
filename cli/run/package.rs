//! `ipu run APP.ipuexe`: a package of the ipu-stack toolchain, on a whole chip.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ipu_devtools::files::{self, Batch, Inputs, Kind};
use ipu_devtools::package::{Feed, Outcome, Package};
use ipu_host::numbers::{chip_time, counted};
use ipu_isa::Cycles;

use super::Arguments;
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const EXTENSION: &str = "ipuexe";
const PATIENCE: u64 = 1_000_000_000;
/// How many errors are printed, and how many warnings. The JSON has all.
const MOST_PRINTED: usize = 10;

#[derive(Debug, Default, PartialEq, clap::Args)]
#[group(id = "package")]
#[command(next_help_heading = "Packages (docs/packages.md)")]
pub(super) struct Options {
    /// The raw bytes of a binding or a call. With no name, the whole input of the last call
    #[arg(long, value_name = "[NAME=]FILE")]
    input: Vec<String>,
    /// Give zeros to the inputs that have no file
    #[arg(long)]
    zeros: bool,
    /// Write the raw bytes that the package returns to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How many threads run the tiles. Results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Options {
    fn feed<'a>(&self, package: &'a Package, inputs: &Inputs) -> Result<Feed<'a>, Failure> {
        let mut feed = Feed::new(package);
        for argument in &self.input {
            let (name, path) = match argument.split_once('=') {
                Some((name, path)) if !Path::new(argument).exists() => (Some(name), path),
                _ => (None, argument.as_str()),
            };
            let bytes = (inputs.read_large(path.as_ref())).map_err(|it| Failure::read(path, it))?;
            (feed.give(name, &bytes))
                .map_err(|error| Failure::Usage(format!("--input {argument}: {error}")))?;
        }
        match feed.missing().filter(|_| !self.zeros) {
            Some(missing) => Err(Failure::Usage(format!(
                "no data is given for {missing}; add --input NAME=FILE, or --zeros"
            ))),
            None => Ok(feed),
        }
    }

    fn pool(&self) -> Result<rayon::ThreadPool, Failure> {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = self.threads.map_or(0, |it| it.get().min(cores));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map_err(|error| Failure::Usage(format!("cannot start the threads: {error}")))
    }
}

impl Arguments {
    /// Whether the file is a package. The options must suit the answer.
    pub(super) fn is_package(&self) -> Result<bool, Failure> {
        let extension = self.subject.file.extension();
        let is_package = extension.is_some_and(|it| it.eq_ignore_ascii_case(EXTENSION));
        let observes = self.check || self.trace.is_some() || self.profile.are_on();
        let problem = if is_package && (observes || self.subject.has_build_options()) {
            "a package is run as it is, so it takes no option that builds, checks, traces or profiles code"
        } else if !is_package && self.package != Options::default() {
            "--input, --zeros, --output and --threads are for packages, whose names end in .ipuexe"
        } else {
            return Ok(is_package);
        };
        Err(Failure::Usage(problem.to_owned()))
    }

    pub(super) fn run_package(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let (inputs, file) = (Inputs::default(), &self.subject.file);
        let bytes = inputs
            .read_large(file)
            .map_err(|it| Failure::read(file, it))?;
        let package = Package::read(&bytes).map_err(|it| Failure::read(file, it))?;
        drop(bytes);
        common.check_target(file, package.target())?;
        let feed = self.package.feed(&package, &inputs)?;
        self.check_package_outputs(&package, &inputs.paths())?;

        let patience = Cycles(self.subject.max_cycles.unwrap_or(PATIENCE));
        let outcome = (self.package.pool()?).install(|| feed.run(self.engine, patience));
        let (mut batch, mut written) = (Batch::default(), Vec::new());
        if outcome.halt.is_none() {
            let arrays = self.arrays(&outcome.outputs)?;
            let raw = self.package.output.iter().map(|it| (it, &outcome.returned));
            for (path, bytes) in raw.chain(arrays.iter().map(|(path, bytes)| (path, bytes))) {
                batch.add(path, bytes)?;
                written.push(path.display().to_string());
            }
        }
        batch.publish()?;

        if console.wants_json() {
            console.json(&outcome)?;
        } else {
            console.print(&summary(file, &outcome))?;
        }
        if !written.is_empty() {
            console.message(&format!("Wrote {}", written.join(", ")));
        }
        print_incidents(&outcome, console);
        Failure::reported_if(!outcome.passed())
    }

    fn check_package_outputs(&self, package: &Package, inputs: &[PathBuf]) -> Result<(), Failure> {
        let arrays = self.arrays(&package.blank_outputs())?;
        let arrays = arrays.into_iter().map(|(path, _)| (path, Kind::Npy));
        let raw = Kind::Raw(package.output_len() as u64);
        let mut paths = Vec::new();
        for (path, kind) in arrays.chain(self.package.output.clone().map(|path| (path, raw))) {
            files::check_output(&path, kind, inputs)?;
            files::check_distinct(&path, &paths)?;
            paths.push(path);
        }
        Ok(())
    }
}

fn summary(file: &Path, outcome: &Outcome) -> String {
    let Outcome { schema, target, .. } = outcome;
    let tiles = counted(outcome.tiles, "tile");
    let heading = format!(
        "{}: schema {schema}, on {tiles} of {target}",
        file.display()
    );
    let mut lines = vec![heading];
    if outcome.halt.is_none() {
        let time = chip_time(outcome.cycles, *target);
        lines.extend([
            String::new(),
            format!("Device    {} cycles, {time}", outcome.cycles),
            format!(
                "Host      {} cycles of boot and transfers, if the host took no time",
                outcome.host_cycles
            ),
            format!(
                "In all    {}, {}, {} between tiles",
                counted(outcome.instructions, "instruction"),
                counted(outcome.barriers, "barrier"),
                counted(outcome.exchanged_bytes, "byte"),
            ),
        ]);
    }
    lines.extend((!outcome.assumptions.is_empty()).then(String::new));
    lines.extend(super::summary::assumed(outcome.assumptions));
    lines.join("\n") + "\n"
}

fn print_incidents(outcome: &Outcome, console: &Console) {
    for (is_error, noun) in [(false, "more warning"), (true, "more error")] {
        let mut mishaps = (outcome.mishaps.iter())
            .filter(|&it| it.is_error == is_error && Some(it) != outcome.halt.as_ref());
        for mishap in mishaps.by_ref().take(MOST_PRINTED) {
            console.diagnostics(&[mishap.diagnostic()]);
        }
        if let rest @ 1.. = mishaps.count() {
            console.message(&format!("--json lists {}", counted(rest, noun)));
        }
    }
    if let Some(halt) = &outcome.halt {
        console.diagnostics(&[halt.diagnostic()]);
    }
}
