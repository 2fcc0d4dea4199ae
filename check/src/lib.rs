//! Checkers for what a tile lets pass: accesses out of bounds, undefined values and races.
//!
//! A [`Checker`] watches one tile. It is told the [`Workspace`] once, and then, for each step, the
//! [`Vertex`] list that is about to run.
//!
//! ```
//! use ipu_check::{Checker, Checks, Field, Kind, Vertex, Workspace};
//! use ipu_emulator::{Context, Engine, Tile};
//! use ipu_isa::abi::{Access, VertexKind};
//! use ipu_isa::{Address, Cycles, Target};
//!
//! let mut tile = Tile::new(Target::Ipu2);
//! let entry = Target::Ipu2.executable().start;
//! tile.write(entry, &0x43f0_4000_u32.to_le_bytes())?; // exitz $mzero
//!
//! let mut vertex = Vertex::new("Lazy", VertexKind::Worker, entry, entry..entry);
//! let y = Address(0x60000)..Address(0x60008);
//! vertex.fields.push(Field::new("y", Access::Output, y));
//!
//! let mut checker = Checker::new(Target::Ipu2, Workspace::default());
//! checker.begin(&tile, vec![vertex]);
//! tile.start(Context::WORKERS[0], entry);
//! checker.run(&mut tile, Engine::Fast, Cycles(1000));
//! checker.end(&tile);
//! assert_eq!(checker.findings()[0].kind, Kind::UnwrittenOutput);
//! # Ok::<(), ipu_emulator::OutsideMemory>(())
//! ```

mod both;
mod bounds;
mod cache;
mod calls;
mod checker;
mod clobber;
mod convention;
mod defined;
mod finding;
mod history;
mod locals;
mod marks;
mod pages;
mod plan;
mod race;
mod ranges;
mod registers;
mod report;
mod scope;
mod step;
mod truncation;
mod usage;
mod vertex;
mod walk;

pub use both::Both;
pub use calls::{Branch, CallStack, CallStacks, OpenCall};
pub use checker::{Checker, Checks, Receipt, Sender};
pub use defined::{Definedness, StateWord};
pub use finding::{Finding, Kind, Related, Severity, Site};
pub use locals::Declaration;
pub use vertex::{Call, Field, NEAR_BYTES, Operand, Vertex, Workspace};
