//! Graphs of vertices on 1 to 1472 emulated IPU tiles: the programming model of Poplar, in Rust.
//!
//! Build a [`Graph`] and a [`Program`], [compile](Graph::compile) them once, load a [`Device`], and
//! run it as often as you like.
//!
//! This runs a vertex of your own on all 1472 tiles, and adds up what they computed:
//!
//! ```
//! use ipu_asm::MemoryFiles;
//! use ipu_host::ops::{self, Reduction};
//! use ipu_host::{Device, DeviceOptions, Graph, Program};
//! use ipu_host::{Scalar, Target, TileId, VertexClass, VertexKind};
//!
//! const SQUARE: &str = "
//!     .globl __runCodelet_Square
//!     __runCodelet_Square:
//!       ld32 $m0, $mvertex_base, 0  // the address of x
//!       ld32 $m1, $m0, 0
//!       mul $m1, $m1, $m1
//!       st32 $m1, $m0, 0
//!       exitz $mzero
//! ";
//!
//! let (mut graph, mut program) = (Graph::new(Target::Ipu2, 1472)?, Program::new());
//! graph.add_source("square.S", &MemoryFiles::new().with("square.S", SQUARE))?;
//! graph.add_class(VertexClass::new("Square", VertexKind::Worker).field("x", "InOut<unsigned>")?)?;
//!
//! let x = graph.add_variable("x", Scalar::U32, &[1472])?;
//! let squares = graph.add_compute_set("squares");
//! for tile in 0..graph.tiles() {
//!     let element = x.index(tile as usize)?;
//!     graph.set_tile(&element, TileId(tile))?;
//!     graph.add_vertex(squares, "Square", TileId(tile))?.connect("x", &element)?;
//! }
//! program.execute(squares);
//! let sum = ops::reduce(&mut graph, &mut program, &x, &[0], Reduction::Sum, Scalar::U32)?;
//! graph.expose(&x)?;
//! graph.expose(&sum)?;
//!
//! let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
//! device.write(&x, &Vec::from_iter(1..=1472_u32))?;
//! let report = device.run(0)?;
//! assert_eq!(device.read::<u32>(&sum)?, [1472 * 1473 / 6 * 2945]); // n (n + 1) (2n + 1) / 6
//! println!("{} cycles", report.total.cycles());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backtrace;
mod compile;
mod device;
mod element;
mod error;
mod exchange;
mod free;
mod graph;
mod ids;
mod memory;
pub mod numbers;
pub mod ops;
mod program;
pub mod symbols;
mod tensor;

pub use backtrace::{Backtrace, Frame, replay_stack};
pub use compile::Executable;
pub use device::{
    Cost, Device, DeviceOptions, Progress, Report, RunError, VertexFault, named_costs,
};
pub use device::{
    GraphFinding, ListedVertex, Monitor, PlacedField, PlacedVertex, StageChecker, Superstep,
    SuperstepKind, TileStage, TileWork, Traffic,
};
pub use element::Element;
pub use error::{Error, Result};
pub use free::{FreeMemory, RoomRequest};
pub use graph::{Graph, Region, Vertex};
pub use half::f16;
pub use ids::{ComputeSet, TileId};
pub use ipu_check::Kind as FindingKind;
pub use ipu_compiler::Options as SourceOptions;
pub use ipu_data::Array;
pub use ipu_emulator::{Interrupt, Printed, PrintedLine};
pub use ipu_isa::abi::{Scalar, VertexClass, VertexKind};
pub use ipu_isa::{Cycles, Target};
pub use memory::{Holder, LiveBuffer, Moment, TileMemory};
pub use program::{Function, Program};
pub use tensor::Tensor;
