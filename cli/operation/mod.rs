//! The commands that run an operation of the host library on users' data, and what they share.

mod choice;
mod debugging;
mod findings;
pub mod histogram;
mod job;
pub mod lu;
mod progress;
pub mod qr;
mod reading;
mod report;
pub mod solve;
pub mod spmm;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ipu_asm::Diagnostic;
use ipu_data::{Dtype, Matrix, Shape, Source};
use ipu_host::DeviceOptions;
use ipu_isa::{Cycles, Target};

use crate::Common;
use crate::console::Console;
use crate::failure::Failure;
use crate::files;
use crate::values::one_of;
use job::{Chip, Job, factor_needs};
use progress::Progress;
use reading::Reading;

/// Every loop of an operation ends, and a large matrix on one tile takes long.
const NO_LIMIT: u64 = 1 << 48;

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
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=NO_LIMIT))]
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

/// An input whose shape is known, and whose entries are not yet in memory.
enum Input {
    File(Box<Source>),
    Random { shape: Shape, seed: u64 },
}

impl Input {
    fn shape(&self) -> Shape {
        match self {
            Self::File(source) => source.shape(),
            Self::Random { shape, .. } => *shape,
        }
    }

    fn rank(&self) -> usize {
        match self {
            Self::File(source) => source.rank(),
            Self::Random { .. } => 2,
        }
    }

    fn into_matrix(self) -> Result<Matrix, Failure> {
        match self {
            Self::File(source) => Ok(source.into_matrix()?),
            Self::Random { shape, seed } => Ok(Matrix::random(shape, seed)),
        }
    }
}

/// One run of a command.
struct Context<'a> {
    options: &'a Options,
    console: &'a Console,
    chip: Chip,
    warnings: Vec<String>,
    reading: Reading,
    progress: Rc<Progress>,
}

impl<'a> Context<'a> {
    fn new(options: &'a Options, common: &Common, console: &'a Console) -> Result<Self, Failure> {
        Ok(Self {
            options,
            console,
            chip: Chip::new(common.target.unwrap_or(Target::Ipu2), options.tiles)?,
            warnings: Vec::new(),
            reading: Reading::default(),
            progress: Rc::new(Progress::new(!options.debugging.debug)),
        })
    }

    fn say(&self, diagnostics: &[Diagnostic]) {
        self.progress
            .aside(|| self.console.diagnostics(diagnostics));
    }

    fn warn(&mut self, warning: String) {
        self.say(&[Diagnostic::warning(&warning)]);
        self.warnings.push(warning);
    }

    /// Opens a file, or else takes `--random`. Either has at least one entry.
    fn open(&mut self, path: Option<&Path>) -> Result<Input, Failure> {
        let Some(path) = path else {
            let missing = || Failure::Usage("give a file, or --random MxN".into());
            let (shape, seed) = (self.options.random.ok_or_else(missing)?, self.options.seed);
            return Ok(Input::Random { shape, seed });
        };
        self.options.profile.check(&[path.into()], &[])?;
        let source = Source::open(path, &self.reading.next(&self.options.reading))?;
        if let Some(note) = source.note() {
            self.warn(format!("{}: {note}", source.name()));
        }
        match source.shape() {
            shape if shape.entries() == 0 => Err(Failure::read(
                path,
                format!("it is {shape}, so it is empty"),
            )),
            _ => Ok(Input::File(Box::new(source))),
        }
    }

    /// The same for an input that must be a matrix or a vector.
    fn open_matrix(&mut self, path: Option<&Path>) -> Result<Input, Failure> {
        let input = self.open(path)?;
        if let Input::File(source) = &input {
            self.reading.record_matrix(source)?;
            if let Some(doubt) = source.width_doubt() {
                let (name, columns) = (source.name(), source.shape().1);
                self.warn(format!(
                    "{name} is read as {columns} columns, but on {doubt}"
                ));
            }
        }
        match (path, input.rank()) {
            (Some(path), rank @ 3..) => Err(Failure::read(
                path,
                format!("it has {rank} axes, and a matrix has 2"),
            )),
            _ => Ok(input),
        }
    }

    /// Rounds to the type on the chip.
    fn round(&mut self, matrix: &mut Matrix) -> Result<(), Failure> {
        if let Some(warning) = matrix.round(self.options.dtype)? {
            self.warn(warning);
        }
        Ok(())
    }

    /// The entries of an input, all finite: rounded, and as they were given.
    fn load(&mut self, input: Input) -> Result<(Matrix, ndarray::Array2<f64>), Failure> {
        let mut matrix = input.into_matrix()?;
        matrix.require_finite()?;
        let given = matrix.values.clone();
        self.round(&mut matrix)?;
        Ok((matrix, given))
    }

    /// The matrix of a factorization, which is loaded only if it and its factors can fit the chip.
    /// It comes rounded, and then with its entries as they were given.
    fn load_to_factor(
        &mut self,
        method: &str,
        path: Option<&Path>,
    ) -> Result<(Matrix, ndarray::Array2<f64>), Failure> {
        let input = self.open_matrix(path)?;
        let shape = input.shape();
        let needs = factor_needs(shape, self.options.dtype);
        self.chip
            .check_room(&format!("{method} of a {shape} matrix"), &needs)?;
        self.load(input)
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

    fn job(&self) -> Result<Job, Failure> {
        let saved = self.options.debugging.save_vertex.as_slice();
        self.options.profile.check(&[], saved)?;
        self.reading.check_counts(&self.options.reading)?;
        let mut options = DeviceOptions::default();
        if let Some(threads) = self.options.threads {
            // The shared pool also serves the compiler and the checks of the results.
            let threads = threads.get().min(self.chip.tiles as usize);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
            options.threads = pool.build_global().is_err().then_some(threads);
        }
        options.check = self.options.check;
        options.max_cycles = Cycles(self.options.max_cycles.unwrap_or(NO_LIMIT));
        let debugging = self.options.debugging.prepare(self.console)?;
        let progress = self.progress.clone();
        let mut job = Job::new(self.chip, self.options.dtype, options, debugging, progress)?;
        job.profile = Some(self.options.profile.clone()).filter(|profile| profile.are_on());
        Ok(job)
    }
}
