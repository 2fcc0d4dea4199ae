//! Case files and a runner for Graphcore IPU vertices.
//!
//! A run has four phases, each of which only reads the results of those before it: read a
//! [`Case`], build its [`Program`], load a [`Run`], and finish that to an [`Outcome`].
//!
//! ```
//! use ipu_asm::MemoryFiles;
//! use ipu_devtools::{Case, Program, Run};
//! use ipu_emulator::Engine;
//!
//! let source = "double:
//!     ld32 $m0, $mvertex_base, 0
//!     ld32 $a0, $m0, 0
//!     f32add $a0, $a0, $a0
//!     st32 $a0, $m0, 0
//!     exitz $mzero";
//! let case = r#"
//!     sources = ["double.S"]
//!     vertex = "double"
//!     fields.x = { type = "InOut<float>", data = 1.5 }
//!     expect.fields.x = 3"#;
//! let files = MemoryFiles::new().with("double.S", source).with("double.toml", case);
//!
//! let case = Case::read("double.toml", &files)?;
//! let program = Program::build(&case, &files)?;
//! let outcome = Run::load(&case, &program)?.finish(Engine::Fast);
//! assert!(outcome.passed());
//! assert_eq!(outcome.cycles.0, 5 * 6);
//! # Ok::<(), ipu_devtools::Error>(())
//! ```

pub mod analysis;
mod build;
pub mod call;
mod case;
mod check;
mod compare;
mod data;
pub mod debug;
pub mod editor;
mod error;
pub mod files;
mod halt;
mod kernel_sources;
mod load;
mod locals;
mod memo;
mod mishap;
mod open;
mod outcome;
pub mod package;
mod place;
pub mod profile;
pub mod reference;
pub mod report;
mod run;
pub mod save;
mod screen;
mod starter;
mod state_watch;
mod steps;
pub mod suite;
mod symbols;
mod trace;

pub use build::Program;
pub use case::{
    Case, Entry, Expect, ExpectedField, Field, Fp8, InvalidPoint, Located, Origin, Overrides,
    Point, Reference, Statements, Tolerance, floating_point_mode,
};
pub use check::Finding;
pub use compare::{CompilerChange, Mismatch};
pub use data::{Data, Grouping, Output};
pub use error::Error;
pub use halt::{Halt, Position, Reason};
pub use ipu_data::{Value, npy};
pub use mishap::Mishap;
pub use outcome::{Activity, Outcome, TileOutcome};
pub use place::{MemoryMap, Region, Role};
pub use run::Run;
pub use starter::{InitReport, Starter, Subject};
pub use steps::StepCycles;
