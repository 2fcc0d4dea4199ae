//! Whole operations on the host's arrays, in one call each: what `ipu lu`, `qr`, `solve`,
//! `histogram` and `spmm` do.
//!
//! A [`Job`] refuses data that cannot fit before it loads it, chooses a method, runs it on the
//! tiles and checks the result in f64. Results come back widened to doubles, which loses nothing.
//! Messages name a setting as the commands do, such as `--tiles`.
//!
//! ```
//! use ipu_host::Target;
//! use ipu_host::ops::Pivoting;
//! use ipu_host::ops::arrays::Job;
//! use ndarray::array;
//!
//! let a = array![[1.0, 3.0], [2.0, 4.0]];
//! let lu = Job::new(Target::Ipu2, 4)?.lu(&a, Pivoting::Partial)?;
//! assert_eq!(lu.perm, [1, 0]);
//! assert_eq!(lu.u, array![[2.0, 4.0], [0.0, 1.0]]);
//! println!("{} cycles: {}", lu.cost.cycles(), serde_json::to_string(&lu)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod factors;
mod flops;
mod histogram;
mod input;
mod outcome;
mod room;
mod run;
mod solve;
mod spmm;

use crate::{Cycles, Device, DeviceOptions, Report, RunError, Target};
pub use factors::{Lu, Qr};
pub use histogram::{Histogram, HistogramOptions};
pub use input::Input;
pub use ipu_data::Dtype;
use ipu_data::LeftOut;
pub use outcome::Outcome;
pub use solve::{Solution, SolveOptions};
pub use spmm::{Layout, Product, SpmmMethod, SpmmOptions};

type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operands or settings do not suit the operation, or cannot fit the tiles.
    #[error("{0}")]
    Refused(String),
    /// An input cannot be read, or has an entry that cannot be used.
    #[error(transparent)]
    Data(#[from] ipu_data::Error),
    /// The graph cannot be built or compiled.
    #[error(transparent)]
    Graph(#[from] crate::Error),
    /// The run stopped on the chip.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The run ended, and its result is of no use.
    #[error("{message}")]
    Wrong {
        /// The cause and its cure.
        message: String,
        /// What the run cost, and the figures that are known.
        outcome: Box<Outcome<serde_json::Value>>,
    },
    /// A [`Hook`] ended the job, for a reason of its own.
    #[error(transparent)]
    Hook(Box<dyn std::error::Error + Send + Sync>),
}

/// Follows a job, to show its progress, profile it or debug it. A solve may need several graphs.
pub trait Hook {
    /// A warning, as soon as it is known. The [`Outcome`] lists it too.
    fn warning(&mut self, _warning: &str) {}

    /// The inputs are accepted, and a graph is about to be built.
    fn building(&mut self) -> Result<()> {
        Ok(())
    }

    /// Runs program 0 of a device that holds the inputs, perhaps under a [`Monitor`](crate::Monitor).
    fn run(&mut self, device: &mut Device) -> Result<Report> {
        Ok(device.run(0)?)
    }
}

/// The settings of one operation, which is a method that consumes them.
#[must_use]
pub struct Job<'a> {
    /// The type of the data on the chip: float by default.
    pub dtype: Dtype,
    /// The threads, the checkers and the cycle limit, which is [`Self::NO_LIMIT`] by default.
    pub device: DeviceOptions,
    /// What follows the job.
    pub hook: Option<&'a mut dyn Hook>,
    target: Target,
    tiles: u32,
    warnings: Vec<String>,
    left_out: Vec<(String, Vec<LeftOut>)>,
}

impl Job<'_> {
    /// Every loop of an operation ends, and a large matrix on one tile takes long.
    pub const NO_LIMIT: Cycles = Cycles(1 << 48);

    /// A job for so many tiles. [`Target::tiles`] gives those of the whole chip.
    pub fn new(target: Target, tiles: u32) -> Result<Self> {
        if !(1..=target.tiles()).contains(&tiles) {
            return Err(crate::Error::TileCount { tiles, target }.into());
        }
        Ok(Self {
            dtype: Dtype::Float,
            device: DeviceOptions {
                max_cycles: Self::NO_LIMIT,
                ..DeviceOptions::default()
            },
            hook: None,
            target,
            tiles,
            warnings: Vec::new(),
            left_out: Vec::new(),
        })
    }

    fn warn(&mut self, warning: String) {
        if let Some(hook) = &mut self.hook {
            hook.warning(&warning);
        }
        self.warnings.push(warning);
    }
}
